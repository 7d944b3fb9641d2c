// Turns that have finished or failed, and that no device has opened or dismissed yet.

import { byRank, sessions } from "../core/store.js";
import { attempt } from "./attempt.js";
import { h, list, set, setText } from "./dom.js";
import { icon } from "./icons.js";
import { redraw } from "./router.js";
import { sessionRow } from "./rows.js";

/** @param {ReturnType<typeof sessions>[0]} item */
function unreadRow(item) {
  const row = sessionRow(item);
  const onclick = attempt(() => item.machine.markRead(item.session));
  const dismiss = h("button.dismiss", { onclick }, icon("cross"));
  const update = (/** @type {typeof item} */ newer) => {
    item = newer;
    set(dismiss, "aria-label", `Dismiss ${item.session.title ?? item.session.project}`);
    row.update(item);
  };
  return { el: h("div.unread-turn", row.el, dismiss), update };
}

export function unreadList() {
  const label = h("h2.label");
  const rows = h("div.group");
  const el = h("section", label, rows);
  const show = list(rows, ({ machine, session }) => `${machine.id} ${session.id}`, unreadRow, 40, redraw);
  const update = () => {
    const unread = sessions().filter(({ session }) => session.unread && ["idle", "failed"].includes(session.state));
    setText(label, `Unread · ${unread.length}`);
    set(el, "hidden", !unread.length);
    show(unread.sort(byRank));
  };
  return { el, update };
}
