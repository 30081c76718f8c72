import type { Source } from "./sources.js";

/** Settings as a caller gives them. Each has a variable of the same meaning in `VARIABLES`. */
export interface Options extends ChainOptions, S3Options {
  apiKey?: string;
  apiBase?: string;
  vault?: string;
  home?: string;
  configFile?: string;
  label?: string;
  machine?: string;
  runtime?: string;
  session?: string;
  brief?: string | boolean;
  heartbeat?: string;
  format?: string | number;
  memoryDir?: string;
  signingSeed?: string;
  secret?: string;
  secretFile?: string;
  recipients?: string | string[];
  trust?: string | string[];
  timeout?: string | number;
  mode?: string;
  model?: string;
  modelHub?: string;
  maxFactBytes?: string | number;
  maxFactsPerHour?: string | number;
  autoPruneKeep?: string | number;
  autoExtensions?: string;
  httpsProxy?: string;
  noProxy?: string;
  xdgDataHome?: string;
  xdgCacheHome?: string;
  xdgConfigHome?: string;
  localAppData?: string;
  appData?: string;
  /** Only the saved settings give these. */
  sources?: Source[];
}

export type OptionName = Exclude<keyof Options, "sources">;

export interface S3Options {
  s3AccessKeyId?: string;
  s3SecretAccessKey?: string;
  s3SessionToken?: string;
  s3Region?: string;
  s3EndpointUrl?: string;
  awsAccessKeyId?: string;
  awsSecretAccessKey?: string;
  awsSessionToken?: string;
  awsRegion?: string;
  awsEndpointUrl?: string;
}

/** The Algorand services behind the chain tiers. They are checked where they are used. */
export interface ChainOptions {
  algodUrl?: string;
  algodToken?: string;
  indexerUrl?: string;
  indexerToken?: string;
  kmdUrl?: string;
  kmdToken?: string;
  chainIdentity?: string;
}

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
