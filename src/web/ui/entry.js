// All that the history holds of one entry, in a sheet.

import { h } from "./dom.js";
import { fact } from "./parts.js";
import { headline, lastTurn } from "./rows.js";
import { openSheet } from "./sheet.js";
import { breakable, marked } from "./text.js";
import { checkoutOf, clock, hrefOf, place } from "./words.js";

/** @param {import("../core/machine.js").Machine} machine @param {Api.Entry} entry @param {boolean} inChat */
export function openEntry(machine, entry, inChat) {
  const { text, message, by, tool, kind, session } = entry;
  const facts = [
    fact(kind === "blocked" ? "Reason" : "Reply", message && marked(message)),
    fact("By", by?.name),
    fact("Changed", entry.changes),
    fact("Tool", tool),
    fact("From", place(entry.agent, checkoutOf(entry), machine.name)),
    fact("Session", entry.title && marked(entry.title)),
    fact("Folder", entry.path && breakable(entry.path)),
    fact("When", clock(entry.at)),
  ];
  // Only the last turn's files are kept, so an earlier turn's entry leads to none.
  const isLastTurn = session && lastTurn(machine, session)?.id === entry.id;
  const body = [
    text && h(tool ? "pre.code" : "p.prose", breakable(text)),
    h("dl.facts", facts),
    session &&
      entry.changes &&
      isLastTurn &&
      h("a.button", { href: hrefOf("changes", machine.id, session) }, "Review the changes"),
  ];
  openSheet(headline(machine, entry).text, body, {
    action:
      session && !inChat ? h("a.button", { href: hrefOf("session", machine.id, session) }, "Open the chat") : undefined,
    dismiss: "Close",
    valid: () => machine.state.history.has(entry.id),
  });
}
