// Builds the page. A string only ever becomes a text node, so no agent can write markup.

/** @typedef {Node | string | false | null | undefined | 0} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */

/** @param {Child[]} children */
const nodes = (children) => /** @type {(Node | string)[]} */ (children.flat(2).filter(Boolean));

/**
 * An element: `h("a.row", {href}, child)`. Attributes named `on…` are listeners.
 * @template {string} S
 * @param {S} spec a tag, then classes
 * @param {Record<string, unknown> | Child} [first]
 * @param {Child[]} children
 * @returns {Tagged<S>}
 */
export function h(spec, first, ...children) {
  const [tag, ...classes] = spec.split(".");
  const el = document.createElement(tag);
  if (classes.length) el.className = classes.join(" ");
  if (first?.constructor === Object) {
    for (const [name, value] of Object.entries(first)) {
      if (name.startsWith("on")) el.addEventListener(name.slice(2), value);
      else set(el, name, value);
    }
  } else children.unshift(/** @type {Child} */ (first));
  el.append(...nodes(children));
  return /** @type {Tagged<S>} */ (el);
}

/** Sets an attribute, or removes it for false and undefined. @param {Element} el @param {string} name @param {unknown} value */
export function set(el, name, value) {
  const text = value === true ? "" : String(value);
  if (value === false || value === undefined) el.removeAttribute(name);
  else if (el.getAttribute(name) !== text) el.setAttribute(name, text);
}

/** @param {Element} el @param {string} text */
export function setText(el, text) {
  if (el.textContent !== text) el.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const filledFrom = new WeakMap();

/** Rebuilds an element's content when `inputs` differ from last time. @param {Element} el @param {unknown} inputs @param {() => Child[]} build */
export function fill(el, inputs, build) {
  const text = JSON.stringify(inputs);
  if (filledFrom.get(el) === text) return;
  filledFrom.set(el, text);
  el.replaceChildren(...nodes(build()));
}

/**
 * Keeps one view for each item as the children of `el`. A view is made once, and gets the item's
 * latest form. The returned function makes at most `batch` new ones, and calls `later` if more are due.
 * @template T
 * @param {HTMLElement} el
 * @param {(item: T) => unknown} keyOf
 * @param {(item: T) => {el: HTMLElement, update: (item: T) => void}} make
 */
export function list(el, keyOf, make, batch = Infinity, later = () => {}) {
  /** @type {Map<unknown, ReturnType<typeof make>>} */
  const views = new Map();
  return (/** @type {T[]} */ items) => {
    const keys = new Set(items.map(keyOf));
    for (const [key, view] of views) {
      if (keys.has(key)) continue;
      view.el.remove();
      views.delete(key);
    }
    let room = batch;
    let next = el.firstElementChild;
    for (const item of items) {
      let view = views.get(keyOf(item));
      if (!view && room-- <= 0) continue;
      views.set(keyOf(item), (view ??= make(item)));
      if (view.el === next) next = next.nextElementSibling;
      else el.insertBefore(view.el, next);
      view.update(item);
    }
    set(el, "hidden", !items.length);
    if (room < 0) later();
  };
}
