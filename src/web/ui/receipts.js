// Says when a card arrives out of sight, what became of one that has left, and any correction.

import { replyTo, typedIn } from "../card/reply.js";
import { onChange, onNews, showsLock } from "../core/store.js";
import { h } from "./dom.js";
import { clearNotice, notice } from "./notice.js";
import { ending, place } from "./words.js";

/** A confirmation that comes later than this is left to the history. */
const FRESH_MS = 2500;

export function startReceipts() {
  /** Verdicts from here that the desk may still have beaten. @type {Map<string, {outcome: string, summary: string, at: number}>} */
  const unsure = new Map();
  const arrivals = h("div.unseen", { role: "status" });
  document.body.append(arrivals);
  let locked = showsLock();
  onChange(() => {
    if (locked === (locked = showsLock()) || !locked) return;
    clearNotice();
    arrivals.replaceChildren();
    unsure.clear();
  });
  onNews((news) => {
    if (news.type === "asked" && news.live) {
      const { agent, project, card } = news.ask.request;
      const about = place(card.title, project, agent);
      // These screens have a lasting sign of their own for a request that is out of sight.
      if (document.querySelector(".waiting, .arrivals")) arrivals.textContent = `New request: ${about}`;
      else notice({ text: "New request", tone: "warn", icon: "bell" }, about);
    }
    if (news.type !== "resolved") return;
    const { machine, resolved, ask } = news;
    const { outcome, confirmed, by } = resolved;
    const key = `${machine.id} ${resolved.id}`;
    const sent = unsure.get(key);
    const phrase = ending(resolved, machine);
    if (ask) {
      const { summary } = ask.request.card;
      const isUnsent = by?.id !== machine.device.id && typedIn(replyTo(machine, resolved.id));
      notice(isUnsent ? { ...phrase, text: `${phrase.text}. What you typed is kept in the inbox.` } : phrase, summary);
      if (!confirmed && by?.id === machine.device.id) unsure.set(key, { outcome, summary, at: Date.now() });
    } else if (sent && sent.outcome !== outcome) {
      notice({ text: `Your answer was not used. ${phrase.text}.`, tone: "warn", icon: "warning" }, sent.summary);
    } else if (sent && Date.now() - sent.at < FRESH_MS) notice(phrase, sent.summary);
    if (confirmed) unsure.delete(key);
  });
}
