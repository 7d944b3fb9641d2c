// Asks before ending pairings, and says so if a machine could not be told.

import { forget } from "../core/pairing.js";
import { attempt } from "./attempt.js";
import { h } from "./dom.js";
import { notice } from "./notice.js";
import { replace } from "./router.js";
import { closeSheet, openSheet } from "./sheet.js";
import { namesOf } from "./words.js";

/** @param {import("../core/machine.js").Machine[]} machines @param {string} then the route to show afterwards */
export function confirmForget(machines, then) {
  const names = namesOf(machines);
  const onclick = attempt(async () => {
    const outcomes = await Promise.all(machines.map(forget));
    closeSheet();
    replace(then);
    const [untold, shared] = ["untold", "shared"].map((outcome) =>
      machines
        .filter((_, i) => outcomes[i] === outcome)
        .map(({ name, device }) => `reins revoke ${device.id} on ${name}`)
        .join(" and "),
    );
    if (untold)
      notice({ text: `Forgotten here, but out of reach. To finish, run ${untold}.`, tone: "warn", icon: "warning" });
    else {
      const rest = shared && `. Another app on this device stays paired. To end that too, run ${shared}.`;
      notice({ text: `Forgot ${names}${rest}`, tone: "plain", icon: "check" });
    }
  });
  const advice = "This app will no longer see or answer requests from there. To come back, run reins pair --url there.";
  openSheet(`Forget ${names}?`, [h("p.hint", advice)], { action: h("button.button.danger", { onclick }, "Forget") });
}
