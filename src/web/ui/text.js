// Agents' text as nodes.

import { h } from "./dom.js";

const HIDDEN = /(<U\+[0-9A-F]{4,6}>)/;

/** Agents' text, with the daemon's marks for hidden characters made to stand out. @param {string} text */
export const marked = (text) =>
  text.split(HIDDEN).map((part, i) => (i % 2 ? h("mark", { title: "Hidden character" }, part) : part));

/** Longer than this, a word may not fit on a phone's line. */
const LONG_WORD = /(\S{25,})/;
/** A folder's name with its slash, or a piece of a name that is too long by itself. */
const PATH_PART = /\/?[^/]{0,24}(?:\/+|$)|[^/]{1,24}[-_.]|[^/]+/g;

/**
 * The same, with a long path allowed to break between its parts, and so not in mid-word. It never breaks
 * after a first slash, which would read as the root.
 * @param {string} text
 */
export const breakable = (text) =>
  text.split(LONG_WORD).flatMap((word, i) => {
    const parts = i % 2 ? (word.match(PATH_PART) ?? []).filter(Boolean) : [word];
    return parts.flatMap((part, n) => (n ? [h("wbr"), ...marked(part)] : marked(part)));
  });
