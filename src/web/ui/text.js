// Agents' text as nodes.

import { h } from "./dom.js";

const HIDDEN = /(<U\+[0-9A-F]{4,6}>)/;

/** Agents' text, with the daemon's marks for hidden characters made to stand out. @param {string} text */
export const marked = (text) =>
  text.split(HIDDEN).map((part, i) => (i % 2 ? h("mark", { title: "Hidden character" }, part) : part));
