// A chat that scrolls with the page. It stays at its end while the person is there, and otherwise
// keeps what they are reading in place as earlier pages arrive above it.

import { fill, h, set } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { blank } from "../ui/parts.js";
import { redraw } from "../ui/router.js";
import { logView } from "./log.js";

/** How near the end still counts as there. */
const END_PX = 60;

const distanceToEnd = () => document.documentElement.scrollHeight - innerHeight - scrollY;

/** @param {import("./feed.js").Feed} feed */
export function chatView(feed) {
  const log = logView(feed);
  const top = h("div.chat-top");
  const el = h("section.chat", { "aria-label": "Chat" }, h("h2.unseen", "Chat"), top, log.el);
  const jump = h("button.jump", { "aria-label": "Go to the newest", onclick: () => follow() }, icon("next"));
  let [following, drawn, lastY, lastHeight] = [true, -1, 0, 0];

  const settle = () => {
    lastHeight = document.documentElement.scrollHeight;
    if (following && !el.hidden) scrollTo(0, lastHeight);
    lastY = scrollY;
  };
  const follow = () => ((following = true), settle(), redraw());
  const onScroll = () => {
    if (el.hidden) return;
    // Content that grows also moves the end away, and only the person's own scrolling means "stay".
    if (following !== (following = distanceToEnd() < END_PX || (following && scrollY >= lastY))) redraw();
    lastY = scrollY;
    if (scrollY < 2 * innerHeight) feed.loadEarlier();
  };
  // A call that is unfolded grows downwards from the finger.
  log.el.addEventListener("click", ({ target }) => {
    if (!(/** @type {Element} */ (target).closest("summary"))) return;
    following = false;
    setTimeout(onScroll, 200);
  });
  const sizes = new ResizeObserver(settle);
  sizes.observe(document.body);
  addEventListener("scroll", onScroll, { passive: true });
  addEventListener("resize", settle);

  function drawTop() {
    const { loaded, earlier, missing, items, machine } = feed;
    const state = !loaded || earlier ? machine.connected && "loading" : items.size || missing ? "" : "empty";
    fill(top, [state], () => [
      state === "loading" && h("p.note", loaded ? "Loading earlier messages…" : "Loading the chat…"),
      state === "empty" && h("div.blank", blank("pulse", "Nothing said yet", "Messages appear here as they come.")),
    ]);
  }

  function update() {
    const anchor = following || drawn === feed.revision ? undefined : log.el.lastElementChild;
    const inView = anchor && [...log.el.children].find((row) => row.getBoundingClientRect().top > 0);
    const held = inView?.nextElementSibling ?? anchor;
    const before = held?.getBoundingClientRect().top ?? 0;
    drawTop();
    if (drawn !== feed.revision) log.show([...feed.items.values()]);
    drawn = feed.revision;
    // Scrolling for nothing would stop a swipe on iOS, or pull the page from under a finger.
    const moved = held?.isConnected && held.getBoundingClientRect().top - before;
    if (moved) scrollBy(0, moved);
    if (lastHeight !== document.documentElement.scrollHeight) settle();
    set(jump, "hidden", following || el.hidden);
    if (!el.hidden && scrollY < (following ? 1 : 2 * innerHeight)) feed.loadEarlier();
  }

  function leave() {
    sizes.disconnect();
    removeEventListener("scroll", onScroll);
    removeEventListener("resize", settle);
  }
  return { el, jump, update, follow, isFollowing: () => following, leave };
}
