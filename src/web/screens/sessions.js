// Every session on every machine, with those that want attention first, and then recent ones.

import { recentOf } from "../chat/recent.js";
import { byRank, machines, sessions } from "../core/store.js";
import { h, set } from "../ui/dom.js";
import { openers } from "../ui/openers.js";
import { blank, links, section, tabScreen } from "../ui/parts.js";
import { sessionList } from "../ui/rows.js";

/** @returns {Page} */
export default function sessionsScreen() {
  const link = links();
  const open = openers(() => machines);
  const rows = sessionList();
  const earlier = sessionList();
  const recent = section("Recent", earlier.el);
  const none = h(
    "div.blank",
    blank("pulse", "No sessions", "Start an agent on a paired machine, and it appears here."),
  );
  const update = () => {
    link.update();
    open.update();
    const all = sessions().sort(byRank);
    rows.show(all);
    const past = machines.flatMap((machine) => recentOf(machine).map((session) => ({ machine, session })));
    earlier.show(past.sort((a, b) => b.session.since - a.session.since));
    set(recent, "hidden", !past.length);
    set(none, "hidden", all.length + past.length > 0 || !machines.some(({ connected }) => connected));
  };
  return {
    title: "Sessions",
    el: tabScreen("Sessions", link.pill, link.notes, open.el, rows.el, recent, none),
    update,
  };
}
