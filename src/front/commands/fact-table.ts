import type { Command } from "./define.js";

export const FACT_COMMANDS: Record<string, Command> = {
  memory_export: {
    summary: "Write facts and their history as JSON Lines, unencrypted, to a new file or to stdout.",
    positionals: "FILE",
    flags: {
      scope: { type: "string", description: "Only this scope." },
      private: { type: "boolean", description: "Include private facts." },
    },
    examples: ["memory-export facts.jsonl"],
    load: () => import("./memory-export.js"),
  },
  memory_import: {
    summary: "Take in facts from JSON Lines, all or nothing, from a file or from stdin.",
    positionals: "FILE",
    flags: {},
    examples: ["memory-import facts.jsonl"],
    load: () => import("./memory-import.js"),
  },
};
