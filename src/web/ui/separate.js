// A link that the camera opens makes an app at that machine's own address, which cannot see an app at
// another. So after a first pairing by link, the inbox says how to have one inbox instead.

import { direct } from "../core/store.js";
import { attempt } from "./attempt.js";
import { h, set } from "./dom.js";
import { callout } from "./parts.js";
import { redraw } from "./router.js";

let isDue = false;

export const showSeparateAppNote = () => (isDue = true);

/** @returns {Required<View>} */
export function separateAppNote() {
  const dismiss = () => ((isDue = false), redraw());
  const onclick = attempt(async () => (await import("./handoff.js")).showHandoff(direct[0], "other"));
  const el = h(
    "div.trouble",
    callout(
      { text: "Already use reins with another machine?", tone: "plain", icon: "machine" },
      "This is a separate app, with its own inbox. To see both in one, add this machine there.",
      h("button.button.small.quiet", { onclick: dismiss }, "Dismiss"),
      h("button.button.small", { onclick }, "Get a link"),
    ),
  );
  return { el, update: () => set(el, "hidden", !isDue || direct.length !== 1) };
}
