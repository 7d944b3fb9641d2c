// The way from a daemon to the service worker. Chromium cannot reach a push service here, so a
// stand-in gives the subscription. The rig checks and decrypts what the daemon sends, and the browser
// is handed that text as a push.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startMachine } from "./machine.js";
import { button, cached, newPhone } from "./phone.js";
import { rig, scratch, start, until } from "./processes.js";

/** @typedef {import("playwright-core").Page} Page */

/** Runs in a page or a worker. Like a real one, a subscription lasts, and is tied to its key. */
function standIn({ host, subscription: { p256dh, auth } }) {
  const shelf = () => caches.open("subscription");
  const getSubscription = async () => {
    const endpoint = await (await (await shelf()).match("/endpoint"))?.text();
    const unsubscribe = async () => (await shelf()).delete("/endpoint");
    return endpoint ? { toJSON: () => ({ endpoint, keys: { p256dh, auth } }), unsubscribe } : null;
  };
  const subscribe = async ({ applicationServerKey }) => {
    const key = new Uint8Array(applicationServerKey).toBase64({ alphabet: "base64url", omitPadding: true });
    const status = globalThis.nextStatus ?? 201;
    delete globalThis.nextStatus;
    const endpoint = `https://${host}/web/${status}/${crypto.randomUUID()}?key=${key}`;
    await (await shelf()).put("/endpoint", new Response(endpoint));
    return getSubscription();
  };
  if (globalThis.PushManager) Object.assign(PushManager.prototype, { getSubscription, subscribe });
}

/** @param {import("./processes.js").Scope} scope @param {Page} page one that has not opened the app yet */
export async function pushService(scope, page) {
  const service = start(scope, [process.execPath, rig("push.js"), scratch()]);
  const about = JSON.parse(await service.firstLine());
  const context = page.context();
  await context.addInitScript(standIn, about);
  // The app's own page will close, and a session needs one that does not.
  const cdp = await context.newCDPSession(await context.newPage());
  let registration;
  cdp.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => (registration ??= registrations[0]));
  await cdp.send("ServiceWorker.enable");
  await page.bringToFront();
  const worker = () => context.serviceWorkers()[0];
  let taken = 1;

  const pushes = {
    /** A machine that trusts the rig. */
    machine: () =>
      startMachine(scope, { wrapper: ["env", `SSL_CERT_FILE=${about.certificate}`, `REINS_PUSH_HOST=${about.host}`] }),

    /** Waits until these machines hold a subscription. @param {import("./machine.js").Machine[]} machines */
    async registered(...machines) {
      for (const machine of machines)
        await until("it can push", async () => (await machine.json("push", "list")).registrations[0]?.active);
      await cached(page);
    },

    /** The next push that a daemon sends. */
    async sent() {
      const line = await until("a push is sent", () => service.output.stdout.split("\n").slice(0, -1)[taken]);
      taken++;
      const { problem, body } = JSON.parse(line);
      assert.equal(problem, undefined);
      return body;
    },

    /** Hands the worker this text, or else the next push, and gives what it shows. @param {string} [text] */
    async deliver(text) {
      const data = text ?? JSON.stringify(await pushes.sent());
      const { registrationId, scopeURL } = registration;
      // Chromium can lose a notification that is listed while it is being shown, so this waits instead.
      await worker().evaluate(() => {
        const { showNotification } = ServiceWorkerRegistration.prototype;
        self.showing = new Promise((resolve) => {
          self.registration.showNotification = (...all) => showNotification.apply(self.registration, all).then(resolve);
        });
      });
      await cdp.send("ServiceWorker.deliverPushMessage", { origin: new URL(scopeURL).origin, registrationId, data });
      await worker().evaluate(() => self.showing);
      return pushes.shown();
    },

    /** The newest notification. */
    shown: () =>
      worker().evaluate(async () => {
        const all = await self.registration.getNotifications();
        const { title, body, silent, actions, data } = all.sort((a, b) => b.data.at - a.data.at)[0];
        return { title, body, silent, buttons: actions.map(({ title }) => title), age: Date.now() - data.at };
      }),

    /** Nothing can tap a headless browser's notification, so this raises the event. Gives the address that it opened. */
    tap: (action = "") =>
      worker().evaluate(async (action) => {
        const [notification] = await self.registration.getNotifications();
        let opened, work;
        // These two need a real tap.
        self.clients.openWindow = async (url) => void (opened = url);
        self.WindowClient.prototype.focus = async () => {};
        const event = new self.NotificationEvent("notificationclick", { notification, action });
        self.dispatchEvent(Object.assign(event, { waitUntil: (promise) => (work = promise) }));
        await work;
        return opened;
      }, action),

    /** The browser drops the subscription, and tells the worker. */
    async rotate() {
      await worker().evaluate(standIn, about);
      await worker().evaluate(async () => {
        await caches.delete("subscription");
        const event = new self.ExtendableEvent("pushsubscriptionchange");
        await new Promise((waitUntil) => self.dispatchEvent(Object.assign(event, { waitUntil })));
      });
    },
  };
  return pushes;
}

/** The registration that a machine holds. @param {import("./machine.js").Machine} machine */
export const held = ({ home }) => JSON.parse(readFileSync(join(home, ".reins/push"), "utf8")).registrations[0];

/** A phone whose alerts are on. @param {import("node:test").TestContext} t @param {import("playwright-core").Browser} browser */
export async function subscribed(t, browser, { firstStatus = 201, ...options } = {}) {
  const page = await newPhone(t, browser, options);
  // A headless browser has no prompt to agree to.
  await page.exposeFunction("agree", () => page.context().grantPermissions(["notifications"]));
  await page.addInitScript(() => {
    Notification.requestPermission = async () => {
      await globalThis.agree();
      while (Notification.permission !== "granted") await new Promise((resolve) => setTimeout(resolve, 20));
    };
  });
  const pushes = await pushService(t, page);
  const machine = await pushes.machine();
  await page.goto(machine.base);
  await page.evaluate((status) => (globalThis.nextStatus = status), firstStatus);
  await page.goto((await machine.pair()).url);
  await button(page, "Turn on alerts").tap();
  await pushes.registered(machine);
  const leave = async () => {
    await page.goto("about:blank");
    await until("the app has gone", async () => (await machine.run("devices").done).stdout.includes("offline"));
  };
  return { page, pushes, machine, leave };
}
