import { spawnSync } from "node:child_process";
import { EXECUTABLE } from "./agent.js";

export const NO_INPUT = ["ignore", "pipe", "pipe"];

/** `script` gives a command a terminal. */
export function scriptArguments(words) {
  const command = [process.execPath, EXECUTABLE, ...words];
  return process.platform === "darwin"
    ? ["-q", "/dev/null", ...command]
    : ["-qec", `'${command.join("' '")}'`, "/dev/null"];
}

/** What a person sees, with stdout and stderr on a terminal. */
export function onTerminal(agent, words, env = {}) {
  const options = { env: { ...agent.env, TERM: "xterm-256color", ...env }, stdio: NO_INPUT };
  // Progress shows only when the machine is slow, and is erased.
  return String(spawnSync("script", scriptArguments(words), options).stdout)
    .replaceAll("\r\n", "\n")
    .split("\r\x1b[K")
    .at(-1);
}
