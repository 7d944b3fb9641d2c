// Typing, from any keyboard. A phone's names no keys and only edits a field, so what is sent is how
// that field has changed. A row of keys adds those that it lacks.

import { attempt } from "../ui/attempt.js";
import { h, set } from "../ui/dom.js";
import { VERBATIM } from "../ui/fields.js";
import { encode } from "./keys.js";

/** Keyboards report no backspace in an empty field. */
const PADDING = "    ";
/**
 * Android's keyboards compose every Latin word, which a terminal needs letter by letter.
 * Elsewhere, Latin letters that are being composed stand for something else.
 */
const COMPOSES_WORDS = /Android/.test(navigator.userAgent);
const REPEAT_MS = [400, 60];

/**
 * @typedef {object} Target
 * @property {(input: {keys?: string, paste?: string}) => void} send
 * @property {() => boolean | undefined} application whether the program asked for application cursor keys
 * @property {(step: number) => void} zoom
 */

/** @param {Target} target */
export function keyboard({ send, application, zoom }) {
  const field = h("textarea", { ...VERBATIM, "aria-label": "Terminal input", rows: 1 });
  /** The field as the terminal last heard of it. */
  let known = (field.value = PADDING);
  const latches = { ctrlKey: latch("Ctrl"), altKey: latch("Alt") };

  /** A modifier that applies to the next key. @param {string} label */
  function latch(label) {
    const onclick = () => {
      set(el, "aria-pressed", `${el.ariaPressed !== "true"}`);
      field.focus();
    };
    const el = h("button", { "aria-pressed": "false", onclick }, label);
    return el;
  }

  /** @param {string} key @param {import("./keys.js").Modifiers} [held] */
  function bytes(key, { ctrlKey, altKey, shiftKey } = {}) {
    const [ctrl, alt] = Object.values(latches).map((el) => el.ariaPressed === "true");
    const keys = encode(key, { ctrlKey: ctrlKey || ctrl, altKey: altKey || alt, shiftKey }, application());
    if (keys) for (const el of Object.values(latches)) set(el, "aria-pressed", "false");
    return keys;
  }

  function reset() {
    known = field.value = PADDING;
    set(field, "data-composing", false);
  }

  /** @param {boolean} composing */
  function sync(composing) {
    const isAscii = /^[\n -~]*$/.test(field.value);
    const waits = composing && !(COMPOSES_WORDS && isAscii);
    set(field, "data-composing", waits);
    if (waits) return;
    const [before, after] = [[...known], [...field.value]];
    let same = 0;
    while (same < before.length && before[same] === after[same]) same++;
    const latched = Object.values(latches).some((el) => el.ariaPressed === "true");
    const added = after.slice(same);
    // A keyboard's clipboard inserts text without pasting it, and its lines must not run one by one.
    const isPaste = added.slice(0, -1).includes("\n");
    const typed = isPaste ? [] : added.map((c) => (c === "\n" ? "Enter" : c === "\u00a0" ? " " : c));
    const keys = [...before.slice(same).map(() => "Backspace"), ...typed].map((key) => bytes(key)).join("");
    if (keys || isPaste) send({ keys, paste: isPaste ? added.join("") : "" });
    known = field.value;
    // An iPhone builds Hangul by editing what it has already inserted.
    if (latched || (!composing && /(^|[\n -~])$/.test(known))) reset();
  }

  /** @param {string} key @param {import("./keys.js").Modifiers} [held] */
  function press(key, held) {
    sync(false);
    reset();
    send({ keys: bytes(key, held) });
  }

  field.addEventListener("input", (event) => sync(/** @type {InputEvent} */ (event).isComposing));
  field.addEventListener("compositionend", () => sync(false));
  field.addEventListener("keydown", (event) => {
    const { key, ctrlKey, altKey, shiftKey, metaKey } = event;
    // 229 is a key that the input method has taken.
    if (event.isComposing || event.keyCode === 229 || metaKey || (ctrlKey && shiftKey && /^[cv]$/i.test(key))) return;
    const isText = [...key].length === 1;
    // AltGr, and Option on Apple's keyboards, type characters.
    const isChord = ctrlKey ? !altKey : altKey && /^[a-z\d.]$/i.test(key);
    if (isText ? !isChord : !encode(key, event)) return;
    event.preventDefault();
    press(key, { ctrlKey, altKey, shiftKey });
  });
  field.addEventListener("paste", (event) => {
    event.preventDefault();
    send({ paste: event.clipboardData?.getData("text/plain") });
  });

  /**
   * @param {string} label
   * @param {string} name
   * @param {string} [spoken]
   * @param {import("./keys.js").Modifiers} [held]
   */
  const key = (label, name, spoken, held) =>
    h("button", { "aria-label": spoken, onclick: () => press(name, held) }, label);

  /** A key that repeats while it is held. @param {string} label @param {string} direction */
  function arrow(label, direction) {
    let [timer, repeated] = [0, false];
    const again = () => {
      // A screen that went away under the finger gets no event when it lifts.
      if (!field.isConnected) return;
      repeated = true;
      press(`Arrow${direction}`);
      timer = setTimeout(again, REPEAT_MS[1]);
    };
    const stop = () => clearTimeout(timer);
    const onpointerdown = () => ((repeated = false), stop(), (timer = setTimeout(again, REPEAT_MS[0])));
    const onclick = () => repeated || press(`Arrow${direction}`);
    const listeners = { onpointerdown, onclick, onpointerup: stop, onpointerleave: stop, onpointercancel: stop };
    return h("button", { "aria-label": direction, ...listeners }, label);
  }

  const paste = attempt(async () => {
    const refused = () => Promise.reject(new Error("The browser kept the clipboard back. Paste from your keyboard."));
    send({ paste: await navigator.clipboard.readText().catch(refused) });
  });
  const more = h(
    "div",
    { hidden: true },
    latches.altKey,
    key("⇧Tab", "Tab", "Shift Tab", { shiftKey: true }),
    key("Home", "Home"),
    key("End", "End"),
    key("PgUp", "PageUp"),
    key("PgDn", "PageDown"),
    h("button", { onclick: paste }, "Paste"),
    key("Enter", "Enter"),
    [..."|~/-`$"].map((c) => key(c, c)),
    h("button", { "aria-label": "A−, smaller text", onclick: () => zoom(-1) }, "A−"),
    h("button", { "aria-label": "A+, larger text", onclick: () => zoom(1) }, "A+"),
  );
  const showMore = () => set(toggle, "aria-expanded", `${!(more.hidden = !more.hidden)}`);
  const toggle = h("button", { "aria-label": "More keys", "aria-expanded": "false", onclick: showMore }, "•••");
  const arrows = Object.entries({ "←": "Left", "↓": "Down", "↑": "Up", "→": "Right" }).map((pair) => arrow(...pair));
  const keepFocus = (/** @type {Event} */ event) => event.preventDefault();
  const row = h(
    "div.keys",
    { onmousedown: keepFocus, oncontextmenu: keepFocus },
    more,
    h("div", key("Esc", "Escape"), key("Tab", "Tab"), latches.ctrlKey, arrows, toggle),
  );
  return { field, row };
}
