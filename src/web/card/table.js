// A Markdown table. One whose words cannot stand side by side on a phone is shown there a row at a time,
// with each cell under its column's name.

import { h, set } from "../ui/dom.js";
import { withOverflowSign } from "../ui/overflow.js";

/** About what fits across a card on a phone. */
const PHONE_CHARS = 40;
/** A column of prose that is narrower than this has a word on each line. */
const PROSE_CHARS = 12;

/** The fewest characters across in which a cell reads well. @param {Element} cell */
function widthOf({ textContent }) {
  const text = textContent ?? "";
  return text.split(/\s/).reduce((most, word) => Math.max(most, word.length), Math.min(text.length, PROSE_CHARS));
}

/** @param {DocumentFragment} rows */
export function tableView(rows) {
  const table = h("table", rows);
  const [head, ...body] = [...table.querySelectorAll("tr")].map((row) => [...row.children]);
  const widths = (head ?? []).map((cell, i) =>
    body.reduce((most, cells) => Math.max(most, cells[i] ? widthOf(cells[i]) : 0), widthOf(cell)),
  );
  if (body.length && widths.length > 1 && widths.reduce((sum, width) => sum + width + 2, 0) > PHONE_CHARS) {
    table.classList.add("stacked");
    for (const cells of body) cells.forEach((cell, i) => set(cell, "data-label", head[i]?.textContent));
  }
  return withOverflowSign(h("div.wide", table));
}
