// Every paired machine, as one inbox. Each has its own link, and nothing here waits for one.

import { Machine } from "./machine.js";
import { APP, remember, vault } from "./vault.js";

/** `UNLOCK_LIFETIME` in the daemon's limits. */
const UNLOCKED_MS = 300_000;

/** @type {Machine[]} */
export let machines = [];
/** @type {Saved} */
export let saved;

/** @type {(() => void)[]} */
const watchers = [];
/** @type {((news: import("./machine.js").News) => void)[]} */
const listeners = [];
const otherTabs = new BroadcastChannel(APP);
// A browser allows six connections to an origin, so only one hidden tab keeps its streams.
let listensHidden = !navigator.locks;
let hiddenAt = Date.now();

/** @param {(typeof watchers)[0]} watcher */
export const onChange = (watcher) => watchers.push(watcher);
/** @param {(typeof listeners)[0]} listener */
export const onNews = (listener) => listeners.push(listener);
export const changed = () => watchers.forEach((watcher) => watcher());

/** @param {string} id */
export const machineById = (id) => machines.find((machine) => machine.id === id);

/** Open requests: those that hold an agent up against a deadline first, then the oldest. */
export function asks() {
  const now = Date.now();
  return machines
    .flatMap((machine) => [...machine.state.asks.values()].filter((ask) => machine.connected || ask.deadline > now))
    .sort(({ request: a }, { request: b }) => Number(a.wait === "shared") - Number(b.wait === "shared") || a.at - b.at);
}

export const sessions = () =>
  machines.flatMap((machine) => [...machine.state.sessions.values()].map((session) => ({ machine, session })));

/** Sessions that wait for something that no card can answer. */
export function atDesk() {
  const asking = new Set(asks().map(({ machine, request }) => `${machine.id} ${request.session}`));
  return sessions().filter(
    ({ machine, session }) => session.state === "needs_you" && !asking.has(`${machine.id} ${session.id}`),
  );
}

export const needsYou = () => asks().length + atDesk().length;

/** The newest first. */
export const entries = () =>
  machines
    .flatMap((machine) => [...machine.state.history.values()].reverse().map((entry) => ({ machine, entry })))
    .sort((a, b) => b.entry.at - a.entry.at);

/** Changes what is kept, for every tab. @param {(saved: Saved) => void} change */
export async function save(change) {
  applySaved(await vault(change));
  otherTabs.postMessage("saved");
}

/** @param {Saved} record */
function applySaved(record) {
  saved = record;
  remember(
    "addresses",
    record.machines.map(({ base }) => base),
  ); // For early.js.
  const before = machines;
  machines = record.machines.map(
    (pairing) =>
      before.find((machine) => machine.pairing.secret === pairing.secret) ??
      new Machine(pairing, changed, (news) => listeners.forEach((listener) => listener(news))),
  );
  for (const machine of machines) {
    machine.sharesName =
      record.machines.filter((other) => other.machine.name === machine.pairing.machine.name).length > 1;
  }
  for (const machine of before) if (!machines.includes(machine)) machine.link.close("unpaired");
  for (const machine of machines) if (!before.includes(machine)) updateLink(machine);
  changed();
}

/** @param {Machine} machine */
function updateLink({ link }) {
  if (document.hidden && !listensHidden) link.close();
  else link.wake();
}

function visibilityChanged() {
  if (document.hidden) hiddenAt = Date.now();
  // A suspended page missed the daemon's event that its key lapsed, and still holds the cards.
  else if (Date.now() - hiddenAt > UNLOCKED_MS) for (const { api, link } of machines) if (api.key) link.close("locked");
  machines.forEach(updateLink);
}

/** Keeps names for offline visits, and extends app lock to a machine that never had it. @param {Machine} machine */
async function reconcile(machine) {
  const { pairing } = machine;
  const { machine: about, device, lock } = /** @type {Api.Hello} */ (machine.hello);
  if (
    JSON.stringify([about, device, lock]) !== JSON.stringify([pairing.machine, pairing.device, Boolean(pairing.lock)])
  ) {
    // Another app on this device may have turned it off.
    const lifted = pairing.lock && !lock;
    Object.assign(pairing, { machine: about, device, lock });
    await save((record) => {
      Object.assign(record.machines.find(({ secret }) => secret === pairing.secret) ?? {}, pairing);
      if (lifted) record.passkey = null;
    });
  }
  if (saved.passkey && !lock) await (await import("./lock.js")).enrol(machine);
}

export async function startStore() {
  applySaved(await vault());
  otherTabs.onmessage = async () => applySaved(await vault());
  onNews((news) => news.type === "connected" && reconcile(news.machine).catch(console.warn));
  document.addEventListener("visibilitychange", visibilityChanged);
  for (const name of ["online", "offline"]) addEventListener(name, () => machines.forEach(updateLink));
  navigator.locks?.request(APP, () => {
    listensHidden = true;
    machines.forEach(updateLink);
    return new Promise(() => {});
  });
}
