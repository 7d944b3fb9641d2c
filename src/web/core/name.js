// This phone's name. Each machine keeps its own copy, so a new one waits with each pairing until it is heard.

import { codeOf } from "./api.js";
import { direct, onNews, save, savePairing } from "./store.js";

/** @typedef {import("./machine.js").Machine} Machine */

/** What a machine calls this phone, or soon will. @param {Machine} machine */
export const nameOn = ({ pairing }) => pairing.rename ?? pairing.device.name;

/** @returns {string | undefined} */
export const phoneName = () => direct[0] && nameOn(direct[0]);

/** Tells a machine the new name, if there is one. It fails only if the machine refuses that name. @param {Machine} machine */
async function tell(machine) {
  const { rename: name, device } = machine.pairing;
  if (!name) return;
  try {
    await machine.api.call("POST", "device", { name });
    if (machine.pairing.rename === name) await savePairing(machine, { rename: undefined, device: { ...device, name } });
  } catch (error) {
    if (codeOf(error) !== "invalid") return;
    await savePairing(machine, { rename: undefined });
    throw error;
  }
}

/** @param {string} name */
export async function rename(name) {
  await save((record) => record.machines.forEach((pairing) => (pairing.rename = name)));
  await Promise.all(direct.filter(({ connected }) => connected).map(tell));
}

export const startNames = () =>
  onNews(({ type, machine }) => type === "connected" && tell(machine).catch(console.warn));
