// The one modal sheet, which rises from the bottom of the screen.

import { h } from "./dom.js";
import { restartDelay, restartAllDelays } from "./guard.js";
import { notices } from "./notice.js";

/** @type {{dialog: HTMLDialogElement, valid: () => boolean} | undefined} */
let current;

export function closeSheet() {
  if (!current) return;
  current.dialog.close();
  current.dialog.replaceWith(notices);
  current = undefined;
}

/** Closes the sheet if what it was about has gone. */
export function updateSheet() {
  if (!current || current.valid()) return;
  closeSheet();
  restartAllDelays();
}

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} content
 * @param {{action?: HTMLElement, dismiss?: string, valid?: () => boolean}} [options]
 */
export function openSheet(title, content, { action, dismiss = "Cancel", valid = () => true } = {}) {
  closeSheet();
  notices.replaceChildren();
  const guarded = action?.localName === "button";
  const dialog = h(
    "dialog.sheet",
    { "aria-label": title, "data-guard": guarded },
    h("div.sheet-body", { tabindex: 0 }, h("h2", title), ...content),
    h("div.choices", action, h("button.button", { onclick: closeSheet }, dismiss)),
    // All else is inert and dimmed under a modal dialog.
    notices,
  );
  dialog.addEventListener("close", () => current?.dialog === dialog && closeSheet());
  // The second half of a double tap must not dismiss what the first half opened.
  dialog.addEventListener("click", (event) => event.target === dialog && event.detail < 2 && closeSheet());
  current = { dialog, valid };
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("textarea")?.focus();
  if (guarded) restartDelay(dialog);
}
