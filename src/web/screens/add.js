// Pairs from inside the app, by code, pasted link or camera. With no machine yet, it is the welcome.

import { baseOf, claim, HOME, offersIn } from "../core/pairing.js";
import { direct, machineById } from "../core/store.js";
import { attempt } from "../ui/attempt.js";
import { h, set, setText } from "../ui/dom.js";
import { VERBATIM } from "../ui/fields.js";
import { report } from "../ui/notice.js";
import { heading, innerScreen } from "../ui/parts.js";
import { replace } from "../ui/router.js";
import { closeSheet, openSheet } from "../ui/sheet.js";
import { pairCommand } from "../ui/words.js";

const IS_LINK = /pair(=|%3D)/i;
const SCAN_MS = 150;
/** Safari cannot, and an iPhone's own camera would open the link outside the installed app. */
const SCANS = "BarcodeDetector" in window;

/** @param {string} text @param {string} address */
function offersFrom(text, address) {
  if (IS_LINK.test(text)) return offersIn(text.replace(/\s/g, ""));
  if (text.includes(":")) throw new Error("That link is not for a browser. Run reins pair --url for one that is.");
  // Keyboards turn hyphens into dashes.
  const token = text.replace(/[\s\u2010-\u2015]/g, "");
  if (!/^[\w-]+$/.test(token))
    throw new Error("Enter the code that reins pair --url printed, such as 7KQ2-M9XD-4HTB, or paste its link.");
  if (!address) throw new Error("Enter the machine’s address too: the one that you gave to reins pair --url.");
  return [{ token, base: baseOf(address) }];
}

/** The first QR code that the camera sees, or nothing if the person gives up. */
async function scan() {
  const camera = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } }).catch(() => {
    throw new Error("The camera is not available. Allow it for this app, or type the code.");
  });
  try {
    const video = Object.assign(h("video", { autoplay: true, playsinline: true }), { muted: true, srcObject: camera });
    const detector = new BarcodeDetector({ formats: ["qr_code"] });
    openSheet("Scan the QR code", [video]);
    while (video.isConnected) {
      const [found] = video.readyState > 1 ? await detector.detect(video) : [];
      if (found) return found.rawValue;
      await new Promise((resolve) => setTimeout(resolve, SCAN_MS));
    }
    return "";
  } finally {
    closeSheet();
    for (const track of camera.getTracks()) track.stop();
  }
}

/** @param {string} [again] the id of a machine that is being paired again @returns {Page} */
export default function add(again = "") {
  const known = machineById(again)?.pairing.base;
  const first = !direct.length;
  const homePaired = direct.some(({ pairing, link }) => pairing.base === HOME && link.state !== "unpaired");
  const code = h("input.mono", { ...VERBATIM, placeholder: "XXXX-XXXX-XXXX", enterkeyhint: "go" });
  const address = h("input", {
    ...VERBATIM,
    inputmode: "url",
    placeholder: "https://laptop.example.net",
    value: (known ?? (homePaired ? "" : HOME)).slice(0, -1),
  });
  const addressField = h("label.entry", "Address", address);
  const problem = h("p.problem.bad", { role: "alert" });

  const oninput = () => {
    set(form, "data-unsaved", Boolean(code.value));
    set(addressField, "hidden", IS_LINK.test(code.value));
    setText(problem, "");
  };
  const pair = async () => {
    try {
      for (const offer of offersFrom(code.value.trim(), address.value.trim())) {
        report(`Paired with ${await claim(offer)}`);
      }
      replace("#/");
    } catch (error) {
      setText(problem, /** @type {Error} */ (error).message);
    }
  };
  const useCamera = async () => {
    const text = await scan();
    if (!text) return;
    code.value = text;
    oninput();
    await pair();
  };
  const form = h(
    "form.stack",
    { oninput, onsubmit: attempt(pair) },
    h("label.entry", "Code or link", code),
    addressField,
    problem,
    h("button.button.primary", "Pair"),
    SCANS && h("button.button", { type: "button", onclick: attempt(useCamera) }, "Scan the QR code"),
  );
  const how = [
    "On the machine, run ",
    h("code", known ? pairCommand(known) : "reins pair --url"),
    `${known ? "" : " with its address"}. Then ${SCANS ? "scan the QR code, or enter the code" : "enter the code or link"} here.`,
    !first && !known && " The phone’s own camera would open it as a separate app, with a separate inbox.",
  ];
  const title = known ? "Pair again" : "Add a machine";
  if (!first) return { title, el: innerScreen(title, "#/machines", h("p.hint", how), form) };
  const welcome = h(
    "div.blank",
    h("img.logo", { src: "icons/icon.svg", alt: "" }),
    heading("Pair this phone"),
    h("p", how),
  );
  return { title: "Pair", el: h("div.screen.gate", welcome, form) };
}
