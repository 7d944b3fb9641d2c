// Where a push leads. A push names no request, so this gives way to a card only when no other could have
// rung, and otherwise to the inbox.

import { asks, entries, machines, needsYou } from "../core/store.js";
import { h } from "../ui/dom.js";
import { blank, innerScreen } from "../ui/parts.js";
import { redraw, replace } from "../ui/router.js";
import { hrefOf } from "../ui/words.js";

/** How long a machine that has not answered keeps the inbox waiting. */
const PATIENCE_MS = 2000;
/** How far a machine's clock may be ahead of the phone's. */
const SKEW_MS = 2000;

/** The request that rang, if that can be known. Every machine has been heard. @param {number} rangAt */
function onlyCandidate(rangAt) {
  const [ask] = asks();
  if (!ask || needsYou() > 1 || ask.request.at > rangAt + SKEW_MS) return;
  const hadRival = entries().some(({ entry }) => entry.kind === "request" && entry.at >= ask.request.at);
  return hadRival ? undefined : ask;
}

/** @param {string} [rangAt] when the push came, by this phone's clock @returns {Page} */
export default function next(rangAt) {
  const waiting = h("div.blank", blank("clock", "Connecting…", "The request will appear once its machine answers."));
  const el = innerScreen("Request", "#/", waiting);
  // A page that was suspended still calls its links connected, and lacks what has come since.
  for (const { link, connected } of machines) if (connected) link.open();
  let isLate = false;
  const timer = setTimeout(() => ((isLate = true), redraw()), PATIENCE_MS);
  const update = () => {
    if (!location.hash.startsWith(hrefOf("next"))) return;
    const unheard = machines.filter(({ connected, link }) => !connected && link.state !== "unpaired");
    const isHopeless = unheard.some(({ link }) => !link.state.endsWith("connecting"));
    if (unheard.length && !isHopeless && !isLate) return;
    const ask = unheard.length ? undefined : onlyCandidate(Number(rangAt ?? Infinity));
    replace(ask ? hrefOf("request", ask.machine.id, ask.request.id) : "#/");
  };
  return { title: "Request", el, update, leave: () => clearTimeout(timer) };
}
