// A row of chips, of which one is chosen.

import { h } from "./dom.js";
import { marked } from "./text.js";

/**
 * @param {string} legend
 * @param {[value: string, label: string][]} options
 * @param {string | undefined} chosen
 * @param {(value: string) => void} choose
 */
export const choice = (legend, options, chosen, choose) =>
  h(
    "fieldset.chips",
    h("legend", legend),
    options.map(([value, label]) =>
      h(
        "label",
        h("input", { type: "radio", name: legend, checked: value === chosen, onchange: () => choose(value) }),
        marked(label),
      ),
    ),
  );
