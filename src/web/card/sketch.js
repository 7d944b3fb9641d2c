// Text that is a drawing, which wrapping would ruin. It shrinks to fit, and past that scrolls sideways.

import { h } from "../ui/dom.js";
import { withOverflowSign } from "../ui/overflow.js";
import { marked } from "../ui/text.js";

/** Whether text has lines or boxes drawn in it. @param {string} text */
export const isSketch = (text) => /[\u2500-\u257f]{2}|\+[-=]{2}|[-=]{2}\+|^\s*\|.*\|\s*$/m.test(text.slice(0, 4000));

/** @param {string} text */
export function sketchView(text) {
  const drawing = h("span.sketch", marked(text.trimEnd()));
  const columns = text.split("\n").reduce((most, line) => Math.max(most, line.trimEnd().length), 1);
  drawing.style.setProperty("--columns", `${columns}`);
  return withOverflowSign(h("span.code.wide", drawing));
}
