// How long a request has left.

import { h, set, setText } from "../ui/dom.js";
import { timeLeft } from "../ui/words.js";

const URGENT_MS = 15_000;

/** @param {import("../core/machine.js").Ask} ask */
export function timerView(ask) {
  const el = h("span.timer", { role: "timer" });
  const holding = ask.request.wait === "holding";
  const update = () => {
    const left = ask.deadline - Date.now();
    setText(el, timeLeft(left));
    set(el, "class", `timer ${left < URGENT_MS ? "bad" : holding ? "warn" : "plain"}`);
    if (holding) el.style.setProperty("--left", `${Math.round((100 * left) / ask.span)}%`);
  };
  return { el, update };
}
