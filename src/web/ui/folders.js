// A sheet for picking one of a machine's folders.

import { attempt } from "./attempt.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { closeSheet, openSheet } from "./sheet.js";
import { breakable, marked } from "./text.js";

/**
 * @param {import("../core/machine.js").Machine} machine
 * @param {string} first the folder to show first, if there is one
 * @param {(path: string) => void} choose
 */
export async function pickFolder(machine, first, choose) {
  const body = h("div.sections");
  let [current, asks] = ["", 0];

  /** @param {string} wanted */
  async function show(wanted) {
    const own = ++asks;
    /** @type {Api.FolderListing} */
    const { path, parent, folders, partial } = await machine.api.call("GET", `folders?in=${encodeURIComponent(wanted)}`);
    if (own !== asks) return;
    current = path;
    /** @param {string} name @param {string} to @param {import("./icons.js").Icon} sign */
    const row = (name, to, sign) =>
      h("button.row", { onclick: attempt(() => show(to)) }, h("span.lines", marked(name)), icon(sign));
    const inside = folders.map((name) => row(name, `${path.replace(/\/$/, "")}/${name}`, "next"));
    body.replaceChildren(
      h("p.mono", { role: "status" }, breakable(path)),
      h("div.group.folders", parent && row("Up one folder", parent, "back"), inside),
    );
    if (partial) body.append(h("p.note", "It has more folders than these. Type the path of any other."));
    body.scrollIntoView();
  }

  await show(first || "~").catch(() => show("~"));
  const action = h("button.button.primary", { onclick: () => (closeSheet(), choose(current)) }, "Use this folder");
  openSheet("Choose a folder", [body], { action, valid: () => machine.connected });
}
