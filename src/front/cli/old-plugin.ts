import { runCommandLine } from "./run.js";

const FILE_TYPES = [".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".xml", ".csv", ".cfg", ".ini", ".html"];

/** `colony-memory-hermes`: the same command line, with the habits of the Python plugin of that name. */
export function runOldCommandLine(words: string[]): Promise<number> {
  return runCommandLine(words, {
    name: "colony-memory-hermes",
    defaults: (command, { documents, from, to }) => ({
      extensions: from || (command === "backup" && !documents) ? FILE_TYPES : undefined,
      "skip-empty": true,
      overwrite: to !== undefined,
    }),
    abbreviated: ["from", "label", "prune-keep", "to", "snapshot-id", "no-verify", "list"],
    indentedJson: true,
  });
}
