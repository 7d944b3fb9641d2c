// Runs what a tap starts.

import { showError } from "./notice.js";

/** A listener that runs `work` once at a time, and reports its failure. @param {() => unknown} work */
export const attempt = (work) => async (/** @type {Event} */ event) => {
  event.preventDefault();
  const control = /** @type {HTMLElement} */ (event.currentTarget);
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    showError(error);
  }
  control.ariaBusy = null;
};
