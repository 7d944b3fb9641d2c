// One request: who asks, what for, how long is left, and the way to answer.

import { h, list } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { redraw } from "../ui/router.js";
import { marked } from "../ui/text.js";
import { checkoutOf, count, hrefOf, place } from "../ui/words.js";
import { blockView, measure, preview, textView } from "./blocks.js";
import { questionViews } from "./questions.js";
import { timerView } from "./timer.js";
import { riskList, verdictView } from "./verdict.js";

/** @typedef {import("../core/machine.js").Ask} Ask */

const CARDS_A_FRAME = 5;

/** @param {Ask} ask @param {"inbox" | "chat" | "alone"} where alone, it has the screen to itself */
export function cardView(ask, where) {
  const alone = where === "alone";
  const { request, machine } = ask;
  const { card, project, agent, session } = request;
  const href = hrefOf("request", machine.id, request.id);
  const size = alone ? undefined : measure(card);
  const cut = size && !size.short;
  const level = alone ? 2 : 3;
  const time = timerView(ask);
  const questions = cut ? [] : questionViews(ask);
  const verdict = verdictView(ask, cut ? href : undefined);
  const chat = where !== "chat" && session && hrefOf("session", machine.id, session);
  const title = [
    h("div.first", h(`h${level}`, marked(card.title)), time.el),
    request.title && h("small.clip", marked(request.title)),
    h(
      "div.first",
      h("small", project && [h("b", marked(checkoutOf(request))), " · "], marked(place(agent, machine.name))),
      chat && h("span.onward", "Chat", icon("next")),
    ),
  ];
  const el = h(
    alone ? "article.alone" : "article.card",
    { "data-guard": true, "aria-label": place(card.title, project) },
    h("header", chat ? h("a", { href: chat }, title) : h("div", title)),
    h(
      "div.content",
      riskList(card),
      card.reason &&
        (cut ? h("p.reason.clip.two", marked(card.reason.slice(0, 300))) : textView("div.reason", card.reason)),
      cut
        ? [
            h("div.preview", { inert: true }, preview(card, level + 1)),
            h(
              "a.rest",
              { href },
              `See all ${size.lines > 8 ? count(size.lines, "line") : count(size.chars, "character")}`,
            ),
          ]
        : card.blocks.map((block) => blockView(block, level + 1)),
      questions.map((question) => question.el),
    ),
    verdict.el,
  );
  return { el, update: () => [time, verdict, ...questions].forEach((view) => view.update?.()) };
}

/** @param {"inbox" | "chat"} where */
export function cardList(where) {
  const el = h("div.stack");
  const make = (/** @type {Ask} */ ask) => cardView(ask, where);
  return { el, show: list(el, (ask) => ask, make, CARDS_A_FRAME, redraw) };
}
