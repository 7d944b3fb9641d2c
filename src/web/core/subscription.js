// This app's one push subscription. A browser ties it to one VAPID key, so the app makes that key and
// gives it to every machine. The page and the service worker both come here, one at a time.

import { codeOf } from "./api.js";
import { encode } from "./base64.js";
import { NEXT, REQUESTS, TURNS } from "./notes.js";
import { vault } from "./vault.js";

/** A browser that cannot reach its push service may never say so. */
const TIMEOUT_MS = 20_000;

/** @typedef {{id: string, api: import("./api.js").Client}} Peer */

/** Only "denied" means no: a Home Screen app that has the permission can read "default". @param {Saved} saved */
const isOff = ({ muted, machines }) =>
  Notification.permission === "denied" || muted.includes(REQUESTS) || !machines.length;

/** Whether a machine that was forgotten may still hold the subscription. @param {Saved} saved */
const isLeaked = ({ wakers, machines }) => wakers.some((id) => !machines.some(({ machine }) => machine.id === id));

/** For when the subscription that the machines hold has ended. */
const clearWakers = () => vault((saved) => (saved.wakers = []));

async function newKey() {
  const pair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"]);
  const vapid = {
    public: await crypto.subtle.exportKey("raw", pair.publicKey),
    private: encode(await crypto.subtle.exportKey("pkcs8", pair.privateKey)),
  };
  await vault((saved) => (saved.vapid = vapid));
  return vapid;
}

/** @param {ServiceWorkerRegistration} registration */
const unsubscribe = async ({ pushManager }) => (await pushManager?.getSubscription())?.unsubscribe();

/** What a machine needs to wake this app. @param {ServiceWorkerRegistration} registration @param {boolean} afresh */
async function subscribe(registration, afresh) {
  const saved = await vault();
  if (afresh || !saved.vapid) await unsubscribe(registration);
  const vapid = saved.vapid ?? (await newKey());
  const { pushManager, scope } = registration;
  /** @type {Promise<never>} */
  const silence = new Promise((_, reject) => setTimeout(reject, TIMEOUT_MS, new Error("it did not answer")));
  const options = { userVisibleOnly: true, applicationServerKey: vapid.public };
  const subscription = await Promise.race([
    pushManager.getSubscription().then((held) => held ?? clearWakers().then(() => pushManager.subscribe(options))),
    silence,
  ]);
  const { endpoint, keys } = subscription.toJSON();
  const turns = !saved.muted.includes(TURNS);
  return { type: "web", endpoint, ...keys, vapid: vapid.private, navigate: scope + NEXT, turns };
}

/** @param {Peer} peer @param {object} [subscription] none withdraws it @returns {Promise<Error | undefined>} */
async function tell({ id, api }, subscription) {
  try {
    await api.call(subscription ? "POST" : "DELETE", "push", subscription);
    await vault((saved) => {
      saved.wakers = [...saved.wakers.filter((other) => other !== id), ...(subscription ? [id] : [])];
    });
  } catch (error) {
    return /** @type {Error} */ (error);
  }
}

/**
 * Brings these machines in line with the switches. It fails if the browser gives no subscription.
 * @param {ServiceWorkerRegistration} registration @param {Peer[]} peers
 * @returns {Promise<(Error | undefined)[] | undefined>} what each machine refused with, if pushes are wanted
 */
export const register = (registration, peers) =>
  navigator.locks.request("push", async () => {
    const saved = await vault();
    // Another app on this device may hold the registration, so only our own is withdrawn.
    const withdraw = () => Promise.all(peers.filter(({ id }) => saved.wakers.includes(id)).map((peer) => tell(peer)));
    if (isOff(saved)) return void (await Promise.all([unsubscribe(registration), withdraw()]));
    if (Notification.permission !== "granted" && !(await registration.pushManager.getSubscription()))
      return void (await clearWakers());
    const offer = async (/** @type {boolean} */ afresh) => {
      const subscription = await subscribe(registration, afresh);
      return Promise.all(peers.map((peer) => tell(peer, subscription)));
    };
    const refusals = await offer(isLeaked(saved));
    return refusals.some((refusal) => codeOf(refusal) === "gone") ? offer(true) : refusals;
  });
