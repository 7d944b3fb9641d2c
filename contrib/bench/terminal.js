#!/usr/bin/env node
// Measures the phone's terminal through `reins connect --web` and a real sshd: how soon a key is
// echoed, and what a flood of output costs an approval on the same link. It exits 1 if a target is
// missed. Run `tests/run setup` first, and leave the machine idle.
//
//   REINS_BIN=target/release/reins contrib/bench/terminal.js

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { median, report } from "../../tests/browser/support/figures.js";
import { startSshd } from "../../tests/browser/support/links.js";
import { REINS, startMachine } from "../../tests/browser/support/machine.js";
import { envOf, scoped, scratch, start, until } from "../../tests/browser/support/processes.js";

/** @typedef {import("../../tests/browser/support/processes.js").Scope} Scope */
/** @typedef {Awaited<ReturnType<typeof claim>>} Client */

const KEYS = 200;
const ROUNDS = 3;
const APPROVALS = 30;
/** Between keys, and between approvals. */
const PAUSE_MS = 30;

/** A client of the API, paired by an address that a browser would open. @param {Scope} scope @param {string} address */
async function claim(scope, address) {
  const { port, hash } = new URL(address);
  const agent = new Agent({ keepAlive: true });
  scope.after(() => agent.destroy());
  let secret = decodeURIComponent(hash.replace("#pair=", ""));
  /** @param {string} route @param {object} [body] @returns {Promise<import("node:http").IncomingMessage>} */
  const send = async (route, body) => {
    const headers = { Authorization: `Bearer ${secret}` };
    const options = { agent, host: "127.0.0.1", port, path: `/v1/${route}`, method: body ? "POST" : "GET", headers };
    const [response] = await once(request(options).end(body && JSON.stringify(body)), "response");
    assert.equal(response.statusCode, 200, route);
    return response;
  };
  /** @param {string} route @param {object} body @returns {Promise<any>} */
  const post = async (route, body) => json(await send(route, body));
  /** Emits each event under its type. @param {string} route */
  const watch = (route) => {
    const events = Object.assign(new EventEmitter(), { bytes: 0 });
    const take = (/** @type {string} */ line) => {
      const event = line && JSON.parse(line.slice("data:".length));
      events.bytes += line.length + 1;
      if (event) events.emit(event.type, event);
    };
    send(route).then((stream) =>
      createInterface(stream)
        .on("line", take)
        .on("error", () => {}),
    );
    return events;
  };
  secret = (await post("claim", {})).secret;
  return { post, watch };
}

/** A shell of a phone's size, whose frames are acknowledged as the app does. @param {Client} client */
async function openShell({ post, watch }) {
  const { id } = await post("terminal", { place: { kind: "home" }, size: { columns: 50, rows: 45 } });
  const frames = watch(`terminal?id=${id}`);
  let [number, queue] = [0, Promise.resolve()];
  const input = (/** @type {object} */ fields) =>
    (queue = queue.then(() => post("terminal/input", { id, number: ++number, ...fields })));
  // The last one may be under way when the daemon is stopped.
  frames.on("frame", ({ ack }) => ack && input({ seen: ack }).catch(() => {}));
  /** Sends keys, and waits for a frame that draws `text`. @param {string} keys @param {string} text */
  const type = (keys, text) =>
    new Promise((resolve) => {
      const look = (/** @type {{lines: unknown}} */ { lines }) =>
        JSON.stringify(lines).includes(text) && resolve(frames.off("frame", look));
      frames.on("frame", look);
      input({ keys });
    });
  await type("", "$>");
  return { type, frames };
}

/** @param {number} count @param {(index: number) => Promise<unknown>} work */
async function timed(count, work) {
  const times = [];
  for (let index = 0; index < count; index++) {
    await sleep(PAUSE_MS);
    const began = performance.now();
    await work(index);
    times.push(performance.now() - began);
  }
  return times;
}

/** Types a letter and rubs it out, in turn. @param {Awaited<ReturnType<typeof openShell>>} shell */
const echoes = ({ type }) => timed(KEYS, (index) => (index % 2 ? type("\x7f", '"$>"') : type("z", "$>z")));

await scoped(async (scope) => {
  const machine = await startMachine(scope, { wrapper: ["env", "SHELL=/bin/bash"] });
  machine.write(".bash_profile", "PS1='$>'; unset HISTFILE");
  const { link } = await machine.json("pair", ...(await startSshd(scope, machine)).flags);
  const { output } = start(scope, [REINS, "connect", link, "--web"], { env: { ...envOf(scratch()), BROWSER: "true" } });
  const address = await until("it prints an address", () => /http:\S+(?=\s)/.exec(output.stdout + output.stderr)?.[0]);
  const client = await claim(scope, address);
  const shell = await openShell(client);

  const direct = median(await echoes(await openShell(await claim(scope, (await machine.pair()).url))));
  const times = (await echoes(shell)).toSorted((a, b) => a - b);
  report(`keystroke echo through reins connect (without SSH: ${direct.toFixed(1)})`, median(times), "ms", 10);
  report("  the same, 95th percentile", times[Math.floor(KEYS * 0.95)], "ms", 10);

  const events = client.watch("events?present");
  events.on("request", ({ id }) => client.post("reply", { type: "answer", id, decision: "allow" }));
  await once(events, "ready");
  const approvals = () =>
    timed(APPROVALS, async (index) => assert.equal((await machine.bash(`echo ${index}`).verdict).behavior, "allow"));
  for (const [command, sign] of [
    ["yes", '"y"'],
    ["base64 -w 49 /dev/urandom | sed 's/^/%/'", '"%'],
  ]) {
    const [quiet, flooded] = /** @type {number[][]} */ ([[], []]);
    let [bytes, seconds] = [0, 0];
    for (let round = 0; round < ROUNDS; round++) {
      quiet.push(...(await approvals()));
      await shell.type(`${command}\r`, sign);
      const [before, began] = [shell.frames.bytes, performance.now()];
      flooded.push(...(await approvals()));
      bytes += shell.frames.bytes - before;
      seconds += (performance.now() - began) / 1000;
      await shell.type("\x03", "$>");
    }
    const both = `${median(flooded).toFixed(1)} ms against ${median(quiet).toFixed(1)}`;
    const name = `approval under ${command.split(" ")[0]} (${both}; ${(bytes / seconds / 1000).toFixed(0)} kB/s of frames)`;
    report(name, median(flooded) / median(quiet), "x", 2);
  }
});
