// On a screen with no tab bar, a request that is out of sight stays one tap away until it has ended.

import { fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { marked } from "../ui/text.js";
import { hrefOf, place } from "../ui/words.js";

export function waitingView() {
  const el = h("a.waiting");
  /** @param {import("../core/machine.js").Ask[]} asks the most urgent first */
  const show = ([first, ...rest]) => {
    set(el, "hidden", !first);
    set(el, "href", first && hrefOf("request", first.machine.id, first.request.id));
    fill(el, [el.href, rest.length], () => {
      if (!first) return [];
      const { agent, project, card } = first.request;
      const title = rest.length ? `${rest.length + 1} requests need you` : `${project || agent} needs you`;
      return [
        icon("bell"),
        h("span.lines", h("b.clip", marked(title)), h("span.clip", marked(place(card.title, card.summary)))),
        icon("next"),
      ];
    });
  };
  return { el, show };
}
