// Claude Code and Codex declare their hooks in the same shape.
import type { Entry } from "../settings/edit.js";
import { objectAt } from "./runtime.js";

const EVENTS = { SessionStart: "session-start", Stop: "turn-end" };
const TIMEOUT_SECONDS = 30;

/** `spell` gives the members that make a hook run these words. */
export function commandHooks(runtime: string, launcher: string[], spell: (words: string[]) => object): Entry[] {
  return Object.entries(EVENTS).map(([name, event]) => ({
    list: ["hooks", name],
    item: { hooks: [{ type: "command", ...spell([...launcher, "hook", event, runtime]), timeout: TIMEOUT_SECONDS }] },
    identify(group) {
      const [hook, another] = Object.values(objectAt(group, "hooks"));
      const line = [objectAt(hook).command, objectAt(hook).args ?? []].flat().join(" ");
      return !another && line.includes("colony-memory") && line.endsWith(` hook ${event} ${runtime}`)
        ? line
        : undefined;
    },
  }));
}
