import type { Command } from "./define.js";

/** Setting up a runtime, serving it, and looking after its vault. */
export const RUNTIME_COMMANDS: Record<string, Command> = {
  install: {
    summary: "Put the plugin or skill in place for hermes, openclaw, claude-code or codex.",
    positionals: "RUNTIME",
    flags: {
      to: { type: "string", value: "FOLDER", description: "The folder of plugins or skills, if not the usual one." },
    },
    examples: ["install hermes", "install claude-code --to .claude/skills"],
    load: () => import("./install.js"),
  },
  doctor: {
    summary: "Check the settings, the vault, the secret and the last backup. Exits 1 if something needs attention.",
    flags: { "max-age": { type: "string", value: "DAYS", description: "How old the last backup may be. Default: 7." } },
    examples: ["doctor"],
    load: () => import("./doctor.js"),
  },
  copy: {
    summary: "Copy labels with their history to another vault, or bring that copy up to date.",
    flags: {
      "to-vault": { type: "string", value: "WHERE", description: "The destination, written as for --vault." },
      label: { type: "string", multiple: true, value: "NAME", description: "Only these. Default: all, and the facts." },
      "dry-run": { type: "boolean", description: "Tell what would be copied and removed, and write nothing." },
    },
    examples: ["copy --to-vault s3://backups/agent-7", "copy --vault ./old-vault --to-vault colony"],
    load: () => import("./copy.js"),
  },
  mcp: {
    summary: "Serve the actions as MCP tools, over stdio.",
    flags: {
      all: { type: "boolean", description: "Show every action, rather than the eight that a model needs most." },
    },
    examples: ["mcp"],
    load: () => import("../mcp/serve.js"),
  },
  auto_backup: {
    summary: "For a hook: back up COLONY_MEMORY_DIR if it changed, and thin old history as the vault fills.",
    flags: {},
    examples: ["auto-backup --memory-dir ~/.codex/memories"],
    load: () => import("./auto-backup.js"),
  },
  auto_restore: {
    summary: "For a hook: fill COLONY_MEMORY_DIR if it has nothing to back up. If that fails, auto-backup waits.",
    flags: {
      "was-blank": { type: "boolean", description: "It was blank when the agent started. Still overwrites nothing." },
    },
    examples: ["auto-restore --memory-dir ~/.codex/memories"],
    load: () => import("./auto-restore.js"),
  },
};
