// Says when a card arrives out of sight, what became of one that has left, and any correction.

import { onNews } from "../core/store.js";
import { h } from "./dom.js";
import { notice } from "./notice.js";
import { ending, place } from "./words.js";

/** A confirmation that comes later than this is left to the history. */
const FRESH_MS = 2500;

export function startReceipts() {
  /** Verdicts from here that the desk may still have beaten. @type {Map<string, {outcome: string, summary: string, at: number}>} */
  const unsure = new Map();
  const arrivals = h("div.unseen", { role: "status" });
  document.body.append(arrivals);
  onNews((news) => {
    if (news.type === "asked" && news.live) {
      const { agent, project, card } = news.ask.request;
      const about = place(card.title, project, agent);
      const inView = document.querySelector(".waiting") || (location.hash.length < 3 && scrollY < innerHeight / 3);
      if (inView) arrivals.textContent = `New request: ${about}`;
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
      notice(phrase, summary);
      if (!confirmed && by?.id === machine.device.id) unsure.set(key, { outcome, summary, at: Date.now() });
    } else if (sent && sent.outcome !== outcome) {
      notice({ text: `Your answer was not used. ${phrase.text}.`, tone: "warn", icon: "warning" }, sent.summary);
    } else if (sent && Date.now() - sent.at < FRESH_MS) notice(phrase, sent.summary);
    if (confirmed) unsure.delete(key);
  });
}
