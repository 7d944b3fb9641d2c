// Keeps every connected machine able to wake this app, and remembers why one cannot.

import { direct, reload } from "./store.js";
import { register } from "./subscription.js";

/** For each machine that has been tried, what stands in the way, or "". @type {Map<string, string>} */
export const obstacles = new Map();
let latest = Promise.resolve();
let queued = false;

/** @param {import("./machine.js").Machine} machine */
async function lastFailure({ api }) {
  const { last } = await api.call("GET", "push").catch(() => ({}));
  return last && last.result !== "accepted"
    ? `its last push was ${last.result.replace("_", " ")} (${last.detail})`
    : "";
}

async function sync() {
  const registration = await navigator.serviceWorker.ready;
  queued = false;
  const peers = direct.filter(({ connected }) => connected);
  try {
    if (!registration.pushManager) throw new Error("it has none");
    const refusals = await register(registration, peers);
    if (!refusals) return obstacles.clear();
    await Promise.all(
      peers.map(async (peer, i) => obstacles.set(peer.id, refusals[i]?.message ?? (await lastFailure(peer)))),
    );
  } catch (error) {
    const cause = `this browser’s push service is not available (${/** @type {Error} */ (error).message})`;
    for (const { id } of peers) obstacles.set(id, cause);
  }
}

/** Calls that come before their turn share one. */
export function syncPush() {
  if (!queued) latest = latest.then(sync).then(reload).catch(console.warn);
  queued = true;
  return latest;
}
