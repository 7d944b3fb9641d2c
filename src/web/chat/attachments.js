// Choosing and pasting files for a message, and the list of those chosen. A phone's picker offers its camera.

import { fill, h, list, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { showError } from "../ui/notice.js";
import { redraw } from "../ui/router.js";
import { attach, attachedTo, detach, progressOf, release } from "./uploads.js";

/** @typedef {import("./uploads.js").Attached} Attached */

/**
 * @param {import("../core/machine.js").Machine} machine
 * @param {string} subject a session's id, or "" for a new session
 * @param {HTMLTextAreaElement} box
 * @param {() => boolean} mayBeSent whether the machine may have a message with these files
 */
export function attachmentsView(machine, subject, box, mayBeSent) {
  const attached = attachedTo(machine, subject);
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => add(picker.files) });
  const onclick = () => picker.click();
  const button = h("button.button.attach", { type: "button", "aria-label": "Attach", onclick }, icon("clip"));
  const files = h("ul.files", { "aria-label": "Attachments" });

  /** @param {FileList | null} chosen */
  function add(chosen) {
    for (const file of chosen ?? []) {
      try {
        attach(machine, subject, file);
      } catch (error) {
        showError(error);
      }
    }
    picker.value = "";
    redraw();
  }

  box.addEventListener("paste", (event) => {
    // A spreadsheet copies its cells as text and as a picture, and the text is what is meant.
    const { files, types } = event.clipboardData ?? new DataTransfer();
    if (button.hidden || !files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    add(files);
  });

  /** @param {Attached} file */
  function row({ id, name }) {
    const state = h("span");
    const remove = () => (detach(machine, subject, id, mayBeSent()), redraw());
    const cross = h("button", { type: "button", "aria-label": `Remove ${name}`, onclick: remove }, icon("cross"));
    const update = (/** @type {Attached} */ file) => {
      const { fraction, error } = progressOf(file);
      fill(state, [file.done, fraction, error], () => {
        if (file.done) return [h("span.good", { role: "img", "aria-label": "Uploaded" }, icon("check"))];
        return [error ? h("small.bad", error) : h("progress", { value: fraction, "aria-label": `Uploading ${name}` })];
      });
    };
    return { el: h("li", h("span.clip", name), state, cross), update };
  }
  const show = list(files, (/** @type {Attached} */ { id }) => id, row);

  return {
    files,
    button: [button, picker],
    ids: () => attached.all.map(({ id }) => id),
    isReady: () => attached.all.every(({ done }) => done),
    release: (/** @type {string[]} */ ids) => release(machine, subject, ids),
    /** @param {boolean} isOffered */
    update(isOffered) {
      set(button, "hidden", !isOffered);
      show(attached.all);
    },
  };
}
