// Notifications and the badge while the page runs, and the moments at which pushes are looked after.

import { closeOutdated, IGNORES_TAGS, REQUESTS, requestNote, show, showsDetails, turnNote } from "./notes.js";
import { asks, machines, needsYou, onChange, onNews, save, saved } from "./store.js";

/** @typedef {import("./machine.js").Machine} Machine */

/** A burst of requests rings once. */
const GATHER_MS = 150;
/** @type {Set<Machine>} */
const due = new Set();
const CLOSE_AGAIN_MS = 3000;
let [badge, closeTimer] = [-1, 0];
/** Loaded only where alerts are allowed. @type {typeof import("./push.js") | undefined} */
let push;

/** @returns {NotificationPermission | "unsupported"} */
export function permission() {
  if (!("Notification" in window && navigator.serviceWorker)) return "unsupported";
  // A Home Screen app that has the permission can read "default". Its subscription shows that it has.
  return Notification.permission === "default" && saved.wakers.length ? "granted" : Notification.permission;
}

/** Turning off the alert for requests turns off every other. @param {string} kind */
export const isOn = (kind) => permission() === "granted" && ![REQUESTS, kind].some((id) => saved.muted.includes(id));

async function updatePush() {
  if (permission() === "granted" || (saved.vapid && permission() !== "unsupported"))
    await (push = await import("./push.js")).syncPush();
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
  // Where no push can replace it, it would only stand beside that push, or outlast what is on screen.
  if (!isOn(note.tag) || (IGNORES_TAGS && (silent || (!document.hidden && document.hasFocus())))) return;
  await show(await navigator.serviceWorker.ready, note, { silent, renotify: !silent }).catch(console.warn);
}

/** @param {Machine} machine */
function notifyWaiting(machine) {
  // A snapshot that is still arriving rings when it is whole.
  if (machine.connected && due.delete(machine) && machine.state.asks.size)
    notify(machine, requestNote(asks(), showsDetails(saved)));
}

async function withdraw() {
  if (permission() !== "granted") return;
  const mayRemain = await closeOutdated(await navigator.serviceWorker.ready, () => !needsYou());
  clearTimeout(closeTimer);
  const again = () => machines.some(({ connected }) => connected) && withdraw().catch(console.warn);
  if (mayRemain && IGNORES_TAGS) closeTimer = setTimeout(again, CLOSE_AGAIN_MS);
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
  const ids = () => machines.map(({ id }) => id).join();
  let paired = ids();
  onChange(() => {
    // A machine that could not be told that it was forgotten would go on ringing.
    if (paired !== (paired = ids())) update();
    // What a push announced stands until a machine has connected.
    if (badge < 0 && !machines.some(({ connected }) => connected)) return;
    if (badge === (badge = needsYou())) return;
    navigator.setAppBadge?.(badge).catch(() => {});
    if (!badge || IGNORES_TAGS) withdraw().catch(console.warn);
  });
  // The site's settings can open over the page, which then never hides.
  navigator.permissions?.query({ name: "notifications" }).then(
    (status) => (status.onchange = update),
    () => {},
  );
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    // Meanwhile a push may have set the badge, a subscription died, or the permission changed.
    badge = -1;
    update();
  });
}
