// An agent's questions as real choices. What is chosen lives on the request, so it survives a
// reconnection or a change of screen.

import { h } from "../ui/dom.js";
import { fit } from "../ui/fields.js";
import { redraw } from "../ui/router.js";
import { marked } from "../ui/text.js";

/** @typedef {import("../core/machine.js").Ask} Ask */

let groups = 0;

/** @param {Ask} ask */
const choicesOf = (ask) => (ask.choices ??= (ask.request.card.questions ?? []).map(() => ({ picked: [], typed: "" })));

/** The answers, once every question has one. @param {Ask} ask */
export function answersOf(ask) {
  const pairs = (ask.request.card.questions ?? []).map(({ question, options, multiple }, i) => {
    const { picked, typed } = choicesOf(ask)[i];
    const labels = picked.map((n) => options[n].label);
    const given = typed.trim() && (multiple || !labels.length) ? [...labels, typed.trim()] : labels;
    return /** @type {const} */ ([question, given.length ? (multiple ? given : given[0]) : ""]);
  });
  return pairs.every(([, answer]) => answer) ? Object.fromEntries(pairs) : undefined;
}

/** @param {Api.Question} question @param {{picked: number[], typed: string}} choice @returns {View} */
function questionView({ question, header, options, multiple }, choice) {
  const name = `question-${groups++}`;
  const onchange = () => {
    choice.picked = inputs.flatMap((input, i) => (input.checked ? [i] : []));
    redraw();
  };
  const inputs = options.map(() => h("input", { type: multiple ? "checkbox" : "radio", name, onchange }));
  const oninput = () => {
    choice.typed = other.value;
    if (!multiple && other.value.trim()) choice.picked = [];
    redraw();
  };
  const prompt = options.length ? "Something else" : "Your answer";
  const other = h("textarea.other", { rows: 1, placeholder: `${prompt}…`, "aria-label": prompt, oninput });
  const el = h(
    "fieldset.question",
    h("legend", h("small", marked(header), multiple && `${header && " · "}Choose any`), marked(question)),
    options.map(({ label, description, preview }, i) =>
      h(
        "label.option",
        inputs[i],
        h(
          "span",
          h("b", marked(label)),
          description && h("small", marked(description)),
          preview && h("span.code", marked(preview)),
        ),
      ),
    ),
    other,
  );
  let fitted = "";
  const update = () => {
    inputs.forEach((input, i) => (input.checked = choice.picked.includes(i)));
    if (other.value !== choice.typed) other.value = choice.typed;
    if (fitted !== (fitted = choice.typed)) fit(other);
    other.classList.toggle("chosen", Boolean(choice.typed.trim()) && (multiple || !choice.picked.length));
  };
  return { el, update };
}

/** @param {Ask} ask */
export const questionViews = (ask) =>
  (ask.request.card.questions ?? []).map((question, i) => questionView(question, choicesOf(ask)[i]));
