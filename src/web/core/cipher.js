// Encrypts what is stored under app lock, with a key that a machine gives out only for the passkey.
// Until a machine has the lock, a key that the browser holds and cannot export stands in.

import { decode, encode } from "./base64.js";
import { machineById } from "./store.js";
import { vault } from "./vault.js";

/** @typedef {{by: string, iv: string, data: string}} Encrypted `by` is a machine's id, or "" for the browser */

const AES = { name: "AES-GCM", length: 256 };
/** @type {KeyUsage[]} */
const USES = ["encrypt", "decrypt"];

async function browserKey() {
  const held = (await vault()).draftKey;
  if (held) return held;
  const made = await crypto.subtle.generateKey(AES, false, USES);
  return /** @type {CryptoKey} */ ((await vault((saved) => (saved.draftKey ??= made))).draftKey);
}

/** @param {string} by */
const keyOf = (by) =>
  by ? crypto.subtle.importKey("raw", decode(machineById(by)?.storageKey ?? ""), AES, false, USES) : browserKey();

/** @param {string} text @param {string} by @returns {Promise<Encrypted>} */
export async function encrypt(text, by) {
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const data = await crypto.subtle.encrypt({ ...AES, iv }, await keyOf(by), new TextEncoder().encode(text));
  return { by, iv: encode(iv.buffer), data: encode(data) };
}

/** The text, if its key is at hand. @param {Encrypted} encrypted */
export async function decrypt({ by, iv, data }) {
  try {
    return new TextDecoder().decode(
      await crypto.subtle.decrypt({ ...AES, iv: decode(iv) }, await keyOf(by), decode(data)),
    );
  } catch {
    return undefined;
  }
}
