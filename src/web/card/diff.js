// A change to one file: numbered lines, with the changed part of an edited line picked out.

import { h } from "../ui/dom.js";
import { breakable, marked } from "../ui/text.js";
import { count } from "../ui/words.js";
import { appendGradually, line } from "./gradual.js";

/** @typedef {{sign: string, text: string, number?: number | null, other?: string}} Row */

const DEEPEST_HANG = 12;
/** @type {Record<string, string>} */
const SPECS = { "+": "ins.line", "-": "del.line", " ": "div.line", "\\": "div.line.remark" };

/**
 * If a replaced run starts at `start` and its replacement is as long, that length.
 * @param {string[]} lines @param {number} start
 */
function pairedRun(lines, start) {
  let middle = start;
  while (lines[middle]?.[0] === "-") middle++;
  let end = middle;
  while (lines[end]?.[0] === "+") end++;
  return end - middle === middle - start ? middle - start : 0;
}

/**
 * Each row, worked out only when it is asked for.
 * @param {{old: number | null, new: number | null, lines: string[]}[]} hunks @returns {Generator<Row>}
 */
function* rowsOf(hunks) {
  /** @type {number | null} */
  let old = null;
  for (const hunk of hunks) {
    const gap = old && hunk.old ? hunk.old - old : 0;
    if (hunk !== hunks[0]) yield { sign: "\\", text: gap > 0 ? count(gap, "unchanged line") : "⋯" };
    const { lines } = hunk;
    let [fresh, start, run] = [hunk.new, 0, 0];
    old = hunk.old;
    for (let at = 0; at < lines.length; at++) {
      const sign = lines[at][0];
      if (sign === "-" && lines[at - 1]?.[0] !== "-") [start, run] = [at, pairedRun(lines, at)];
      const other = at < start + 2 * run ? lines[sign === "-" ? at + run : at - run].slice(1) : undefined;
      yield { sign, text: lines[at].slice(1), number: sign === "-" ? old : sign === "\\" ? null : fresh, other };
      if (old !== null && " -".includes(sign)) old++;
      if (fresh !== null && " +".includes(sign)) fresh++;
    }
  }
}

/** @param {Row} row */
function words({ text, other }) {
  if (other === undefined || text.length + other.length > 1000) return line(text);
  const [ours, theirs] = [text, other].map((whole) => whole.match(/<U\+\w{4,6}>|[\p{L}\p{M}\p{N}_]+|[^]/gu) ?? [""]);
  const most = Math.min(ours.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && ours[head] === theirs[head]) head++;
  while (head + tail < most && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const end = ours.length - tail;
  const [before, changed, after] = [ours.slice(0, head), ours.slice(head, end), ours.slice(end)].map((part) =>
    part.join(""),
  );
  return (before + after).trim() ? [...marked(before), h("b", marked(changed)), ...marked(after)] : marked(text);
}

/** @param {Api.Diff} diff @param {number} limit the most lines to show */
export function diffView(diff, limit) {
  const hunks = diff.hunks
    .slice(0, limit)
    .map((hunk) => ({ ...hunk, lines: hunk.lines.slice(0, -1).split("\n", Math.min(limit, 2 ** 31)) }));
  const total = hunks.reduce((sum, { lines }) => sum + lines.length + 1, -1);
  const last = hunks.at(-1);
  const highest = last ? Math.max(last.old ?? 0, last.new ?? 0) + last.lines.length - 1 : 0;
  const body = h("div.diff-lines");
  body.style.setProperty("--digits", `${`${highest}`.length}`);
  const rows = rowsOf(hunks);
  appendGradually(body, Math.max(0, Math.min(total, limit)), () => {
    /** @type {Row} */
    const next = rows.next().value;
    const { sign, number, text } = next;
    const row = h(SPECS[sign] ?? "div.line", { "data-number": number ?? "" }, h("span", words(next)));
    const indent = text
      .slice(0, DEEPEST_HANG)
      .replaceAll("\t", "  ")
      .search(/[^ ]|$/);
    if (indent) row.style.setProperty("--hang", `${Math.min(indent, DEEPEST_HANG) + 2}ch`);
    return row;
  });
  const slash = diff.path.lastIndexOf("/") + 1;
  return h(
    "figure.diff",
    h(
      "figcaption",
      h("span.path", breakable(diff.path.slice(0, slash)), h("b", breakable(diff.path.slice(slash)))),
      h("span.good", `+${diff.added}`),
      h("span.bad", `−${diff.removed}`),
      diff.note && h("small", marked(diff.note)),
    ),
    body,
  );
}
