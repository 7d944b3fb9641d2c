// A plugin's connection to reins: one child process, which speaks JSON lines. If it is missing, dead or
// frozen, events are dropped and requests get no reply, so the agent does as it would without reins.

import { spawn } from "node:child_process";

/**
 * @typedef {object} Settings Filled in by install-hooks.
 * @property {string} program
 * @property {string} agent
 * @property {"prompts" | "tools"} gate
 * @property {string} denial What the model reads of a deny that came with no message.
 * @property {number} lineBytes The longest line that the child reads.
 * @property {number} timeoutMs How late the child may be before it is taken for frozen.
 * @property {number} pauseMs How long to do without a child that could not start.
 * @property {number} closeMs How long the agent's exit may wait for the last events.
 * @typedef {{ type: "taken", id: number, ms: number, dialog: string | null }} Taken
 * @typedef {{ type: "done", id: number, reply: unknown }} Done
 * @typedef {{ id: number, session: string, until: number } & ({ task: "send", message: string, text: string }
 *   | { task: "recall", message: string, sent: string, overdue: boolean } | { task: "stop" }
 *   | { task: "commands" } | { task: "command", name: string, arguments: string }
 *   | { task: "read", earlier: string | null, messages: number })} Order
 */
export const SETTINGS = /** @type {Settings} */ ({});

/** Built into each agent, and in neither's list of commands. */
export const COMPACT = { name: "compact", description: "Summarise the conversation, to free context" };

/**
 * Wraps `work` so that it never throws: agents print what a plugin throws, or block a tool for it.
 * @template {any[]} A
 * @template R
 * @param {(...args: A) => R} work
 */
export function ignoringErrors(work) {
  return async (/** @type {A} */ ...args) => {
    try {
      return await work(...args);
    } catch {
      return undefined;
    }
  };
}

export class Relay {
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #child;
  /** @type {Map<number, (message?: Taken | Done) => void>} */
  #waiting = new Map();
  #lastId = 0;
  #pausedUntil = 0;
  #hello;
  #runOrder;

  /**
   * @param {() => object} hello What each new child must know first.
   * @param {(order: Order) => unknown} runOrder Does what a phone wants, and gives what it fetched. It may throw.
   */
  constructor(hello, runOrder) {
    this.#hello = hello;
    this.#runOrder = runOrder;
  }

  /** Passes an event on. @param {string} name @param {unknown} payload */
  send(name, payload) {
    this.#start();
    this.#write({ event: { name, payload } });
  }

  /**
   * Passes an event on, and resolves to the reply if a person gave one.
   * @param {string} name
   * @param {unknown} payload
   * @param {AbortSignal} signal Ends the wait.
   * @param {(text: string) => void} [showDialog] Called if the desk should be asked too.
   * @returns {Promise<any>}
   */
  ask(name, payload, signal, showDialog) {
    const id = ++this.#lastId;
    this.#start();
    if (signal.aborted || !this.#write({ event: { name, id, payload } })) return Promise.resolve();
    return new Promise((resolve) => {
      const startTimer = (/** @type {number} */ ms) =>
        setTimeout(() => {
          // If it was the agent that stalled, the child's line is waiting to be read.
          timer = setTimeout(() => this.#drop(), 50);
        }, ms + SETTINGS.timeoutMs);
      let timer = startTimer(0);
      const cancel = () => {
        this.#write({ cancel: { id } });
        this.#waiting.get(id)?.();
      };
      signal.addEventListener("abort", cancel);
      this.#waiting.set(id, (message) => {
        clearTimeout(timer);
        if (message?.type === "taken") {
          timer = startTimer(message.ms);
          if (message.dialog) showDialog?.(message.dialog);
          return;
        }
        this.#waiting.delete(id);
        signal.removeEventListener("abort", cancel);
        resolve(message?.reply ?? undefined);
      });
    });
  }

  /** Lets the child deliver what it has and exit. */
  async close() {
    const child = this.#release();
    this.#pausedUntil = Infinity;
    if (!child) return;
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, SETTINGS.closeMs);
      child.once("exit", () => resolve(clearTimeout(timer)));
      child.stdin?.end();
    });
    // Output that a frozen child has not read would keep Node from exiting.
    child.stdin?.destroy();
  }

  #start() {
    if (this.#child || performance.now() < this.#pausedUntil) return;
    this.#pausedUntil = performance.now() + SETTINGS.pauseMs;
    const child = spawn(SETTINGS.program, ["hook", "--relay", "--agent", SETTINGS.agent], {
      cwd: "/",
      stdio: ["pipe", "pipe", "ignore"],
    });
    const lost = () => this.#child === child && this.#drop();
    child.on("error", lost).on("exit", (_, signal) => {
      // One that was killed, unlike one that gave up, can be replaced at once.
      if (signal && this.#child === child) this.#pausedUntil = 0;
      lost();
    });
    child.stdin.on("error", () => {});
    const onMessage = ignoringErrors((/** @type {string} */ line) => {
      const message = JSON.parse(line);
      return message.type === "order" ? this.#handleOrder(message) : this.#waiting.get(message.id)?.(message);
    });
    // Not readline, which also splits at U+2028.
    let rest = "";
    child.stdout.setEncoding("utf8").on("error", lost);
    child.stdout.on("data", (/** @type {string} */ text) => {
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) onMessage(line);
    });
    for (const handle of /** @type {any[]} */ ([child, child.stdin, child.stdout])) handle.unref?.();
    this.#child = child;
    this.#write({ event: { name: "hello", payload: { pid: process.pid, ...this.#hello() } } });
  }

  /** @param {Order} order */
  async #handleOrder(order) {
    try {
      if (Date.now() > order.until) throw new Error("the agent was too busy to take that; try again");
      if (!this.#write({ obeyed: { id: order.id, fetched: await this.#runOrder(order) } })) {
        throw new Error("these messages are too large to show");
      }
    } catch (error) {
      this.#write({ obeyed: { id: order.id, error: String(/** @type {Error} */ (error)?.message ?? error) } });
    }
  }

  /** Returns whether the line went. @param {{ event?: { name: string, id?: number, payload: unknown }, [kind: string]: unknown }} message */
  #write(message) {
    if ((this.#child?.stdin?.writableLength ?? 0) > SETTINGS.lineBytes) this.#drop();
    if (!this.#child) return false;
    const line = `${JSON.stringify(message)}\n`;
    const fits = Buffer.byteLength(line) <= SETTINGS.lineBytes;
    if (fits) this.#child.stdin?.write(line);
    else if (message.event) this.#write({ oversized: { name: message.event.name } });
    return fits;
  }

  #drop() {
    this.#release()?.kill("SIGKILL");
  }

  /** Ends every wait, and returns the child that was in use. */
  #release() {
    const child = this.#child;
    this.#child = undefined;
    for (const onMessage of this.#waiting.values()) onMessage();
    return child;
  }
}
