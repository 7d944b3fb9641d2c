// Messages that the agent's record does not show: on their way, unsure, or handed back. The machine
// keeps them, so every device has the same.

import { draftOf } from "../core/drafts.js";
import { attempt } from "../ui/attempt.js";
import { fill, h, list, set } from "../ui/dom.js";
import { redraw } from "../ui/router.js";
import { marked } from "../ui/text.js";
import { hrefOf, place, sentence } from "../ui/words.js";

/** @typedef {{machine: import("../core/machine.js").Machine, message: Api.Message}} Item */

/** @type {Record<string, string>} */
const STATES = {
  waiting: "Waiting for the agent",
  sending: "Sending…",
  sent: "Sent, and not yet read",
  returned: "Not delivered",
};
const UNSURE = "May not have been delivered";

/** Whether only a person can settle it. @param {Api.Message} message */
export const isStuck = ({ state }) => !["waiting", "sending", "sent"].includes(state);

/** @param {Item} item @param {boolean} isLive @param {boolean} inChat */
function content({ machine, message }, isLive, inChat) {
  const { id, session, text, state, reason, agent, project } = message;
  const dismiss = () => machine.api.call("DELETE", "message", { id });
  // One that is waiting may be typed at any moment, so the machine lets go of it first.
  const edit = async () => {
    await dismiss();
    const draft = isLive ? draftOf(machine.id, session) : draftOf();
    draft.text = [text, draft.text].filter(Boolean).join("\n\n");
    location.hash = isLive ? hrefOf("session", machine.id, session) : hrefOf("start", machine.id);
    redraw();
  };
  const words = STATES[state] ?? UNSURE;
  const editLabel = isLive ? "Edit" : "Use in a new session";
  return [
    !inChat && h("b", marked(place(project, agent) || "Session")),
    h("p.prose", text),
    h(state === "returned" ? "small.bad" : "small", marked(reason ? sentence(`${words}: ${reason}`) : words)),
    (isStuck(message) || state === "waiting") &&
      h(
        "div.message-actions",
        h("button.button.small.quiet", { onclick: attempt(dismiss) }, "Discard"),
        !inChat && h("a.button.small", { href: hrefOf("session", machine.id, session) }, "Chat"),
        machine.hello?.steering && h("button.button.small", { onclick: attempt(edit) }, editLabel),
      ),
  ];
}

/** @param {boolean} inChat */
export function messageList(inChat) {
  const el = h("div.undelivered");
  const view = () => {
    const el = h("article");
    const update = (/** @type {Item} */ item) => {
      const { machine, message } = item;
      const isLive = machine.state.sessions.has(message.session);
      set(el, "class", inChat ? "said user unread" : "group padded");
      fill(el, [message.state, message.reason, message.session, isLive], () => content(item, isLive, inChat));
    };
    return { el, update };
  };
  return { el, show: list(el, (/** @type {Item} */ { machine, message }) => `${machine.id} ${message.id}`, view) };
}

/** @param {import("../core/machine.js").Machine} machine @returns {Item[]} */
export const messagesOf = (machine) => [...machine.state.messages.values()].map((message) => ({ machine, message }));
