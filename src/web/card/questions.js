// An agent's questions as real choices.

import { h, set } from "../ui/dom.js";
import { fit } from "../ui/fields.js";
import { redraw } from "../ui/router.js";
import { marked } from "../ui/text.js";
import { replyTo, saveReply } from "./reply.js";
import { sketchView } from "./sketch.js";

/** @typedef {import("../core/machine.js").Ask} Ask */

let groups = 0;

/** @param {Ask} ask */
function choicesOf({ machine, request }) {
  const { choices = [] } = replyTo(machine, request.id);
  return (request.card.questions ?? []).map((_, i) => choices[i] ?? { picked: [], typed: "" });
}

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

/** @param {Ask} ask @param {Api.Question} question @param {number} index @returns {View} */
function questionView(ask, { question, header, options, multiple }, index) {
  const name = `question-${groups++}`;
  const change = (/** @type {Partial<import("./reply.js").Choice>} */ changes) => {
    const choices = choicesOf(ask).map((choice, i) => (i === index ? { ...choice, ...changes } : choice));
    saveReply(ask.machine, ask.request.id, { choices });
    redraw();
  };
  const onchange = () => change({ picked: inputs.flatMap((input, i) => (input.checked ? [i] : [])) });
  const inputs = options.map(() => h("input", { type: multiple ? "checkbox" : "radio", name, onchange }));
  const oninput = () => change({ typed: other.value, ...(!multiple && other.value.trim() && { picked: [] }) });
  const leftOut = h(
    "div.left-out",
    { role: "status" },
    h("small.warn", "This question takes one answer, so what you typed will not be sent."),
    h("button.button.small", { onclick: () => change({ picked: [] }) }, "Use my text"),
  );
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
          preview && sketchView(preview),
        ),
      ),
    ),
    other,
    leftOut,
  );
  let fitted = "";
  const update = () => {
    const choice = choicesOf(ask)[index];
    const isLeftOut = !multiple && choice.picked.length > 0;
    inputs.forEach((input, i) => (input.checked = choice.picked.includes(i)));
    if (other.value !== choice.typed) other.value = choice.typed;
    if (fitted !== (fitted = choice.typed)) fit(other);
    other.classList.toggle("chosen", Boolean(choice.typed.trim()) && !isLeftOut);
    set(leftOut, "hidden", !isLeftOut || !choice.typed.trim());
  };
  return { el, update };
}

/** @param {Ask} ask */
export const questionViews = (ask) =>
  (ask.request.card.questions ?? []).map((question, i) => questionView(ask, question, i));
