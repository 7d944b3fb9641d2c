// Puts long content on the page a little each frame, so that no length can freeze it.

import { h } from "../ui/dom.js";
import { marked } from "../ui/text.js";
import { count } from "../ui/words.js";

const GROUP = 30;
/** Past this many, the person asks for the next batch. */
const BATCH = 12_000;
const PIECE_CHARS = 4000;

/**
 * Appends `total` rows to `el`, in order.
 * @param {HTMLElement} el @param {number} total @param {(index: number) => Node | string} row
 */
export function appendGradually(el, total, row, noun = "line") {
  let done = 0;
  const step = () => {
    const group = h(done ? "div.later" : "div");
    for (const end = Math.min(total, done + GROUP); done < end; done++) group.append(row(done));
    el.append(group);
  };
  const appendFrame = () => {
    const until = performance.now() + 6;
    do step();
    while (done < total && done % BATCH && performance.now() < until);
    if (done === total) return;
    if (done % BATCH) return void requestAnimationFrame(() => el.isConnected && appendFrame());
    const more = h(
      "button.button.quiet",
      { onclick: () => (more.remove(), appendFrame()) },
      `Show more: ${count(total - done, noun)} to go`,
    );
    el.append(more);
  };
  step();
  if (done < total) requestAnimationFrame(appendFrame);
  return el;
}

/** One line. A very long one is cut into pieces that are laid out only near the screen. @param {string} text */
export function line(text, paint = marked) {
  if (text.length <= PIECE_CHARS) return paint(text);
  // Never within a hidden character's mark or a surrogate pair.
  const pieces = text.match(new RegExp(`(?:<U\\+\\w{4,6}>|[^]){1,${PIECE_CHARS}}`, "gu")) ?? [];
  return pieces.map((piece) => h("span.later", marked(piece)));
}
