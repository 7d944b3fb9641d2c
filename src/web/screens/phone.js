// This phone's own settings. Each part is a view, and each switch shows what is true now.

import * as lock from "../core/lock.js";
import { machines } from "../core/store.js";
import { alertsView } from "../ui/alerts.js";
import { h, set } from "../ui/dom.js";
import { confirmForget } from "../ui/forget.js";
import { report, showError } from "../ui/notice.js";
import { section, tabScreen } from "../ui/parts.js";
import { toggle } from "../ui/toggle.js";

/** @returns {View} */
function name() {
  const rename = async () => {
    const wanted = input.value.trim();
    if (!wanted) return;
    const calls = machines.map(async ({ api, device }) => {
      await api.call("POST", "device", { name: wanted });
      device.name = wanted;
    });
    await Promise.all(calls).then(() => report(`Renamed to ${wanted}`), showError);
  };
  const input = h("input", {
    maxlength: 64,
    autocomplete: "off",
    enterkeyhint: "done",
    oninput: () => set(input, "data-unsaved", true),
    onkeydown: (/** @type {KeyboardEvent} */ { key }) => key === "Enter" && input.blur(),
    onchange: () => rename().then(() => set(input, "data-unsaved", false)),
  });
  const update = () => {
    if (document.activeElement !== input && !input.hasAttribute("data-unsaved"))
      input.value = machines[0]?.device.name ?? "";
  };
  return {
    el: h(
      "section",
      h("label.group.row.single", "Name", input),
      h("p.hint", "The history shows it beside what you answer."),
    ),
    update,
  };
}

/** @returns {View} */
function appLock() {
  const main = toggle(
    "App lock",
    lock.isOn,
    (on) => (on ? lock.turnOn() : lock.turnOff()),
    () => !lock.obstacle(),
  );
  const now = h("button.row.action", { onclick: lock.lockNow }, "Lock now");
  const about =
    "Asks for your face, fingerprint or passcode when reins opens, and after five minutes away. Each machine checks it before it sends anything.";
  const update = () => {
    main.update();
    set(now, "hidden", !machines.some(({ api }) => api.key));
  };
  return { el: section("Security", h("div.group", main.el, now), h("p.hint", lock.obstacle() || about)), update };
}

/** @returns {Page} */
export default function phone() {
  const parts = [name(), alertsView(), appLock()];
  const forget = h(
    "button.group.row.action.bad",
    { onclick: () => confirmForget(machines, "#/") },
    "Forget this phone",
  );
  const el = tabScreen(
    "This phone",
    null,
    parts.map((part) => part.el),
    h("section", forget, h("p.hint", "Ends its pairing with every machine.")),
  );
  return { title: "This phone", el, update: () => parts.forEach((part) => part.update?.()) };
}
