// The paired machines, each with the state of its own link.

import { machines } from "../core/store.js";
import { fill, h, list } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { tabScreen } from "../ui/parts.js";
import { count, hrefOf, linkState, place } from "../ui/words.js";

/** @param {import("../core/machine.js").Machine} machine */
function row(machine) {
  const el = h("a.row.single", { href: hrefOf("machine", machine.id) });
  const update = () => {
    const { text, tone } = linkState(machine);
    const { asks, sessions } = machine.state;
    const load = machine.connected
      ? ` · ${place(count(sessions.size, "session"), asks.size ? count(asks.size, "request") : "")}`
      : "";
    fill(el, [machine.name, text, load], () => [
      h(`span.disc.${tone}`, icon("machine")),
      h(
        "span.lines",
        h("b", machine.name),
        h("small", h(`span.${tone}`, text), load),
        h("small", machine.gateway ? `via ${machine.gateway.name}` : new URL(machine.pairing.base).host),
      ),
      icon("next"),
    ]);
  };
  return { el, update };
}

/** @returns {Page} */
export default function machinesScreen() {
  const rows = h("div.group");
  const show = list(rows, (machine) => machine, row);
  const add = h(
    "a.group.row.single",
    { href: "#/add" },
    h("span.disc.plain", icon("add")),
    h("b.lines", "Add a machine"),
    icon("next"),
  );
  const hint = h("p.hint", "A machine that runs reins join with one of these appears here by itself.");
  return {
    title: "Machines",
    el: tabScreen("Machines", null, rows, h("section", add, hint)),
    update: () => void show(machines),
  };
}
