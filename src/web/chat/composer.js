// Where a message is written. It leaves the box only once the machine has it. A session that cannot be
// written to says why in place of the box.

import { codeOf } from "../core/api.js";
import { draftOf } from "../core/drafts.js";
import { retryOf } from "../core/retry.js";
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

/** @param {import("../core/machine.js").Machine} machine @param {string} session @param {() => void} onSent */
export function composerView(machine, session, onSent) {
  const draft = draftOf(machine.id, session);
  const retry = retryOf(`${machine.id} ${session}`);
  /** The last message from this box, until it has left the box. @type {{id: string, text: string} | undefined} */
  let offered;
  let [failure, isSending] = ["", false];

  const box = h("textarea", { rows: 1, "aria-label": "Message", placeholder: "Message", oninput, onkeydown });
  const button = h("button.button.primary", { "aria-label": "Send" }, icon("send"));
  const form = h("form.composer", { onsubmit: attempt(send) }, box, button);
  const why = h("p.why", { role: "status" });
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
    retry.reset();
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

  /** Takes a message that the machine has out of the box. What was typed after it stays. @param {string} text */
  function release(text) {
    if (draft.text.startsWith(text)) draft.text = draft.text.slice(text.length);
    [offered, failure] = [undefined, ""];
    retry.reset();
    // The person may have gone on to another screen.
    if (form.isConnected) onSent();
  }

  async function send() {
    const text = box.value;
    if (!text.trim()) return;
    [failure, isSending] = ["", true];
    try {
      await retry.run({ text }, (id) => {
        offered = { id, text };
        return machine.api.call("POST", "send", { id, session, text }, TIMEOUT_MS);
      });
      if (offered) release(text);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      const isLost = codeOf(error) === "unreachable";
      // A message that the machine has is shown with its own reason.
      if (offered) failure = isLost ? "No answer came. Send it again: it will not arrive twice" : `Not sent: ${message}`;
      if (!form.isConnected) showError(new Error(sentence(failure || `Not sent: ${message}`)));
    }
    isSending = false;
    redraw();
  }

  /** @param {Api.Session | undefined} live @param {Api.Steering | undefined} steering */
  function update(live, steering) {
    // After a reload, only the stored id tells that the machine has the draft already.
    const { id, text } = offered ?? { id: retry.idOf({ text: draft.text }) ?? "", text: draft.text };
    if (machine.state.messages.has(id)) release(text);
    const allowed = Boolean(live && machine.hello?.steering);
    const obstacle = allowed && (live?.no_send ?? steering?.no_send);
    const prompting = allowed && live?.prompting && "A prompt is open. Answer it before you send a message.";
    const reason = obstacle ? `You cannot write to this session: ${obstacle}` : prompting || failure;
    set(form, "hidden", !allowed || Boolean(obstacle && !draft.text));
    if (!form.hidden && box.value !== draft.text) {
      box.value = draft.text;
      fit(box);
    }
    set(button, "disabled", Boolean(obstacle || prompting || isSending || !machine.connected || !box.value.trim()));
    set(stop, "hidden", !allowed || live?.state !== "running" || !steering || Boolean(steering.no_stop));
    set(stop, "disabled", !machine.connected);
    set(why, "class", reason && reason === failure ? "why bad" : "why");
    fill(why, reason, () => [reason && marked(sentence(reason))]);
  }
  return { el: [why, form], stop, update };
}
