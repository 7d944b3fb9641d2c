// Comments on a session's changes. They are kept as a draft until they go to the agent as one message.

import { STEERING_TIMEOUT_MS } from "../core/api.js";
import { draftOf } from "../core/drafts.js";
import { retryOf } from "../core/retry.js";
import { attempt } from "../ui/attempt.js";
import { fill, h, set } from "../ui/dom.js";
import { section } from "../ui/parts.js";
import { redraw } from "../ui/router.js";
import { closeSheet, openSheet } from "../ui/sheet.js";
import { breakable, marked } from "../ui/text.js";

/** @typedef {{place: string, code: string, text: string}} Comment `place` is a path, perhaps with a line */

/** @param {Comment[]} comments */
const messageOf = (comments) =>
  [
    "Comments on the changes:",
    ...comments.map(({ place, code, text }) => [place, code && `> ${code}\n`, text.trim()].filter(Boolean).join("\n")),
  ].join("\n\n");

/** @param {import("../core/machine.js").Machine} machine @param {string} session */
export function commentsOf(machine, session) {
  const subject = `${session} comments`;
  const draft = draftOf(machine.id, subject);
  /** @returns {Comment[]} */
  const all = () => JSON.parse(draft.text || "[]");

  /** @param {Comment[]} comments */
  function save(comments) {
    draft.text = comments.length ? JSON.stringify(comments) : "";
    redraw();
  }

  /** Each key is saved at once, so closing the sheet in any way loses nothing. @param {string} place @param {string} code */
  function edit(place, code) {
    const isThis = (/** @type {Comment} */ other) => other.place === place && other.code === code;
    const write = (/** @type {string} */ text) =>
      save([...all().filter((other) => !isThis(other)), ...(text.trim() ? [{ place, code, text }] : [])]);
    const box = h("textarea", { rows: 3, "aria-label": "Comment", oninput: () => write(box.value) });
    box.value = all().find(isThis)?.text ?? "";
    const remove = h("button.button.quiet", { onclick: () => (write(""), closeSheet()) }, "Delete this comment");
    const body = [h("p.note", breakable(place)), code && h("pre.code", marked(code)), box, box.value && remove];
    openSheet("Comment", body, { dismiss: "Done" });
  }

  async function send() {
    const sent = all();
    const text = messageOf(sent);
    const call = (/** @type {string} */ id) =>
      machine.api.call("POST", "send", { id, session, text }, STEERING_TIMEOUT_MS);
    await retryOf(`${machine.id} ${subject}`).run({ text }, call);
    save(all().filter((comment) => !sent.some(({ place, text }) => place === comment.place && text === comment.text)));
  }

  const rows = h("div.group");
  const el = section("Your comments", rows);
  const row = (/** @type {Comment} */ { place, code, text }) =>
    h(
      "button.row",
      { onclick: attempt(() => edit(place, code)) },
      h("span.lines", h("small.clip", marked(place)), h("span.prose", marked(text))),
    );
  const update = () => {
    set(el, "hidden", !draft.text);
    fill(rows, draft.text, () => all().map(row));
  };
  return { el, all, edit, send, update };
}
