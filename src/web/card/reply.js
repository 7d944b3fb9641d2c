// What the person has chosen and typed for a request. It is a draft, so it outlives a reload, and typed
// text outlives the request too.

import { draftOf, subjectsOf } from "../core/drafts.js";

/** @typedef {import("../core/machine.js").Machine} Machine */
/** @typedef {{picked: number[], typed: string}} Choice */
/** @typedef {{message?: string, choices?: Choice[]}} Reply a deny's message, and the answers to questions */

const SUBJECT = "request ";

/** @param {Machine} machine @param {string} id @returns {Reply} */
export const replyTo = (machine, id) => JSON.parse(draftOf(machine.id, SUBJECT + id).text || "{}");

/** @param {Machine} machine @param {string} id @param {Reply} [changes] none drops the reply */
export function saveReply(machine, id, changes) {
  draftOf(machine.id, SUBJECT + id).text = changes ? JSON.stringify({ ...replyTo(machine, id), ...changes }) : "";
}

/** All that was typed. @param {Reply} reply */
export const typedIn = ({ message = "", choices = [] }) =>
  [...choices.map(({ typed }) => typed), message].filter((text) => text.trim()).join("\n\n");

/**
 * What was typed for requests that have ended without it. Other replies to ended requests are dropped.
 * @param {Machine} machine
 */
export function unsentReplies(machine) {
  const { asks, history } = machine.state;
  const ids = subjectsOf(machine.id).flatMap((subject) =>
    subject.startsWith(SUBJECT) ? [subject.slice(SUBJECT.length)] : [],
  );
  const ended = machine.connected ? ids.filter((id) => !asks.has(id)) : [];
  return ended.flatMap((id) => {
    const [reply, entry] = [replyTo(machine, id), history.get(id)];
    const text = entry?.by?.id === machine.device.id ? "" : typedIn(reply);
    // One that is still encrypted reads as empty.
    if (!text && Object.keys(reply).length) saveReply(machine, id);
    return text ? [{ machine, id, text, entry }] : [];
  });
}
