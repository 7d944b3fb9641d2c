// Where a message is written. It leaves the box only once the agent has it, and stays in sight until
// the chat shows it. A session that cannot be written to says why in place of the box.

import { codeOf } from "../core/api.js";
import { draftOf } from "../core/drafts.js";
import { attempt } from "../ui/attempt.js";
import { fill, h, set } from "../ui/dom.js";
import { fit } from "../ui/fields.js";
import { icon } from "../ui/icons.js";
import { showError } from "../ui/notice.js";
import { redraw } from "../ui/router.js";
import { marked } from "../ui/text.js";
import { sentence } from "../ui/words.js";

/** Longer than the daemon takes to give up, so that its reason arrives. */
const TIMEOUT_MS = 30_000;
const hasKeyboard = matchMedia("(hover: hover) and (pointer: fine)");

/** Markdown's signs and numbers do not come back as text, so only letters are compared. @param {string} text */
const letters = (text) => text.replace(/\P{L}/gu, "");

/** @param {Api.Node} node @returns {string} */
const textOf = (node) => (typeof node === "string" ? node : (node.children ?? []).map(textOf).join(""));

/** @param {import("../core/machine.js").Machine} machine @param {string} session @param {() => void} onSent */
export function composerView(machine, session, onSent) {
  const draft = draftOf(machine.id, session);
  /** Messages that the chat has yet to show. @type {{text: string, sent: boolean}[]} */
  let unseen = [];
  let failure = "";

  const box = h("textarea", { rows: 1, "aria-label": "Message", placeholder: "Message", oninput, onkeydown });
  const button = h("button.button.primary", { "aria-label": "Send" }, icon("send"));
  const form = h("form.composer", { onsubmit: attempt(send) }, box, button);
  const why = h("p.why", { role: "status" });
  const unread = h("div.log");
  const stop = h(
    "button.button.small",
    { onclick: attempt(() => machine.api.call("POST", "stop", { session }, TIMEOUT_MS)) },
    "Stop",
  );
  // The keyboard would close with each message.
  button.addEventListener("mousedown", (event) => event.preventDefault());

  function oninput() {
    draft.text = box.value;
    failure = "";
    fit(box);
    redraw();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const sends = event.ctrlKey || event.metaKey || (hasKeyboard.matches && !event.shiftKey);
    // Safari ends a composition before the Enter that confirms it, which only its code tells apart.
    if (event.key !== "Enter" || event.isComposing || event.keyCode === 229 || !sends) return;
    event.preventDefault();
    button.click();
  }

  async function send() {
    const message = { text: box.value, sent: false };
    if (!message.text.trim()) return;
    unseen.push(message);
    failure = "";
    try {
      await machine.api.call("POST", "send", { session, text: message.text }, TIMEOUT_MS);
      message.sent = true;
      if (draft.text.startsWith(message.text)) draft.text = draft.text.slice(message.text.length);
      // The person may have gone on to another screen.
      if (form.isConnected) onSent();
    } catch (error) {
      unseen = unseen.filter((other) => other !== message);
      const outcome = codeOf(error) === "unreachable" ? "This may not have been sent" : "Not sent";
      failure = `${outcome}: ${/** @type {Error} */ (error).message}`;
      if (!form.isConnected) showError(new Error(sentence(failure)));
    }
    redraw();
  }

  /** Takes note of an item that has joined the chat. @param {Api.Item} item */
  function saw(item) {
    if (item.kind !== "user") return;
    const shown = letters(item.nodes.map(textOf).join(""));
    unseen = unseen.filter(({ text }) => !shown.includes(letters(text).slice(0, 16)));
  }

  /** @param {Api.Session | undefined} live @param {Api.Steering | undefined} steering */
  function update(live, steering) {
    const allowed = Boolean(live && machine.hello?.steering);
    const obstacle = allowed && (live?.no_send ?? steering?.no_send);
    const prompting = allowed && live?.prompting && "A prompt is open. Answer it before you send a message.";
    const reason = obstacle ? `You cannot write to this session: ${obstacle}` : prompting || failure;
    set(form, "hidden", !allowed || Boolean(obstacle && !draft.text));
    if (!form.hidden && box.value !== draft.text) {
      box.value = draft.text;
      fit(box);
    }
    set(button, "disabled", Boolean(obstacle || prompting || !machine.connected || !box.value.trim()));
    set(stop, "hidden", !allowed || live?.state !== "running" || !steering || Boolean(steering.no_stop));
    set(stop, "disabled", !machine.connected);
    set(why, "class", reason && reason === failure ? "why bad" : "why");
    fill(why, reason, () => [reason && marked(sentence(reason))]);
    const sent = unseen.filter((message) => message.sent);
    set(unread, "hidden", !sent.length);
    fill(unread, sent, () =>
      sent.map(({ text }) => h("div.said.user.unread", h("p.prose", text), h("small", "Sent, and not yet read"))),
    );
  }
  return { el: [why, form], stop, unread, saw, update };
}
