// Notifications and the badge while the page runs, and the moments at which pushes are looked after.

import { REQUESTS, requestNote, show, showsDetails, turnNote } from "./notes.js";
import { asks, machines, needsYou, onChange, onNews, save, saved } from "./store.js";

/** @typedef {import("./machine.js").Machine} Machine */

/** A burst of requests rings once. */
const GATHER_MS = 150;
/** @type {Set<Machine>} */
const due = new Set();
let badge = -1;
/** Loaded only where alerts are allowed. @type {typeof import("./push.js") | undefined} */
let push;

/** @returns {NotificationPermission | "unsupported"} */
export const permission = () =>
  "Notification" in window && navigator.serviceWorker ? Notification.permission : "unsupported";

/** Turning off the alert for requests turns off every other. @param {string} kind */
export const isOn = (kind) => permission() === "granted" && ![REQUESTS, kind].some((id) => saved.muted.includes(id));

async function updatePush() {
  if (permission() === "granted" || saved.wakers.length) await (push = await import("./push.js")).syncPush();
}

/** Must be called from a tap. @param {string} kind @param {boolean} on */
export async function turn(kind, on) {
  if (on) await Notification.requestPermission();
  await save((record) => (record.muted = [...record.muted.filter((other) => other !== kind), ...(on ? [] : [kind])]));
  await updatePush();
}

/** @param {Machine} machine @param {import("./notes.js").Note} note */
async function notify(machine, note) {
  // A push will follow and ring, unless the machine sees the person at the desk. The page cannot tell.
  const silent = document.hidden && push?.obstacles.get(machine.id) === "";
  if (isOn(note.tag)) await show(await navigator.serviceWorker.ready, note, { silent, renotify: !silent });
}

/** @param {Machine} machine */
function notifyWaiting(machine) {
  // A snapshot that is still arriving rings when it is whole.
  if (machine.connected && due.delete(machine) && machine.state.asks.size)
    notify(machine, requestNote(asks(), showsDetails(saved)));
}

async function withdraw() {
  if (permission() !== "granted") return;
  const shown = await (await navigator.serviceWorker.ready).getNotifications({ tag: REQUESTS });
  if (!needsYou()) for (const notification of shown) notification.close();
}

export function startAlerts() {
  const update = () => updatePush().catch(console.warn);
  onNews((news) => {
    const { machine } = news;
    // What is already waiting when the person opens the app needs no alert.
    if (news.type === "asked" && (news.live || document.hidden) && !due.has(machine)) {
      due.add(machine);
      setTimeout(notifyWaiting, GATHER_MS, machine);
    }
    if (news.type === "connected") setTimeout(() => (notifyWaiting(machine), update()));
    if (news.type === "logged" && ["finished", "failed"].includes(news.entry.kind))
      notify(machine, turnNote(machine, news.entry));
  });
  let paired = machines.length;
  onChange(() => {
    // A machine that could not be told that it was forgotten would go on ringing.
    if (paired !== (paired = machines.length) && !paired) update();
    // What a push announced stands until a machine has connected.
    if (badge < 0 && !machines.some(({ connected }) => connected)) return;
    if (badge === (badge = needsYou())) return;
    navigator.setAppBadge?.(badge).catch(() => {});
    if (!badge) withdraw();
  });
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    // Meanwhile a push may have set the badge, a subscription died, or the permission changed.
    badge = -1;
    update();
  });
}
