// The agent's to-do list, folded to what it is doing now.

import { fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { marked } from "../ui/text.js";

/** @type {Record<string, [tone: string, icon: import("../ui/icons.js").Icon, words: string]>} */
const STATES = {
  pending: ["plain", "clock", "To do"],
  in_progress: ["warn", "pulse", "In progress"],
  completed: ["good", "check", "Done"],
  cancelled: ["plain", "cross", "Cancelled"],
};

/** @param {Api.Todo} todo */
function row({ text, status }) {
  const [tone, name, words] = STATES[status] ?? STATES.pending;
  return h("li", h(`span.${tone}`, { role: "img", "aria-label": words }, icon(name)), h("span", marked(text)));
}

export function todosView() {
  const [summary, rows] = [h("summary"), h("ul", { tabindex: 0, "aria-label": "To-do list" })];
  const el = h("details.call.todos", summary, rows);
  const show = (/** @type {Api.Todo[]} */ todos) => {
    const done = todos.filter(({ status }) => status === "completed").length;
    const now = todos.find(({ status }) => status === "in_progress")?.text ?? "";
    set(el, "hidden", !todos.length);
    fill(summary, todos, () => [h("b", `${done} of ${todos.length} done`), h("code", marked(now)), icon("next")]);
    fill(rows, todos, () => todos.map(row));
  };
  return { el, show };
}
