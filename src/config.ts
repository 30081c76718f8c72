import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ColonyMemoryError, systemCode } from "./errors.js";

/** Settings as a caller gives them. Each has a variable of the same meaning in `VARIABLES`. */
export interface Options extends ChainOptions {
  apiKey?: string;
  apiBase?: string;
  vault?: string;
  home?: string;
  label?: string;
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
  maxFactBytes?: string | number;
  maxFactsPerHour?: string | number;
  httpsProxy?: string;
  noProxy?: string;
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

/** The first variable that is set wins. */
export const VARIABLES: Record<keyof Options, { names: string[]; meaning: string }> = {
  apiKey: { names: ["COLONY_MEMORY_API_KEY", "COLONY_API_KEY"], meaning: "The Colony key." },
  apiBase: {
    names: ["COLONY_MEMORY_API_BASE", "COLONY_API_BASE"],
    meaning: "Colony's base URL. Plain `http` works on loopback only.",
  },
  vault: {
    names: ["COLONY_MEMORY_VAULT"],
    meaning: "`colony` (default), `local` (a folder under the home), a folder path or a `file:` URL.",
  },
  home: {
    names: ["COLONY_MEMORY_HOME"],
    meaning: "One folder for all local state. Default: the platform's data and cache folders.",
  },
  label: { names: ["COLONY_MEMORY_LABEL"], meaning: "The default for `label`." },
  format: { names: ["COLONY_MEMORY_FORMAT"], meaning: "The default for `format`: 1 or 2." },
  memoryDir: {
    names: ["COLONY_MEMORY_DIR"],
    meaning: "The agent's memory folder. When set, `from` and `to` in a request must lie within it.",
  },
  secret: {
    names: ["COLONY_MEMORY_SECRET"],
    meaning: "An age identity from `colony-memory keygen`: encrypt and sign.",
  },
  secretFile: { names: ["COLONY_MEMORY_SECRET_FILE"], meaning: "A file that holds that identity." },
  recipients: {
    names: ["COLONY_MEMORY_RECIPIENTS"],
    meaning: "Further age recipients, comma-separated, such as the owner's recovery key.",
  },
  signingSeed: {
    names: ["COLONY_MEMORY_SIGNING_SEED"],
    meaning: "32 bytes, in hex or base64url. Snapshots are signed with it.",
  },
  trust: {
    names: ["COLONY_MEMORY_TRUST"],
    meaning: "did:keys, comma-separated. Only snapshots signed by them, or by our own key, restore.",
  },
  timeout: { names: ["COLONY_MEMORY_TIMEOUT"], meaning: "Seconds for a whole action's network work. Default: 25." },
  mode: {
    names: ["COLONY_MEMORY_MODE", "AGENT_FORGE_MEMORY_MODE"],
    meaning: "Facts: `off`, `light` (default) or `full`. Anything else means `off`.",
  },
  model: { names: ["COLONY_MEMORY_MODEL"], meaning: "A local folder that holds the embedding model." },
  maxFactBytes: { names: ["COLONY_MEMORY_MAX_FACT_BYTES"], meaning: "The largest value of a fact. Default: 65536." },
  maxFactsPerHour: {
    names: ["COLONY_MEMORY_MAX_FACTS_PER_HOUR"],
    meaning: "Facts written in an hour. Default: 10000.",
  },
  algodUrl: { names: ["ALGOD_URL"], meaning: "The Algorand node, for the chain tiers." },
  algodToken: { names: ["ALGOD_TOKEN"], meaning: "Its token. Default: LocalNet's." },
  indexerUrl: { names: ["INDEXER_URL"], meaning: "The Algorand indexer." },
  indexerToken: { names: ["INDEXER_TOKEN"], meaning: "Its token. Default: LocalNet's." },
  kmdUrl: { names: ["KMD_URL"], meaning: "The key daemon that funds a wallet on a local network." },
  kmdToken: { names: ["KMD_TOKEN"], meaning: "Its token. Default: LocalNet's." },
  chainIdentity: {
    names: ["COLONY_MEMORY_CHAIN_IDENTITY"],
    meaning: "The wallet's identity file, in fledge's form. Default: one in the data folder.",
  },
  httpsProxy: { names: ["https_proxy", "HTTPS_PROXY"], meaning: "A proxy for `https` requests." },
  noProxy: { names: ["no_proxy", "NO_PROXY"], meaning: "Hosts that are reached without the proxy." },
};

export type VaultTarget = { kind: "colony"; base: URL; apiKey: string | undefined } | { kind: "folder"; path: string };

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

const COLONY_BASE = "https://thecolony.ai/api/v1";
const DEFAULT_TIMEOUT_SECONDS = 25;
const MAX_TIMEOUT_SECONDS = 86_400;

export function optionsFromEnvironment(): Options {
  const given = Object.entries(VARIABLES).map(([option, { names }]) => [
    option,
    names.map((name) => process.env[name]?.trim()).find(Boolean),
  ]);
  return Object.fromEntries(given);
}

export function resolveSettings(options: Options): Settings {
  const folders = stateFolders(options.home);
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

/** An absolute path, with `~` meaning what it means in a shell. */
export function expandPath(path: string): string {
  return resolve(/^~(?=$|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path);
}

/** Never echoes the value: a secret pasted into the wrong variable must stay secret. */
export function invalidSetting(option: keyof Options, problem: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_CONFIG", `${VARIABLES[option].names[0]} ${problem}.`);
}

function stateFolders(home: string | undefined): { dataDir: string; cacheDir: string } {
  if (home) return { dataDir: expandPath(home), cacheDir: join(expandPath(home), "cache") };
  const under = (variable: string, ...fallback: string[]): string =>
    join(process.env[variable] || join(homedir(), ...fallback), "colony-memory");
  if (process.platform === "win32") {
    const dataDir = under("LOCALAPPDATA", "AppData", "Local");
    return { dataDir, cacheDir: join(dataDir, "cache") };
  }
  const mac = process.platform === "darwin";
  return {
    dataDir: under("XDG_DATA_HOME", mac ? "Library/Application Support" : ".local/share"),
    cacheDir: under("XDG_CACHE_HOME", mac ? "Library/Caches" : ".cache"),
  };
}

function vaultTarget(options: Options, dataDir: string): VaultTarget {
  const vault = options.vault || "colony";
  if (vault === "colony") return { kind: "colony", base: apiBase(options.apiBase), apiKey: options.apiKey };
  if (vault === "local") return { kind: "folder", path: join(dataDir, "vault") };
  if (vault.startsWith("file:")) {
    try {
      return { kind: "folder", path: resolve(fileURLToPath(vault)) };
    } catch {
      throw invalidSetting("vault", "is not a valid file: URL; write file:///absolute/path");
    }
  }
  // A bare word is more likely a typo than a folder, and the agent would believe its backups safe.
  if (/^[a-z][a-z0-9+.-]+:/i.test(vault) || !/^[.~]|[/\\]/.test(vault)) {
    throw invalidSetting("vault", "must be colony, local, a file: URL or a folder path such as ./vault");
  }
  return { kind: "folder", path: expandPath(vault) };
}

function apiBase(given: string | undefined): URL {
  const url = URL.parse(given || COLONY_BASE);
  if (!url || url.username || url.password || url.search) {
    throw invalidSetting("apiBase", `must be a URL without credentials or a query, such as ${COLONY_BASE}`);
  }
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (url.protocol !== "https:" && !(url.protocol === "http:" && loopback)) {
    throw invalidSetting("apiBase", "must use https; plain http would expose the key, so it works on loopback only");
  }
  return url;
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

function secret({ secret: text, secretFile }: Options): string | undefined {
  const direct = text ? identityIn(text, VARIABLES.secret.names.join()) : undefined;
  const filed = secretFile ? readIdentity(secretFile, VARIABLES.secretFile.names.join()) : undefined;
  if (direct && filed && direct !== filed) throw invalidSetting("secret", "and its _FILE differ; set only one");
  return direct ?? filed;
}

/** The age identity in a key file. `source` names the setting; the path is left out, as it may be a pasted secret. */
export function readIdentity(path: string, source: string): string {
  let text: string;
  try {
    // An identity is ASCII, so dropping zero bytes reads PowerShell's UTF-16 too.
    text = readFileSync(expandPath(path), "latin1").replaceAll("\0", "");
  } catch (error) {
    throw new ColonyMemoryError("INVALID_CONFIG", `${source} names a file that cannot be read (${systemCode(error)}).`);
  }
  return identityIn(text, source);
}

function identityIn(text: string, source: string): string {
  const [identity, another] = new Set(text.replace(/#.*/g, "").match(/AGE-SECRET-KEY-[A-Z0-9-]+/g));
  if (identity && !another) return identity;
  const problem = `${source} must hold one age identity, as \`colony-memory keygen\` prints it.`;
  throw new ColonyMemoryError("INVALID_CONFIG", problem);
}

function seed(given: string): Buffer {
  if (/^[0-9a-f]{64}$/i.test(given)) return Buffer.from(given, "hex");
  if (/^[\w+/-]{43}=?$/.test(given)) return Buffer.from(given, "base64url");
  throw invalidSetting("signingSeed", "must be 32 bytes: 64 hex digits, or 43 characters of base64url");
}

function trustedKeys(given: Options["trust"]): string[] {
  const keys = listed(given);
  // A list of only commas must not switch enforcement off.
  const blank = typeof given === "string" && given !== "" && keys.length === 0;
  if (!blank && keys.every((key) => /^did:key:z6Mk[1-9A-HJ-NP-Za-km-z]{44}$/.test(key))) return keys;
  throw invalidSetting("trust", "must list ed25519 keys (did:key:z6Mk…), separated by commas");
}

function listed(given: string | string[] | undefined): string[] {
  return (typeof given === "string" ? given.split(/[\s,]+/) : (given ?? [])).filter(Boolean);
}
