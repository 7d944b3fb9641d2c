// Keeps a tap for what it was aimed at. A guarded element takes one only if it had been still for
// a moment when the finger came down, and has not moved since. The person's own scrolling is not a move.

import { set } from "./dom.js";

/** Longer than it takes to see a change and stop a finger that is on its way. */
const SETTLE_MS = 600;

/** When each last appeared or moved, and the timer that ends its wait. @type {WeakMap<Element, {at: number, timer: number}>} */
const moves = new WeakMap();
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
let pressedAt = 0;

const guarded = () => [...document.querySelectorAll("[data-guard]")];

/** @param {Element} el @param {boolean} waiting */
function showWait(el, waiting) {
  for (const button of el.querySelectorAll(".verdict button, .choices > button"))
    set(button, "aria-disabled", waiting && "true");
}

/** Starts an element's wait again. @param {Element} el */
export function restartDelay(el) {
  clearTimeout(moves.get(el)?.timer);
  showWait(el, true);
  moves.set(el, { at: performance.now(), timer: setTimeout(showWait, SETTLE_MS, el, false) });
}

/** For when something that covered the page goes away by itself. */
export const restartAllDelays = () => guarded().forEach(restartDelay);

/** For when a screen goes away by itself, and a second tap would land on whatever was behind it. */
export function ignoreTaps() {
  set(document.body, "data-wary", true);
  setTimeout(set, SETTLE_MS, document.body, "data-wary", false);
}

/** Changes the page, and unsettles whatever that brought on screen or moved there. @param {() => void} change */
export function watchingMoves(change) {
  const before = new Map(guarded().map((el) => [el, el.getBoundingClientRect()]));
  change();
  for (const [el, now] of guarded().map((el) => /** @type {const} */ ([el, el.getBoundingClientRect()]))) {
    const was = before.get(el);
    if (now.bottom < 0 || now.top > innerHeight) continue;
    if (was && Math.abs(was.top - now.top) < 2 && Math.abs(was.bottom - now.bottom) < 2) continue;
    restartDelay(el);
    if (reducedMotion.matches || !el.matches(".card")) continue;
    const from = was ? { translate: `0 ${was.top - now.top}px` } : { opacity: 0 };
    el.animate([{ ...from, offset: 0 }], { duration: 240, easing: "cubic-bezier(.2,.8,.2,1)" });
  }
}

/** @param {MouseEvent} event */
function screen(event) {
  const control = /** @type {Element} */ (event.target).closest("button, label");
  const el = control?.closest("[data-guard]");
  // A keyboard or screen reader clicks without pressing.
  const aimedAt = event.detail ? pressedAt : performance.now();
  if (!el || aimedAt - (moves.get(el)?.at ?? -Infinity) >= SETTLE_MS - 2) return;
  event.preventDefault();
  event.stopPropagation();
}

// The event's own time, since a busy page handles a press later than it was made.
addEventListener("pointerdown", (event) => (pressedAt = event.timeStamp), true);
addEventListener("click", screen, true);
// Without one, iOS never shows a control as pressed.
document.addEventListener("touchstart", () => {}, { passive: true });
document.addEventListener("visibilitychange", restartAllDelays);
