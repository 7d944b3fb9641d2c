// What app lock shows. There is nothing behind it: the daemons have sent nothing.

import { machines } from "../core/store.js";
import { h } from "../ui/dom.js";
import { confirmForget } from "../ui/forget.js";
import { icon } from "../ui/icons.js";
import { heading, unlock } from "../ui/parts.js";

/** @returns {Page} */
export default function locked() {
  const el = h(
    "div.screen.gate",
    h(
      "div.blank",
      h("span.disc.large.good", icon("lock")),
      heading("reins is locked"),
      h("p", "Unlock with your face, fingerprint or passcode."),
    ),
    h(
      "div.choices",
      h("button.button.primary", { onclick: unlock }, "Unlock"),
      h("button.button.quiet", { onclick: () => confirmForget(machines, "#/") }, "Lost the passkey? Forget this phone"),
    ),
  );
  return { title: "Locked", el };
}
