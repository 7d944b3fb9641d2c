// This phone's own settings. Each part is a view, and each switch shows what is true now.

import { isUnlocked, lockNow } from "../core/lock.js";
import { nameOn, phoneName, rename } from "../core/name.js";
import * as lock from "../core/passkey.js";
import { direct, saved } from "../core/store.js";
import { alertsView } from "../ui/alerts.js";
import { h, set, setText } from "../ui/dom.js";
import { confirmForget } from "../ui/forget.js";
import { showError, report } from "../ui/notice.js";
import { section, tabScreen } from "../ui/parts.js";
import { toggle } from "../ui/toggle.js";
import { namesOf } from "../ui/words.js";

/** @returns {View} */
function name() {
  const commit = async () => {
    const wanted = input.value.trim();
    if (wanted && direct.some((machine) => nameOn(machine) !== wanted))
      await rename(wanted).then(() => report(`Renamed to ${wanted}`), showError);
    set(input, "data-unsaved", false);
  };
  const input = h("input", {
    maxlength: 64,
    autocomplete: "off",
    enterkeyhint: "done",
    oninput: () => set(input, "data-unsaved", true),
    onkeydown: (/** @type {KeyboardEvent} */ { key }) => key === "Enter" && input.blur(),
    onblur: commit,
  });
  const hint = h("p.hint");
  const update = () => {
    if (document.activeElement !== input && !input.hasAttribute("data-unsaved")) input.value = phoneName() ?? "";
    const paired = direct.filter(({ link }) => link.state !== "unpaired");
    const behind = namesOf(paired.filter(({ pairing, connected }) => pairing.rename && !connected));
    const sentences = [
      "The history shows it beside what you answer.",
      ...paired.flatMap((machine) =>
        nameOn(machine) === phoneName() ? [] : [`${machine.name} calls it ${nameOn(machine)}.`],
      ),
      behind && `${behind} will get the new name when it connects.`,
    ];
    setText(hint, sentences.join(" ").trim());
  };
  return { el: h("section", h("label.group.row.single", "Name", input), hint), update };
}

/** @returns {View} */
function appLock() {
  const main = toggle(
    "App lock",
    lock.isOn,
    (on) => (on ? lock.turnOn() : lock.turnOff()),
    () => !lock.obstacle(),
  );
  const now = h("button.row.action", { onclick: lockNow }, "Lock now");
  const about =
    "Asks for your face, fingerprint or passcode when reins opens, and after five minutes away. Each machine checks it before it sends anything.";
  const hint = h("p.hint");
  const update = () => {
    main.update();
    const behind = direct.filter(({ link, pairing }) => saved.passkey && !pairing.lock && link.state !== "unpaired");
    const pending = behind.length ? ` ${namesOf(behind)} will start to when it can be reached.` : "";
    setText(hint, lock.obstacle() || about + pending);
    set(now, "hidden", !isUnlocked());
  };
  return { el: section("Security", h("div.group", main.el, now), hint), update };
}

/** @returns {Page} */
export default function phone() {
  const parts = [name(), alertsView(), appLock()];
  const forget = h(
    "button.group.row.action.bad",
    { onclick: () => confirmForget(direct, "#/") },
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
