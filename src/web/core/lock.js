// App lock. Whether the app is locked is this phone's own fact. Each machine is also given the passkey,
// as soon as it can be reached, and checks it: hiding a screen is never all that keeps a request secret.

import { codeOf } from "./api.js";
import { direct, isLocked, onChange, onNews, saved, savePairing, setUnlocked, showsLock } from "./store.js";
import { APP } from "./vault.js";

/** @typedef {import("./machine.js").Machine} Machine */

/** `UNLOCK_LIFETIME` in the daemon's limits. */
const UNLOCKED_MS = 300_000;
const PROBE_MS = 3000;

const otherTabs = new BroadcastChannel(`${APP} lock`);
/** When the person last left the app, or 0 while they are in it. */
let leftAt = 0;

/** Whether a passkey has opened the app or a machine, so that there is something to lock. */
export const isUnlocked = () => (saved.passkey ? !isLocked() : direct.some(({ api }) => api.key));

/** Turns the lock on at one machine. @param {Machine} machine */
export async function enrol(machine) {
  if (!saved.passkey || machine.enrolling || machine.gateway) return;
  machine.enrolling = true;
  try {
    machine.useKeys(await machine.api.call("POST", "lock", saved.passkey));
    if (isLocked()) machine.lock();
    await savePairing(machine, { lock: true });
  } finally {
    machine.enrolling = false;
    machine.onChange();
  }
}

function lockThisTab() {
  for (const machine of direct) if (machine.api.key) machine.lock();
  setUnlocked(false);
}

export function lockNow() {
  lockThisTab();
  otherTabs.postMessage("lock");
}

/** A locked machine has no stream, so this asks whether it still knows the phone, and the passkey. @param {Machine} machine */
async function probe(machine) {
  const { api, link } = machine;
  const answer = await api.call("GET", "push", undefined, PROBE_MS).then(() => "open", codeOf);
  if (!machine.hidesContent || !direct.includes(machine)) return;
  if ((answer === "unpaired" || answer === "locked") && answer !== link.state) link.close(answer);
  if (answer !== "open") return;
  if (!isLocked()) return link.open();
  if (!machine.pairing.addedWhileLocked) await enrol(machine);
}

function probeLocked() {
  for (const machine of direct) if (machine.link.state === "locked") probe(machine).catch(console.warn);
}

/** A suspended page has no timers, so it also looks when it comes back. */
function lockIfLongAway() {
  // A clock that has been set back says nothing of how long it was.
  const isLong = leftAt > 0 && Math.abs(Date.now() - leftAt) > UNLOCKED_MS;
  if (isLong && isUnlocked()) lockThisTab();
  leftAt = document.hidden ? leftAt || Date.now() : 0;
}

export function startLock() {
  otherTabs.onmessage = lockThisTab;
  onNews(({ type, machine }) => type === "connected" && !machine.hello?.lock && enrol(machine).catch(console.warn));
  // Once the lock screen is up, only the passkey takes it down.
  onChange(() => saved.passkey && !isLocked() && showsLock() && setUnlocked(false));
  const look = () => {
    lockIfLongAway();
    if (!document.hidden) probeLocked();
  };
  document.addEventListener("visibilitychange", look);
  setInterval(look, PROBE_MS);
  look();
}
