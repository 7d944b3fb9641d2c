// The sessions that a machine knows only by their transcripts. They are kept with its state, and so go
// when it locks.

import { redraw } from "../ui/router.js";

const FRESH_MS = 30_000;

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
