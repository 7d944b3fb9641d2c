// The words for an agent's modes.

/** @type {Record<Api.Mode, {label: string, meaning: string}>} */
export const MODES = {
  ask: { label: "Ask", meaning: "Asks before edits and commands" },
  accept_edits: { label: "Accept edits", meaning: "Changes the project’s files without asking" },
  plan: { label: "Plan", meaning: "Reads, and proposes a plan" },
  auto: { label: "Auto", meaning: "The agent’s own safety check decides" },
  dont_ask: { label: "Don’t ask", meaning: "Whatever would ask is denied" },
  bypass: { label: "Bypass permissions", meaning: "Nothing asks" },
};
