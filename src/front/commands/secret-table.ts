import type { Command } from "./define.js";

/** Commands, never actions, so that a model cannot pull a secret into its context or swap one. */
export const SECRET_COMMANDS: Record<string, Command> = {
  keygen: {
    summary: "Make a new secret, for COLONY_MEMORY_SECRET.",
    flags: { out: { type: "string", description: "Write it to this new 0600 file instead of stdout." } },
    examples: ["keygen --out ~/.colony-memory.key"],
    load: () => import("./secret-keygen.js"),
  },
  rekey: {
    summary: "Change the secret or the recipients of every encrypted label, keeping all history.",
    flags: {
      "new-secret-file": { type: "string", description: "A file from keygen, to replace the secret that is set." },
      recipient: { type: "string", multiple: true, description: "An age recipient to add." },
      "drop-recipient": { type: "string", multiple: true, description: "An age recipient to remove." },
    },
    examples: ["rekey --new-secret-file new.key"],
    load: () => import("./secret-rekey.js"),
  },
};
