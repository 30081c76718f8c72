import { hostname } from "node:os";
import { dirname } from "node:path";
import { bestEffort } from "../errors.js";
import type { Origin } from "../format/origin.js";
import { listed, secret, seed, trustedKeys } from "./keys.js";
import { type ChainOptions, type Options, withoutQuotes } from "./options.js";
import { configPath, settingPath, stateFolders } from "./paths.js";
import { impliedSource, type Source } from "./sources.js";
import { invalidSetting, type OptionName } from "./variables.js";
import { type VaultTarget, vaultTarget } from "./vault-target.js";

export interface NetworkSettings {
  timeoutSeconds: number;
  httpsProxy: string | undefined;
  noProxy: string | undefined;
}

export interface FactSettings {
  mode: "off" | "light" | "full";
  /** If it is not, `mode` is `light`, and consent to the model makes that `full`. */
  modeIsSet: boolean;
  modelDir: string | undefined;
  modelHub: string;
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
  /** The one that is set, else that of the only source or of the source that we are in, else "default". */
  label: string;
  sources: Source[];
  origin: Origin;
  brief: boolean;
  heartbeat: URL | undefined;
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
const MAX_ORIGIN_CHARACTERS = 200;

export function resolveSettings(given: Options): Settings {
  const options = withoutQuotes(given);
  const { sources = [] } = options;
  const memoryDir = options.memoryDir ? settingPath("memoryDir", options.memoryDir) : undefined;
  const folders = stateFolders(options);
  const { algodUrl, algodToken, indexerUrl, indexerToken, kmdUrl, kmdToken } = options;
  const chainIdentity = options.chainIdentity && settingPath("chainIdentity", options.chainIdentity);
  return {
    ...folders,
    vault: vaultTarget(options, folders.dataDir),
    network: { timeoutSeconds: timeout(options.timeout), httpsProxy: options.httpsProxy, noProxy: options.noProxy },
    label: options.label ?? impliedSource(sources, memoryDir)?.label ?? "default",
    sources,
    origin: origin(options),
    brief: brief(options.brief),
    heartbeat: options.heartbeat ? heartbeat(options.heartbeat) : undefined,
    signingSeed: options.signingSeed ? seed(options.signingSeed) : undefined,
    trust: trustedKeys(options.trust),
    secret: secret(options),
    recipients: listed(options.recipients),
    format: format(options.format),
    memoryDir,
    chain: { algodUrl, algodToken, indexerUrl, indexerToken, kmdUrl, kmdToken, chainIdentity },
    facts: {
      mode: (["light", "full"] as const).find((mode) => mode === (options.mode || "light").toLowerCase()) ?? "off",
      modeIsSet: Boolean(options.mode),
      modelHub: (options.modelHub || "https://huggingface.co").replace(/\/+$/, ""),
      modelDir: options.model ? settingPath("model", options.model) : undefined,
      maxValueBytes: wholeNumber("maxFactBytes", options.maxFactBytes ?? 65_536),
      maxPerHour: wholeNumber("maxFactsPerHour", options.maxFactsPerHour ?? 10_000),
    },
  };
}

function origin({ machine, runtime, session }: Options): Origin {
  const parts = Object.entries({ machine: machine || hostname(), runtime, session });
  return Object.fromEntries(
    parts.flatMap(([part, name]) => (name ? [[part, name.slice(0, MAX_ORIGIN_CHARACTERS).toWellFormed()]] : [])),
  );
}

function brief(given: Options["brief"]): boolean {
  if (!given || /^(0|false|no|off)$/i.test(String(given))) return false;
  if (/^(1|true|yes|on)$/i.test(String(given))) return true;
  throw invalidSetting("brief", "must be 1 or 0");
}

function heartbeat(given: string): URL {
  const url = URL.parse(given);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw invalidSetting("heartbeat", "must be an http or https URL");
}

function timeout(given: string | number | undefined): number {
  const seconds = Number(given ?? DEFAULT_TIMEOUT_SECONDS);
  if (seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS) return seconds;
  throw invalidSetting("timeout", `must be a number of seconds, above 0 and at most ${MAX_TIMEOUT_SECONDS}`);
}

function wholeNumber(option: OptionName, given: string | number): number {
  if (Number.isSafeInteger(Number(given)) && Number(given) > 0) return Number(given);
  throw invalidSetting(option, "must be a whole number above 0");
}

function format(given: Options["format"]): Settings["format"] {
  const known = ([1, 2] as const).find((version) => version === Number(given));
  if (given !== undefined && !known) throw invalidSetting("format", "must be 1 or 2");
  return known;
}

/** Where our vault, state, settings and keys are, which no backup may take. One wrong setting hides no other. */
export function ownPathsOf(options: Options): string[] {
  const { dataDir, cacheDir } = stateFolders(options);
  const vault = bestEffort(() => vaultTarget(options, dataDir));
  const keys = (["secretFile", "chainIdentity"] as const).map((name) => {
    const given = options[name];
    return given && bestEffort(() => settingPath(name, given));
  });
  const paths = [
    dataDir,
    cacheDir,
    bestEffort(() => (options.configFile ? configPath(options) : dirname(configPath(options)))),
    vault?.kind === "folder" && vault.path,
    ...keys,
  ];
  return paths.flatMap((path) => path || []);
}
