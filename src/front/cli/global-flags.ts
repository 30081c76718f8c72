import { optionsUnder } from "../../config/layers.js";
import type { Options } from "../../config/options.js";
import { type OptionName, VARIABLES } from "../../config/variables.js";
import type { ContextOptions } from "../../operations/context.js";
import type { Flag, Flags } from "./flags.js";

/** Secrets have no flag: any user of the machine can read a process's command line. */
const SETTINGS: Record<string, [option: OptionName, value: string]> = {
  vault: ["vault", "WHERE"],
  home: ["home", "FOLDER"],
  config: ["configFile", "FILE"],
  label: ["label", "NAME"],
  format: ["format", "1|2"],
  "api-base": ["apiBase", "URL"],
  "memory-dir": ["memoryDir", "FOLDER"],
  "secret-file": ["secretFile", "FILE"],
  recipients: ["recipients", "KEYS"],
  trust: ["trust", "KEYS"],
  timeout: ["timeout", "SECONDS"],
  mode: ["mode", "MODE"],
  model: ["model", "FOLDER"],
};

export const GLOBAL_FLAGS: Record<string, Flag> = {
  json: { type: "boolean", description: "Print JSON, also on a terminal." },
  "accept-rollback": { type: "boolean", description: "Accept a vault that is older than what this machine has seen." },
  ...Object.fromEntries(
    Object.entries(SETTINGS).map(([flag, [option, value]]) => [
      flag,
      { type: "string", value, description: `In place of ${VARIABLES[option].names[0]}.` },
    ]),
  ),
  help: { type: "boolean", description: "Show help." },
  version: { type: "boolean", description: "Show the version." },
};

/** The variables and the saved settings, with those that flags give laid over them. */
export function optionsWith(flags: Flags): Options {
  const options: Options = {};
  for (const [flag, [option]] of Object.entries(SETTINGS)) {
    const value = flags[flag];
    if (typeof value === "string" && value.trim() !== "") options[option] = value.trim();
  }
  return optionsUnder(options);
}

/** So that a message about a setting names the flag that gave it, in place of its variable. */
export function settingNames(flags: Flags): ContextOptions["settingNames"] {
  const given = Object.entries(SETTINGS).filter(([flag]) => flags[flag]);
  return Object.fromEntries(given.map(([flag, [option]]) => [option, `--${flag}`]));
}
