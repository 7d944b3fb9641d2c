// The field that searches every machine's sessions by title and folder.

import { machines } from "../core/store.js";
import { h, set, setText } from "../ui/dom.js";
import { VERBATIM } from "../ui/fields.js";
import { redraw } from "../ui/router.js";
import { searchPast } from "./recent.js";

/** @typedef {import("../core/machine.js").Machine} Machine */

const TYPING_PAUSE_MS = 300;
const LABEL = "Search by title or folder";

export function searchView() {
  const field = h("input", { ...VERBATIM, type: "search", maxlength: 100, placeholder: LABEL, "aria-label": LABEL });
  const note = h("p.note", { role: "status" });
  /** By each machine's state, so that they go when it locks. @type {WeakMap<object, import("./recent.js").Found | Error>} */
  let answers = new WeakMap();
  let timer = 0;

  const text = () => field.value.trim();

  field.addEventListener("input", () => {
    const own = (answers = new WeakMap());
    const ask = async (/** @type {Machine} */ machine) => {
      own.set(machine.state, await searchPast(machine, text()).catch((error) => error));
      redraw();
    };
    clearTimeout(timer);
    if (text()) timer = setTimeout(() => machines.forEach(ask), TYPING_PAUSE_MS);
    redraw();
  });

  /** The daemon's rule, for the sessions that the app has already. @param {Api.Session} session */
  const matches = ({ title = "", path }) =>
    text()
      .toLowerCase()
      .split(/\s+/)
      .every((word) => `${title} ${path}`.toLowerCase().includes(word));

  /** What a machine has found, once it has answered. @param {Machine} machine */
  function foundOn({ state }) {
    const answer = answers.get(state);
    return answer instanceof Error ? undefined : answer?.sessions.filter(({ id }) => !state.sessions.has(id));
  }

  /** Says what keeps the results from being whole. @param {boolean} hasAny */
  function update(hasAny) {
    const gaps = machines.map(({ name, state }) => {
      const answer = answers.get(state);
      if (answer instanceof Error) return `${name} could not be searched.`;
      return answer ? answer.partial && `${name} had no time for its oldest sessions.` : "Searching…";
    });
    const words = [...new Set(gaps.filter(Boolean))].join(" ") || (hasAny ? "" : "No session matches.");
    setText(note, text() && words);
    set(note, "hidden", !note.textContent);
  }
  return { el: h("div.entry", field), note, text, matches, foundOn, update };
}
