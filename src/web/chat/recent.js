// The sessions that a machine knows only by their transcripts. They are kept with its state, and so go
// when it locks.

import { redraw } from "../ui/router.js";

const FRESH_MS = 30_000;
const SEARCH_TIMEOUT_MS = 20_000;

/** @type {WeakMap<object, {sessions: Api.Session[], live: number, at: number}>} */
const known = new WeakMap();

/** The last response, while anything stale is asked for again. @param {import("../core/machine.js").Machine} machine */
export function recentOf({ state, connected, api }) {
  const last = known.get(state) ?? { sessions: [], live: -1, at: 0 };
  known.set(state, last);
  if (connected && (last.live !== state.sessions.size || Date.now() - last.at > FRESH_MS)) {
    Object.assign(last, { live: state.sessions.size, at: Date.now() });
    api.call("GET", "recent").then(({ sessions }) => ((last.sessions = sessions), redraw()), console.warn);
  }
  return last.sessions.filter(({ id }) => !state.sessions.has(id));
}

/** @typedef {{sessions: Api.Session[], partial?: boolean}} Found */

/** Each session that a search has found, or null while one is looked for. @type {WeakMap<object, Map<string, Api.Session | null>>} */
const found = new WeakMap();

/** @param {object} state */
function foundIn(state) {
  const sessions = found.get(state) ?? new Map();
  found.set(state, sessions);
  return sessions;
}

/** Searches all of a machine's past sessions. @param {import("../core/machine.js").Machine} machine @param {string} text */
export async function searchPast({ state, api }, text) {
  /** @type {Found} */
  const result = await api.call("GET", `recent?search=${encodeURIComponent(text)}`, undefined, SEARCH_TIMEOUT_MS);
  for (const session of result.sessions) foundIn(state).set(session.id, session);
  return result;
}

/** A past session, however old. @param {import("../core/machine.js").Machine} machine @param {string} id @returns {Api.Session | undefined} */
export function pastSession(machine, id) {
  const searched = foundIn(machine.state);
  const session = recentOf(machine).find((other) => other.id === id) ?? searched.get(id);
  if (session === undefined && machine.connected) {
    searched.set(id, null);
    searchPast(machine, id).then(redraw, console.warn);
  }
  return session ?? undefined;
}
