// The chat screen: with the real Claude Code, and with transcripts that are long, odd or hostile.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { after, suite, test } from "node:test";
import { startClaude } from "./support/claude.js";
import { audit, button, card, holds, launch, openTab, paired, sees, tapAway, setHidden } from "./support/phone.js";
import { until } from "./support/processes.js";
import { said, transcriptOf } from "./support/transcript.js";

const browser = await launch();
after(() => browser.close());

/** @param {import("playwright-core").Page} page @param {string} name */
async function openSession(page, name) {
  await openTab(page, "Sessions");
  await page.getByRole("link", { name }).tap();
  return page.getByRole("region", { name: "Chat" });
}

/** @param {import("playwright-core").Locator} part */
const inView = (part) =>
  until("it is in view", () =>
    part.evaluate((el) => {
      const { left, top, height } = el.getBoundingClientRect();
      return el.contains(document.elementFromPoint(left + 2, top + height / 2));
    }),
  );

suite("chat", { concurrency: 2 }, () => {
  test("the real Claude Code is written to, answered and stopped from its chat", async (t) => {
    const { machine, page } = await paired(t, browser, { serviceWorkers: "block" });
    await startClaude(t, machine, "Say hello");
    const chat = await openSession(page, "project");
    await sees(chat, "ECHO: Say hello");
    const box = page.getByRole("textbox", { name: "Message" });
    const send = async (/** @type {string} */ text) => {
      await box.fill(text);
      await button(page, "Send").tap();
      await holds(box, "");
    };

    await t.test("a draft outlives the screen and the page, and every tab has it", async () => {
      await box.fill("One\ntwo\nthree");
      const { height } = await box.boundingBox();
      await button(page, "Back").tap();
      await page.reload();
      await openSession(page, "project");
      await holds(box, "One\ntwo\nthree");
      assert.equal((await box.boundingBox()).height, height);
      const other = await page.context().newPage();
      await other.goto(page.url());
      await holds(other.getByRole("textbox"), "One\ntwo\nthree");
      await other.getByRole("textbox").fill("Only once");
      await holds(box, "Only once");
      await other.close();
    });

    await t.test("a message that was on its way when the screen was left is not offered again", async () => {
      const reopened = Promise.withResolvers();
      await page.route("**/v1/send", (route) => reopened.promise.then(() => route.continue()), { times: 1 });
      await button(page, "Send").tap();
      await button(page, "Back").tap();
      await openSession(page, "project");
      await holds(box, "Only once");
      reopened.resolve();
      await holds(box, "");
      await sees(chat, "ECHO: Only once");
    });

    await t.test("the Enter that confirms a word in Safari sends nothing", async () => {
      const taken = (/** @type {number} */ keyCode) =>
        box.evaluate(
          (el, keyCode) =>
            !el.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", keyCode, metaKey: true, cancelable: true })),
          keyCode,
        );
      assert.deepEqual([await taken(229), await taken(13)], [false, true]);
    });

    await send("Make it **bold**\n漢字 é");
    await sees(chat, /ECHO: Make it bold\s漢字 é/);
    assert.deepEqual(await chat.locator("strong").allTextContents(), ["bold"]);
    await sees(chat, "Make it **bold**");
    await page.getByText("not yet read").waitFor({ state: "detached" });

    await t.test("a message whose answer was lost is sent once, even after a reload", async () => {
      await page.route("**/v1/events*", (route) => route.abort());
      // The stream that is open would tell the page, so the call goes out only once the page is gone.
      const held = Promise.withResolvers();
      await page.route("**/v1/send", (route) => held.resolve(route.request()), { times: 1 });
      await box.fill("Just the once");
      await button(page, "Send").tap();
      const request = await held.promise;
      const options = { method: "POST", headers: request.headers(), body: request.postData() };
      await page.reload();
      assert.equal((await fetch(request.url(), options)).status, 200);
      await page.unroute("**/v1/events*");
      await sees(chat, "ECHO: Just the once");
      if (await box.inputValue()) await button(page, "Send").tap();
      await holds(box, "");
      await send("Then this");
      await sees(chat, "ECHO: Then this");
      assert.equal(await chat.getByText("Just the once", { exact: true }).count(), 1);
    });

    await send('CALL Write {"file_path":"note.txt","content":"milk\\n"}');
    await sees(page, "A prompt is open");
    await box.fill("SLEEP 600");
    assert(await button(page, "Send").isDisabled());
    await tapAway(button(card(page, "note.txt"), "Allow"));
    await sees(chat, "RESULT:");
    await chat.locator("summary", { hasText: "note.txt" }).tap();
    assert.equal(await chat.locator("ins").textContent(), "milk");
    await audit(page);

    assert.equal(await box.inputValue(), "SLEEP 600");
    await send("SLEEP 600");
    await button(page, "Stop").tap();
    await sees(page, /^Stopped since/);

    await t.test("a message that a stop took back is in every inbox, and goes back to the box", async () => {
      const other = await page.context().newPage();
      await other.goto(new URL("#/", page.url()).href);
      const returned = other.getByRole("article").filter({ hasText: "SLEEP 600" });
      await sees(returned, /Not delivered: the turn was stopped/);
      await audit(other);
      await other.close();
      await sees(page, /Not delivered/);
      await audit(page);
      await button(page, "Edit").tap();
      await holds(box, "SLEEP 600");
      await page.getByText(/Not delivered/).waitFor({ state: "detached" });
    });
    await button(page, "Details").tap();
    for (const entry of ["Message sent", "Turn stopped"]) await sees(page, entry);
  });

  test("a deny's message that the desk beat can go into the chat instead", async (t) => {
    const { machine, page } = await paired(t, browser);
    const claude = await startClaude(t, machine, 'CALL Bash {"command":"touch desk.txt"}');
    await button(page, "Deny with a message").tap();
    await page.getByRole("dialog").getByRole("textbox").fill("Use another name");
    await until("the desk asks", () => claude.screen().includes("Do you want to proceed"));
    await until("the desk has answered", () => (claude.press("Enter"), page.getByRole("dialog").isHidden()));
    await button(page, "Put in the chat").tap();
    await holds(page.getByRole("textbox", { name: "Message" }), "Use another name");
  });

  test("a long chat opens at its end, keeps its place as it grows both ways, and stays text", async (t) => {
    const { machine, page } = await paired(t, browser);
    const lines = Array.from({ length: 200 }, (_, n) => said(n % 2 ? "assistant" : "user", `Line ${n}.`));
    const path = machine.write(transcriptOf("shop"), lines.join(""));
    const chat = await openSession(page, "Line 199.");
    const line = (/** @type {string} */ text) => chat.getByText(text, { exact: true });
    await inView(line("Line 199."));
    assert.equal(await line("Line 0.").count(), 0);
    assert(await page.getByRole("textbox").isHidden());

    await machine.report("SessionStart", { transcript_path: path });
    await sees(page, /You cannot write to this session.*reins run/);
    const hostile = '<img src=x onerror="alert(1)"> [tap](javascript:alert(1))';
    appendFileSync(path, said("assistant", hostile));
    await inView(chat.getByText("<img src=x"));
    assert.equal(await chat.locator("img, a").count(), 0);
    await audit(page);

    await page.evaluate(() => scrollTo(0, 0));
    await line("Line 80.").waitFor();
    await inView(line("Line 141."));
    await setHidden(page, true);
    appendFileSync(path, said("user", "While away."));
    await setHidden(page, false);
    await line("While away.").waitFor();
    await inView(line("Line 141."));
    await until("the first line is there", () =>
      page.evaluate(() => scrollTo(0, 0)).then(() => line("Line 0.").count()),
    );
    assert.equal(await chat.locator(".said").count(), 202);
    await button(page, "Go to the newest").tap();
    await inView(line("While away."));

    await machine.stop();
    machine.write(transcriptOf("shop"), said("user", "A new start."));
    await machine.start();
    await line("A new start.").waitFor();
    assert.equal(await chat.locator(".said").count(), 1);
  });
});
