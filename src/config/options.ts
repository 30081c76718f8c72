// Settings as a caller gives them. Each has a variable of the same meaning.
import type { Source } from "./sources.js";
import { type OptionName, VARIABLES, type Variable } from "./variables.js";

/** Every option may be text. These may be numbers too, or lists. */
export const NUMBER_OPTIONS = ["format", "timeout", "maxFactBytes", "maxFactsPerHour", "autoPruneKeep"] as const;
export const LIST_OPTIONS = ["recipients", "trust"] as const;

type Others = Record<(typeof NUMBER_OPTIONS)[number], string | number> &
  Record<(typeof LIST_OPTIONS)[number], string | string[]> & {
    brief: string | boolean;
    /** Only the saved settings give these. */
    sources: Source[];
  };

export type Options = Partial<Record<Exclude<OptionName, keyof Others>, string> & Others>;

/** The Algorand services behind the chain tiers. They are checked where they are used. */
export type ChainOptions = Pick<Options, `${"algod" | "indexer" | "kmd"}${"Url" | "Token"}` | "chainIdentity">;

const PATH_OPTIONS: OptionName[] = [
  "home",
  "configFile",
  "memoryDir",
  "secretFile",
  "model",
  "chainIdentity",
  "xdgDataHome",
  "xdgCacheHome",
  "xdgConfigHome",
  "localAppData",
  "appData",
];

export function isPath(option: string, value: string): boolean {
  if (value === "") return false;
  return option === "vault" ? isFolderPath(unquoted(value)) : PATH_OPTIONS.some((name) => name === option);
}

/** A bare word is more likely a typo than a folder, and the agent would believe its backups safe. */
function isFolderPath(vault: string): boolean {
  return !/^[a-z][a-z0-9+.-]+:/i.test(vault) && /^[.~$%]|[/\\]/.test(vault);
}

/** Without the quotes that a shell would have taken off. A settings file passes through none. */
export function unquoted(text: string): string {
  return /^\s*(?:"([^"]*)"|'([^']*)'|“(.*)”|‘(.*)’)\s*$/s.exec(text)?.slice(1).join("").trim() ?? text;
}

/** Paths keep their quotes until they are expanded, as a real name may have them. */
export function withoutQuotes(options: Options): Options {
  const entries = Object.entries(options).map(([option, value]) => [
    option,
    typeof value === "string" && !isPath(option, value) ? unquoted(value.trim()) : value,
  ]);
  return Object.fromEntries(entries);
}

/** An empty variable counts as unset. */
export function variable(name: string): string | undefined {
  const value = process.env[name]?.trim();
  return value && unquoted(value) ? value : undefined;
}

/** With a `prefix`, from the variables whose names start with it instead. */
export function optionsFromVariables(prefix = ""): Options {
  const given = Object.entries<Variable>(VARIABLES).map(([option, { names, mayBeEmpty }]) => {
    const empty = mayBeEmpty && names.some((name) => prefix + name in process.env) ? "" : undefined;
    return [option, names.map((name) => variable(prefix + name)).find(Boolean) ?? empty];
  });
  return withoutQuotes(Object.fromEntries(given));
}
