// The button that copies a block of code.

import { attempt } from "../ui/attempt.js";
import { h } from "../ui/dom.js";
import { report } from "../ui/notice.js";

/** @param {Node} block @param {string} code */
export function withCopyButton(block, code) {
  const copy = async () => {
    // With its last line break, a shell would run it as soon as it was pasted.
    await navigator.clipboard.writeText(code.replace(/\n+$/, ""));
    report("Copied");
  };
  return h("div", block, h("button.copy", { "aria-label": "Copy code", onclick: attempt(copy) }, "Copy"));
}
