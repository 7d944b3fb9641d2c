// Where subagents stand in a list of sessions.

/** @typedef {{machine: import("../core/machine.js").Machine, session: Api.Session, isNested?: boolean}} Listed */

/** Puts each subagent below the session that it works for. Together they take the first place that any had. @param {Listed[]} all */
export function underParents(all) {
  const byId = new Map(all.map((one) => [`${one.machine.id} ${one.session.id}`, one]));
  /** @type {Map<Listed, Listed[]>} */
  const groups = new Map();
  for (const one of all) {
    // A set, since any hook can claim any parent.
    const line = new Set([one]);
    for (const { machine, session } of line) line.add(byId.get(`${machine.id} ${session.parent}`) ?? one);
    const last = [...line][line.size - 1];
    const top = byId.has(`${last.machine.id} ${last.session.parent}`) ? one : last;
    if (!groups.has(top)) groups.set(top, [top]);
    if (top !== one) groups.get(top)?.push({ ...one, isNested: true });
  }
  return [...groups.values()].flat();
}
