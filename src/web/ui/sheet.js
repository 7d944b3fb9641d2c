// The one modal sheet, which rises from the bottom of the screen.

import { h } from "./dom.js";
import { restartDelay, restartAllDelays } from "./guard.js";
import { clearNotice, notices } from "./notice.js";
import { withOverflowSign } from "./overflow.js";

/** @type {{dialog: HTMLDialogElement, valid: () => boolean, update: () => void} | undefined} */
let current;

export function closeSheet() {
  if (!current) return;
  current.dialog.close();
  current.dialog.replaceWith(notices);
  current = undefined;
}

/** Brings the sheet up to date, or closes it if what it was about has gone. */
export function updateSheet() {
  if (!current || current.valid()) return current?.update();
  closeSheet();
  restartAllDelays();
}

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} content
 * @param {{action?: HTMLElement, dismiss?: string, valid?: () => boolean, update?: () => void}} [options]
 */
export function openSheet(title, content, { action, dismiss = "Cancel", valid = () => true, update = () => {} } = {}) {
  closeSheet();
  clearNotice();
  const guarded = action?.localName === "button";
  const dialog = h(
    "dialog.sheet",
    { "aria-label": title, "data-guard": guarded },
    withOverflowSign(h("div.sheet-body", h("h2", title), ...content)),
    h("div.choices", action, h("button.button", { onclick: closeSheet }, dismiss)),
    // All else is inert and dimmed under a modal dialog.
    notices,
  );
  dialog.addEventListener("close", () => current?.dialog === dialog && closeSheet());
  // The second half of a double tap must not dismiss what the first half opened.
  dialog.addEventListener("click", (event) => event.target === dialog && event.detail < 2 && closeSheet());
  current = { dialog, valid, update };
  update();
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("textarea")?.focus();
  if (guarded) restartDelay(dialog);
}
