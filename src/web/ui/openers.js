// The ways to a new session and to a shell, for the machines that allow them.

import { h, set } from "./dom.js";
import { icon } from "./icons.js";
import { openSheet } from "./sheet.js";
import { hrefOf } from "./words.js";

/** @param {() => import("../core/machine.js").Machine[]} machines */
export function openers(machines) {
  const able = () => machines().filter(({ connected, hello }) => connected && hello?.steering);
  const choose = (/** @type {Event} */ event) => {
    if (able().length < 2) return;
    event.preventDefault();
    openSheet(
      "Open a terminal on",
      able().map(({ id, name }) => h("a.button", { href: hrefOf("terminal", id) }, name)),
    );
  };
  const start = h("a.group.row.action", icon("add"), "New session");
  const shell = h("a.group.row.action", { onclick: choose }, icon("prompt"), "Terminal");
  const el = h("div.openers", start, shell);
  const update = () => {
    const [first] = able();
    set(el, "hidden", !first);
    set(start, "href", first && hrefOf("start", first.id));
    set(shell, "href", first && hrefOf("terminal", first.id));
  };
  return { el, update };
}
