// The one passing notice at the top of the screen.

import { showsLock } from "../core/store.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { marked } from "./text.js";

export const notices = h("div.notices", { role: "status" });
let noticeTimer = 0;
document.body.append(notices);

export const clearNotice = () => notices.replaceChildren();

/** @param {import("./words.js").Phrase} phrase */
export function notice({ text, tone, icon: name }, detail = "") {
  clearTimeout(noticeTimer);
  notices.replaceChildren(
    h(
      "div.notice",
      h(`span.disc.${tone}`, icon(name)),
      h("div", h("b", text), detail && !showsLock() && h("p", marked(detail))),
    ),
  );
  noticeTimer = setTimeout(clearNotice, 2000 + 50 * text.length);
}

/** @param {string} text */
export const report = (text) => notice({ text, tone: "good", icon: "check" });

/** @param {unknown} error */
export const showError = (error) =>
  notice({ text: /** @type {Error} */ (error).message, tone: "bad", icon: "warning" });
