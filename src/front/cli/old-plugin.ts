import { runCommandLine } from "./run.js";

const FILE_TYPES = [".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".xml", ".csv", ".cfg", ".ini", ".html"];

/** `colony-memory-hermes`: the same command line, with the habits of the Python plugin of that name. */
export function runOldCommandLine(words: string[]): Promise<number> {
  return runCommandLine(words, {
    name: "colony-memory-hermes",
    defaults: { backup: { extensions: FILE_TYPES }, diff: { extensions: FILE_TYPES }, restore: { overwrite: true } },
    abbreviated: ["from", "label", "prune-keep", "to", "snapshot-id", "no-verify", "list"],
    indentedJson: true,
  });
}
