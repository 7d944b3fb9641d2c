// What a tap on a notification opens, who may ring the phone, and iOS's ways with both.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { after, suite, test } from "node:test";
import * as phone from "./support/phone.js";
import { until } from "./support/processes.js";
import { held, pushService, subscribed } from "./support/pushes.js";

const { addMachine, button, card, openTab, sees, told } = phone;
const browser = await phone.launch();
after(() => browser.close());

/** A phone with alerts on, and two machines that can wake it. @param {import("node:test").TestContext} t */
async function subscribedTwice(t) {
  const { page, pushes, machine: one, leave } = await subscribed(t, browser);
  const two = await pushes.machine();
  const device = await addMachine(page, two);
  await pushes.registered(two);
  return { page, pushes, one, two, device, leave };
}

suite("notifications", { concurrency: 3 }, () => {
  test("a tap opens the request that rang or the inbox, and never another", async (t) => {
    const { page, pushes, one, two } = await subscribedTwice(t);
    const old = one.bash("echo old");
    await card(page, "echo old").waitFor();
    await page.context().route(`${two.base}/**`, (route) => sleep(80).then(() => route.continue()));
    /** Taps with the app closed. @param {string} address @returns {Promise<string>} the screen that it led to */
    const follow = async (address) => {
      await page.goto("about:blank");
      await page.goto(address);
      await page.waitForURL(/#\/($|request)/);
      return page.url().includes("request") ? "request" : "inbox";
    };
    const ring = async () => (await pushes.deliver("{}"), pushes.tap());

    const rung = two.bash("echo new");
    await card(page, "echo new").waitFor();
    await page.goto("about:blank");
    const address = await ring();
    assert.equal(await follow(address), "inbox");
    await card(page, "echo new").waitFor();

    await rung.withdraw();
    await told(page, "Withdrawn");
    assert.equal(await follow(address), "inbox", "the one that rang has ended");

    await old.withdraw();
    await sees(page, "Nothing needs you");
    one.bash("echo later");
    await card(page, "echo later").waitFor();
    assert.equal(await follow(address.replace(/\d+$/, (at) => `${at - 60_000}`)), "inbox", "it came after the push");
    await two.stop();
    assert.equal(await follow(`${one.base}/#/next`), "inbox", "a machine cannot be asked");
  });

  test("a machine that revoked the phone is not said to ring it, and one that is forgotten cannot", async (t) => {
    const { page, pushes, one, two, device } = await subscribedTwice(t);
    await openTab(page, "This phone");
    await sees(page, `${two.port}) can wake this phone`);
    await two.json("revoke", device);
    await sees(
      page,
      new RegExp(`${one.port}. can wake this phone. No longer paired, so it cannot ring: .*${two.port}`),
    );

    await addMachine(page, two);
    await pushes.registered(two);
    const { endpoint } = held(two).target;
    await two.stop();
    await phone.forget(page, two);
    await told(page, "Forgotten here, but out of reach");
    await until("the other machine has a new subscription", () => held(one).target.endpoint !== endpoint);
    const current = await page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).pushManager.getSubscription()).toJSON(),
    );
    assert.equal(current.endpoint, held(one).target.endpoint);
  });

  test("permission from the site's settings registers, and only a refusal ends the subscription", async (t) => {
    const page = await phone.newPhone(t, browser);
    const pushes = await pushService(t, page);
    const machine = await pushes.machine();
    await page.goto((await machine.pair()).url);
    await button(page, "Turn on alerts").waitFor();
    await page.context().grantPermissions(["notifications"]);
    await pushes.registered(machine);
    const { endpoint } = held(machine).target;

    const reads = (/** @type {string} */ value) =>
      page.addInitScript(
        (value) => Object.defineProperty(Notification, "permission", { value, configurable: true }),
        value,
      );
    await reads("default");
    await openTab(page, "This phone");
    await page.reload();
    await sees(page, "can wake this phone");
    assert.equal(held(machine).target.endpoint, endpoint);
    await reads("denied");
    await page.reload();
    await until("nothing is registered", () => !held(machine));
  });

  test("as on iOS: with no tags, and new notifications that cannot be closed, they do not pile up", async (t) => {
    const page = await phone.newPhone(t, browser, { userAgent: phone.IPHONE, permissions: ["notifications"] });
    await page.addInitScript(() => {
      window.tray = [];
      Object.assign(ServiceWorkerRegistration.prototype, {
        getNotifications: async () => [...window.tray],
        async showNotification(title, { data }) {
          const close = () => shown.isOld && window.tray.splice(window.tray.indexOf(shown) >>> 0, 1);
          const shown = { title, data, close, isOld: false };
          window.tray.push(shown);
        },
      });
    });
    const pushes = await pushService(t, page);
    const machine = await pushes.machine();
    await page.goto((await machine.pair()).url);
    await button(page, "Pair this browser instead").tap();
    await pushes.registered(machine);
    const tray = () => page.evaluate(() => window.tray.map(({ title }) => title).join());
    const age = () => page.evaluate(() => window.tray.forEach((shown) => (shown.isOld = true)));
    const push = (/** @type {string} */ title) =>
      page.evaluate(async (title) => {
        const { REQUESTS, show } = await import("./core/notes.js");
        await show(await navigator.serviceWorker.ready, { title, tag: REQUESTS, route: "#/" });
      }, title);

    const request = machine.bash("make");
    await card(page, "make").waitFor();
    await phone.still(page);
    await push("first");
    assert.equal(await tray(), "first");
    await age();
    await push("second");
    assert.equal(await tray(), "second");
    await request.withdraw();
    await sees(page, "Nothing needs you");
    await age();
    await until("the last has gone", async () => !(await tray()));
  });
});
