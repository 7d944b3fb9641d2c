// One changed file: a row that opens into its diff, where a tap on a line comments on it.

import { diffView } from "../card/diff.js";
import { attempt } from "../ui/attempt.js";
import { fill, h, set } from "../ui/dom.js";
import { breakable, marked } from "../ui/text.js";
import { bare, place, sentence } from "../ui/words.js";

/** Unchanged lines around each change. "More context" takes the next. */
const CONTEXTS = [3, 20, 100, 1_000_000];
const QUOTED_CHARS = 200;

/** @param {string} label @param {string | null} src */
const image = (label, src) => src && h("figure", h("figcaption", label), h("img", { src, alt: label }));

/**
 * @param {Api.ChangedFile} file
 * @param {(id: string, context: number) => Promise<Api.FileDiff>} load
 * @param {((place: string, code: string) => void) | undefined} comment absent if no message may be sent
 */
export function fileView(file, load, comment) {
  const row = h("button.row", { "aria-expanded": "false", onclick: () => toggle() });
  const body = h("div.file-body", { hidden: true });
  let [step, latest] = [0, 0];

  /** @param {MouseEvent} event */
  function onLine(event) {
    const line = /** @type {Element} */ (event.target).closest(".line:not(.remark)");
    if (!line || !getSelection()?.isCollapsed) return;
    const number = line.getAttribute("data-number");
    const where = line.localName === "del" ? `${file.path}, removed line ${number}` : `${file.path}:${number}`;
    comment?.(where, [...(line.textContent ?? "").trim()].slice(0, QUOTED_CHARS).join(""));
  }

  /** @param {Api.FileDiff} loaded */
  function content({ diff, old_image, new_image }) {
    const isPartial = diff.hunks.length > 0 && step < CONTEXTS.length - 1 && !["added", "deleted"].includes(file.status);
    const more = attempt(() => (step++, show()));
    return [
      h("div.images", image("Before", old_image), image("After", new_image)),
      diff.note && diff.note !== file.note && h("p.note", marked(diff.note)),
      diff.hunks.length > 0 && h("div", { onclick: onLine }, diffView(diff, Infinity)),
      h(
        "div.file-actions",
        isPartial && h("button.button.quiet", { onclick: more }, "More context"),
        comment && h("button.button.quiet", { onclick: () => comment(file.path, "") }, "Comment on the file"),
      ),
    ];
  }

  async function show() {
    const turn = ++latest;
    const failed = (/** @type {Error} */ { message }) => [h("p.note.bad", marked(sentence(message)))];
    const children = await load(file.id, CONTEXTS[step]).then(content, failed);
    if (turn === latest) fill(body, turn, () => children);
  }

  function toggle() {
    set(body, "hidden", !body.hidden);
    set(row, "aria-expanded", String(!body.hidden));
    if (body.hidden) return;
    fill(body, "loading", () => [h("p.note", "Loading…")]);
    show();
  }

  /** A list that was read again has new objects, and an open diff is then read again too. @param {Api.ChangedFile} newer */
  function update(newer) {
    if (newer !== file && !body.hidden) show();
    file = newer;
    const { path, status, from, added, removed, note } = file;
    fill(row, file, () => [
      h(
        "span.lines",
        h("span.mono", breakable(path)),
        h("small", marked(place(from ? `Renamed from ${from}` : bare(status), note))),
      ),
      added + removed > 0 && h("span.counts", h("span.good", `+${added}`), " ", h("span.bad", `−${removed}`)),
    ]);
  }
  return { el: h("div.file", row, body), update };
}
