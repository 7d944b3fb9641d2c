// App lock. The daemons check the passkey; this page only carries it, so hiding a screen is never
// what keeps a request secret. One passkey and one gesture serve every machine.

import { decode, encode } from "./base64.js";
import { isLocked } from "./notes.js";
import { machines, save, saved } from "./store.js";

/** @typedef {import("./machine.js").Machine} Machine */

const CHALLENGE_TIMEOUT_MS = 3000;

const random = () => crypto.getRandomValues(new Uint8Array(16));

/** Why passkeys cannot work here, if they cannot. */
export function obstacle() {
  if (/^[\d.]+$|^\[/.test(location.hostname))
    return "Passkeys need a host name. Pair through localhost or an HTTPS name, not an IP address.";
  return "PublicKeyCredential" in window
    ? ""
    : "This browser has no passkeys at this address. They need HTTPS or localhost.";
}

export const isOn = () => isLocked(saved) || machines.some(({ link }) => link.state === "locked");

/** @param {Promise<Credential | null>} prompt */
async function gesture(prompt) {
  try {
    return /** @type {PublicKeyCredential} */ (await prompt);
  } catch (error) {
    if (/** @type {Error} */ (error).name !== "NotAllowedError") throw error;
    throw new Error("The passkey was not confirmed. Try again.", { cause: error });
  }
}

/** @param {Machine} machine @param {{key: string}} unlocked */
function useKey({ api, link }, { key }) {
  link.close("connecting");
  api.key = key;
  link.open();
}

/** Waits for every machine, then reports the first that failed. @param {Promise<unknown>[]} calls */
async function all(calls) {
  await Promise.allSettled(calls);
  await Promise.all(calls);
}

/** Turns the lock on at one machine. @param {Machine} machine */
export async function enrol(machine) {
  if (!saved.passkey || machine.enrolling) return;
  machine.enrolling = true;
  try {
    useKey(machine, await machine.api.call("POST", "lock", saved.passkey));
  } finally {
    machine.enrolling = false;
    machine.onChange();
  }
}

/** A machine that is away is enrolled when it next connects. */
export async function turnOn() {
  const name = `reins on ${machines[0].device.name}`;
  /** @type {PublicKeyCredentialCreationOptions} */
  const publicKey = {
    rp: { name: "reins" },
    user: { id: random(), name, displayName: name },
    challenge: random(),
    pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { userVerification: "required", residentKey: "discouraged" },
  };
  const credential = await gesture(navigator.credentials.create({ publicKey }));
  const key = /** @type {AuthenticatorAttestationResponse} */ (credential.response).getPublicKey();
  if (!key) throw new Error("This passkey is of a kind that reins cannot check. Try another passkey provider.");
  await save((record) => (record.passkey = { id: encode(credential.rawId), public_key: encode(key) }));
  await all(machines.filter(({ connected }) => connected).map(enrol));
}

export async function turnOff() {
  const paired = machines.filter(({ link }) => link.state !== "unpaired");
  const away = paired.find(({ connected }) => !connected);
  if (away) throw new Error(`${away.name} must be connected and unlocked before app lock can be turned off.`);
  await save((record) => (record.passkey = null));
  await all(
    paired.map(async (machine) => useKey(machine, await machine.api.call("DELETE", "lock").then(() => ({ key: "" })))),
  );
}

export function lockNow() {
  for (const { api, link } of machines.filter((machine) => machine.api.key)) {
    // If this is lost, the key is still forgotten here, and lapses there.
    api.call("DELETE", "unlock").catch(() => {});
    link.close("locked");
  }
}

export async function unlock() {
  const calls = machines
    .filter(({ link }) => link.state === "locked")
    .map(async (machine) => ({
      machine,
      ...(await machine.api.call("POST", "challenge", undefined, CHALLENGE_TIMEOUT_MS)),
    }));
  /** @type {{machine: Machine, challenge: string, passkey: string}[]} */
  const asked = (await Promise.allSettled(calls)).flatMap((call) => (call.status === "fulfilled" ? [call.value] : []));
  if (!asked.length) return all(calls);
  /** @type {PublicKeyCredentialRequestOptions} */
  const publicKey = {
    challenge: new Uint8Array(asked.flatMap(({ challenge }) => [...decode(challenge)])),
    allowCredentials: [...new Set(asked.map(({ passkey }) => passkey))].map((id) => ({
      type: "public-key",
      id: decode(id),
    })),
    userVerification: "required",
  };
  const credential = await gesture(navigator.credentials.get({ publicKey }));
  const response = /** @type {AuthenticatorAssertionResponse} */ (credential.response);
  const assertion = {
    client_data: encode(response.clientDataJSON),
    authenticator_data: encode(response.authenticatorData),
    signature: encode(response.signature),
  };
  const opened = asked.filter(({ passkey }) => passkey === encode(credential.rawId));
  await all(opened.map(async ({ machine }) => useKey(machine, await machine.api.call("POST", "unlock", assertion))));
}
