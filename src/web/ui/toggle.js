// A switch that shows what is true now, not what was last tapped.

import { attempt } from "./attempt.js";
import { h, set } from "./dom.js";
import { redraw } from "./router.js";

/** @param {string} label @param {() => boolean} isOn @param {(on: boolean) => unknown} turn @param {() => boolean} usable */
export function toggle(label, isOn, turn, usable) {
  const onclick = attempt(async () => {
    await turn(!isOn());
    redraw();
  });
  const el = h("button.row.single", { role: "switch", onclick }, h("span.lines", label), h("span.switch"));
  const update = () => {
    set(el, "aria-checked", String(isOn()));
    set(el, "disabled", !usable());
  };
  return { el, update };
}
