// The pieces that screens are made of.

import { machines } from "../core/store.js";
import { attempt } from "./attempt.js";
import { fill, h, list, set, setText } from "./dom.js";
import { icon } from "./icons.js";
import { back } from "./router.js";
import { hrefOf, linkState } from "./words.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("../core/machine.js").Machine} Machine */

/** @param {Child} text */
export const heading = (text) => h("h1", { tabindex: -1 }, text);

/** A tab's screen. @param {string} title @param {Child} aside @param {Child[]} content */
export const tabScreen = (title, aside, ...content) =>
  h("div.screen", h("header.top", heading(title), aside), ...content);

/** A screen that was opened from another. @param {Child} title @param {string} parent @param {Child[]} content */
export const innerScreen = (title, parent, ...content) =>
  h(
    "div.screen.inner",
    h("header.bar", h("button", { onclick: () => back(parent) }, icon("back"), "Back"), heading(title)),
    ...content,
  );

/** Puts a button at the far end of an inner screen's bar. @param {HTMLElement} screen @param {HTMLElement} button */
export const addToBar = (screen, button) => screen.querySelector(".bar")?.append(button);

/** @param {string} title @param {Child[]} content */
export const section = (title, ...content) => h("section", h("h2.label", title), ...content);

/** @param {import("./icons.js").Icon} name @param {string} title @param {Child} text */
export const blank = (name, title, text, tone = "plain") => [
  h(`span.disc.large.${tone}`, icon(name)),
  h("h2", title),
  h("p", text),
];

/** @param {string} label @param {Child} value */
export const fact = (label, value) => value && h("div.fact", h("dt", label), h("dd", value));

export const unlock = attempt(async () => (await import("../core/passkey.js")).unlock());

/** The inside of a `.trouble` box. @param {import("./words.js").Phrase} phrase @param {Child} advice @param {(HTMLElement | undefined)[]} buttons */
export const callout = ({ text, tone, icon: name }, advice, ...buttons) => [
  h(`span.disc.${tone}`, icon(name)),
  h("div", h("b", text), h("p", advice)),
  ...buttons,
];

/** What is wrong with one machine's link, and the way out. @param {Machine} machine */
export function trouble(machine) {
  const el = h("div.trouble");
  const forget = attempt(async () => (await import("./forget.js")).confirmForget([machine], "#/"));
  const update = () => {
    const { text, tone, advice } = linkState(machine);
    const { state } = machine.link;
    set(el, "hidden", !advice);
    const title = `${machine.name}: ${text[0].toLowerCase()}${text.slice(1)}`;
    fill(el, [title, advice], () =>
      callout(
        { text: title, tone, icon: state === "locked" ? "lock" : "warning" },
        advice,
        state === "unpaired" ? h("button.button.small.quiet", { onclick: forget }, "Forget it") : undefined,
        state === "unpaired"
          ? h("a.button.small", { href: hrefOf("add", machine.id) }, "Pair again")
          : state === "locked"
            ? h("button.button.small", { onclick: unlock }, "Unlock")
            : h("button.button.small", { onclick: attempt(() => retry(machine)) }, "Try now"),
      ),
    );
  };
  return { el, update };
}

/** Tries a link at once, and takes long enough to be seen to. @param {Machine} machine */
function retry({ link }) {
  link.open();
  return new Promise((resolve) => setTimeout(resolve, 700));
}

/** The state of all links in a word or two, and a note for each that needs the person. */
export function links() {
  const words = h("span", { role: "status" });
  const pill = h("a.pill", { href: "#/machines" }, h("span.dot"), words);
  const notes = h("div.stack");
  const showNotes = list(notes, (machine) => machine, trouble);
  const update = () => {
    const states = machines.map(linkState);
    const up = machines.filter(({ connected }) => connected).length;
    const worst = states.find(({ tone }) => tone !== "good") ?? states[0];
    const mixed = up > 0 && up < machines.length;
    set(pill, "class", `pill ${mixed ? "warn" : worst?.tone}`);
    setText(words, mixed ? `${up} of ${machines.length} connected` : (worst?.text.replace(/ since.*/, "") ?? ""));
    showNotes(machines.filter((_, i) => states[i].advice));
  };
  return { pill, notes, update };
}
