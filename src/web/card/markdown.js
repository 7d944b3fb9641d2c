// Markdown that the daemon has parsed. Only these tags are made, and only web addresses become links.

import { h } from "../ui/dom.js";
import { breakable } from "../ui/text.js";
import { appendGradually } from "./gradual.js";
import { isSketch, sketchView } from "./sketch.js";
import { tableView } from "./table.js";

const TAGS = new Set("p ul ol li blockquote pre code em strong small del hr br table tr th td".split(" "));

/** Whether `render` shows all of a node. @param {Api.Node} node @returns {boolean} */
export const isKnownNode = (node) =>
  typeof node === "string" ||
  ((TAGS.has(node.tag) || /^(a|h[1-6])$/.test(node.tag)) && (node.children ?? []).every(isKnownNode));

/** @typedef {(block: Node, code: string) => Node} WrapCode */

/** @param {Api.Node} node @param {number} level that of the page's next heading @param {WrapCode} wrap @returns {Node} */
function render(node, level, wrap) {
  const parts = new DocumentFragment();
  if (typeof node === "string") {
    for (const part of breakable(node)) parts.append(part);
    return parts;
  }
  const { tag, href = "", start, children = [] } = node;
  for (const child of children) parts.append(render(child, level, wrap));
  // An agent's headings keep their look, but stay below the card's in the page's outline.
  if (/^h[1-6]$/.test(tag)) return h(`h${level}.${tag}`, parts);
  if (tag === "table") return tableView(parts);
  if (tag === "pre") {
    const code = parts.textContent ?? "";
    return wrap(isSketch(code) ? sketchView(code) : h("pre", parts), code);
  }
  if (tag === "a" && /^https?:\/\//.test(href))
    return h("a", { href, target: "_blank", rel: "noopener noreferrer" }, parts);
  return h(TAGS.has(tag) ? tag : "span", { start }, parts);
}

/** @param {Api.Node[]} nodes @param {number} level @param {WrapCode} [wrap] */
export const markdownView = (nodes, level, wrap = (block) => block) =>
  appendGradually(h("div.markdown"), nodes.length, (i) => render(nodes[i], level, wrap), "paragraph");
