// Asks before ending pairings, and says so if a machine could not be told.

import { dropDrafts } from "../chat/drafts.js";
import { forget } from "../core/pairing.js";
import { attempt } from "./attempt.js";
import { h } from "./dom.js";
import { notice } from "./notice.js";
import { replace } from "./router.js";
import { closeSheet, openSheet } from "./sheet.js";

/** @param {import("../core/machine.js").Machine[]} machines @param {string} then the route to show afterwards */
export function confirmForget(machines, then) {
  const names = machines.map(({ name }) => name).join(", ");
  const onclick = attempt(async () => {
    const told = await Promise.all(machines.map(forget));
    for (const { id } of machines) dropDrafts(id);
    closeSheet();
    replace(then);
    const missed = machines
      .filter((_, i) => !told[i])
      .map(({ name, device }) => `reins revoke ${device.id} on ${name}`);
    if (missed.length)
      notice({
        text: `Forgotten here, but out of reach. To finish, run ${missed.join(" and ")}.`,
        tone: "warn",
        icon: "warning",
      });
    else notice({ text: `Forgot ${names}`, tone: "plain", icon: "check" });
  });
  const advice = "This phone will no longer see or answer requests from there. To come back, run reins pair again.";
  openSheet(`Forget ${names}?`, [h("p.hint", advice)], { action: h("button.button.danger", { onclick }, "Forget") });
}
