import { listed, secret, seed, trustedKeys } from "./keys.js";
import { expandPath, stateFolders } from "./paths.js";
import { type ChainOptions, invalidSetting, type Options, VARIABLES } from "./variables.js";
import { type VaultTarget, vaultTarget } from "./vault-target.js";

export { readIdentity } from "./keys.js";
export { type S3Target, vaultName } from "./vault-target.js";
export { type ChainOptions, expandPath, invalidSetting, type Options, stateFolders, VARIABLES, type VaultTarget };

export interface NetworkSettings {
  timeoutSeconds: number;
  httpsProxy: string | undefined;
  noProxy: string | undefined;
}

export interface FactSettings {
  mode: "off" | "light" | "full";
  modelDir: string | undefined;
  maxValueBytes: number;
  maxPerHour: number;
}

export interface Settings {
  vault: VaultTarget;
  network: NetworkSettings;
  /** State that must be kept. */
  dataDir: string;
  /** State that may be deleted at any time. */
  cacheDir: string;
  label: string;
  format: 1 | 2 | undefined;
  memoryDir: string | undefined;
  facts: FactSettings;
  chain: ChainOptions;
  signingSeed: Buffer | undefined;
  secret: string | undefined;
  recipients: string[];
  trust: string[];
}

const DEFAULT_TIMEOUT_SECONDS = 25;
const MAX_TIMEOUT_SECONDS = 86_400;

/** An empty variable counts as unset. */
export function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** With a `prefix`, from the variables whose names start with it instead. */
export function optionsFromEnvironment(prefix = ""): Options {
  const given = Object.entries(VARIABLES).map(([option, { names }]) => [
    option,
    names.map((name) => variable(prefix + name)).find(Boolean),
  ]);
  return Object.fromEntries(given);
}

export function resolveSettings(options: Options): Settings {
  const folders = stateFolders(options);
  const { algodUrl, algodToken, indexerUrl, indexerToken, kmdUrl, kmdToken, chainIdentity } = options;
  return {
    ...folders,
    vault: vaultTarget(options, folders.dataDir),
    network: { timeoutSeconds: timeout(options.timeout), httpsProxy: options.httpsProxy, noProxy: options.noProxy },
    label: options.label ?? "default",
    signingSeed: options.signingSeed ? seed(options.signingSeed) : undefined,
    trust: trustedKeys(options.trust),
    secret: secret(options),
    recipients: listed(options.recipients),
    format: format(options.format),
    memoryDir: options.memoryDir ? expandPath(options.memoryDir) : undefined,
    chain: { algodUrl, algodToken, indexerUrl, indexerToken, kmdUrl, kmdToken, chainIdentity },
    facts: {
      mode: (["light", "full"] as const).find((mode) => mode === (options.mode || "light").toLowerCase()) ?? "off",
      modelDir: options.model ? expandPath(options.model) : undefined,
      maxValueBytes: wholeNumber("maxFactBytes", options.maxFactBytes ?? 65_536),
      maxPerHour: wholeNumber("maxFactsPerHour", options.maxFactsPerHour ?? 10_000),
    },
  };
}

function timeout(given: string | number | undefined): number {
  const seconds = Number(given ?? DEFAULT_TIMEOUT_SECONDS);
  if (seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS) return seconds;
  throw invalidSetting("timeout", `must be a number of seconds, above 0 and at most ${MAX_TIMEOUT_SECONDS}`);
}

function wholeNumber(option: keyof Options, given: string | number): number {
  if (Number.isSafeInteger(Number(given)) && Number(given) > 0) return Number(given);
  throw invalidSetting(option, "must be a whole number above 0");
}

function format(given: Options["format"]): Settings["format"] {
  const known = ([1, 2] as const).find((version) => version === Number(given));
  if (given !== undefined && !known) throw invalidSetting("format", "must be 1 or 2");
  return known;
}
