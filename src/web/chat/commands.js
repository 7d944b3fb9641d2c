// The agent's commands, offered while the box starts with a slash. Only a listed one runs.

import { codeOf } from "../core/api.js";
import { fill, h, set } from "../ui/dom.js";
import { redraw } from "../ui/router.js";
import { marked } from "../ui/text.js";

const COMMAND = /^\/([^\s/]*)(?:\s([^]*))?$/;

/** @param {import("../core/machine.js").Machine} machine @param {string} session @param {(text: string) => void} choose */
export function commandsView(machine, session, choose) {
  const el = h("div.commands", { role: "group", "aria-label": "Commands" });
  /** @type {Api.SlashCommand[] | undefined} */
  let commands;
  /** @type {Promise<void> | undefined} */
  let loading;

  async function load() {
    try {
      ({ commands } = await machine.api.call("GET", `commands?session=${encodeURIComponent(session)}`));
    } catch (error) {
      // 0.1.0 has no such route.
      if (codeOf(error) !== "not_found") throw error;
      commands = [];
    }
    redraw();
  }

  /** The command that `text` runs, as far as the list is known. @param {string} text */
  function named(text) {
    const [, name, given = ""] = COMMAND.exec(text) ?? [];
    return commands?.some((one) => one.name === name) ? { name, arguments: given } : undefined;
  }

  /** The same, once the list is known. @param {string} text */
  async function resolve(text) {
    if (COMMAND.test(text) && !commands) await load();
    return named(text);
  }

  /** @param {Api.SlashCommand} command */
  const row = ({ name, description }) =>
    h(
      "button",
      // The keyboard would close.
      { onclick: () => choose(`/${name} `), onmousedown: (/** @type {Event} */ event) => event.preventDefault() },
      h("b", `/${name}`),
      description && h("small.clip.two", marked(description)),
    );

  /** @param {string} text */
  function update(text) {
    const [, start, given] = COMMAND.exec(text) ?? [];
    // Each new slash reads the list afresh.
    if (start === undefined) commands = loading = undefined;
    else loading ??= load().catch(() => {});
    const isNaming = start !== undefined && given === undefined;
    const found = (isNaming && commands?.filter(({ name }) => name.toLowerCase().includes(start.toLowerCase()))) || [];
    set(el, "hidden", !found.length);
    fill(el, found, () => found.map(row));
  }
  return { el, named, resolve, update };
}
