// Pairings over time: two apps on one phone, a host that starts afresh, links that were mangled, and names.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { after, suite, test } from "node:test";
import { startMachine } from "./support/machine.js";
import * as phone from "./support/phone.js";
import { until } from "./support/processes.js";

const { addMachine, button, connected, enter, holds, newPhone, openTab, pairings, sees, told } = phone;
const browser = await phone.launch();
after(() => browser.close());

/** @param {import("./support/machine.js").Machine} machine */
const devices = async (machine) => JSON.stringify(await machine.json("devices"));

suite("machines", { concurrency: 3 }, () => {
  test("a first pairing says that it is a separate app, and forgetting there leaves the other app paired", async (t) => {
    const { machine, page, device } = await phone.paired(t, browser, {
      permissions: ["clipboard-read", "clipboard-write"],
    });
    await sees(page, "This is a separate app");
    await button(page, "Get a link").tap();
    await button(page, "Copy link").tap();
    await told(page, "Link copied");
    await button(page, "Done").tap();
    const other = await newPhone(t, browser);
    await other.goto(machine.base);
    await enter(other, await page.evaluate(() => navigator.clipboard.readText()));
    await connected(other);
    const [{ secret }] = await pairings(page);

    await phone.forget(page, machine);
    await told(page, "Another app on this device stays paired");
    const headers = { Authorization: `Bearer ${secret}` };
    assert.equal((await fetch(`http://127.0.0.1:${machine.port}/v1/events?once`, { headers })).status, 401);
    const { verdict } = machine.bash("echo still here");
    await button(other, "Allow").tap();
    assert.equal((await verdict).behavior, "allow");
    await phone.forget(other, machine);
    await sees(other, "Pair this phone");
    assert(!(await devices(machine)).includes(device));
  });

  test("a machine whose token was deleted is paired again in its place, from its own address", async (t) => {
    const { two, page } = await phone.pairedTwice(t, browser);
    rmSync(join(two.home, ".reins/token"));
    const { code } = await two.pair();
    await sees(page, `reins pair --url ${two.base}`);
    await page.getByRole("link", { name: "Pair again" }).tap();
    await holds(page.getByRole("textbox", { name: "Address" }), two.base);
    await enter(page, code);
    await connected(page);
    assert.equal((await pairings(page)).length, 2);
    assert.equal(await page.getByText("no longer paired").count(), 0);
  });

  test("a link whose # was encoded works, opened or pasted, and a broken one says so", async (t) => {
    const [one, two, page] = await Promise.all([startMachine(t), startMachine(t), newPhone(t, browser)]);
    const [first, second] = [await one.pair(), await two.pair()];
    await page.goto(first.url.replace("#", "%23"));
    await connected(page);
    assert.equal(page.url(), `${one.base}/#/`);
    await page.goto(`${one.base}/#/add`);
    await enter(page, second.url.replace("#", "?"));
    await sees(page.getByRole("alert"), "That pairing link is damaged");
    await enter(page, first.url);
    await sees(page.getByRole("alert"), `reins pair --url ${one.base}`);
    await enter(page, second.url.replace("#pair=", "%23pair%3D"));
    await connected(page);
    assert.equal((await pairings(page)).length, 2);
  });

  test("a name reaches a machine that is added later, and one that was away", async (t) => {
    const [{ machine: one, page }, two] = await Promise.all([phone.paired(t, browser), startMachine(t)]);
    const rename = async (/** @type {string} */ name) => {
      await openTab(page, "This phone");
      await page.getByRole("textbox", { name: "Name" }).fill(name);
      await page.keyboard.press("Enter");
      await told(page, `Renamed to ${name}`);
    };
    await rename("Work phone");
    await addMachine(page, two);
    assert.match(await devices(two), /Work phone/);
    await two.stop();
    await rename("Old phone");
    assert.match(await devices(one), /Old phone/);
    await page.reload();
    await sees(page, "will get the new name when it connects");
    await two.start();
    await until("it has the name", async () => (await devices(two)).includes("Old phone"));
  });
});
