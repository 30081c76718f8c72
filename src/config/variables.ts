import { ColonyMemoryError } from "../errors.js";

/** Settings as a caller gives them. Each has a variable of the same meaning in `VARIABLES`. */
export interface Options extends ChainOptions, S3Options {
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
  autoPruneKeep?: string | number;
  autoExtensions?: string;
  httpsProxy?: string;
  noProxy?: string;
  xdgDataHome?: string;
  xdgCacheHome?: string;
  localAppData?: string;
}

export interface S3Options {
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

/** The first variable that is set wins. */
export const VARIABLES: Record<keyof Options, { names: string[]; meaning: string }> = {
  apiKey: { names: ["COLONY_MEMORY_API_KEY", "COLONY_API_KEY"], meaning: "The Colony key." },
  apiBase: {
    names: ["COLONY_MEMORY_API_BASE", "COLONY_API_BASE"],
    meaning: "Colony's base URL. Plain `http` works on loopback only.",
  },
  vault: {
    names: ["COLONY_MEMORY_VAULT"],
    meaning:
      "`colony` (default), `local` (a folder under the home), a folder path, a `file:` URL or `s3://bucket/prefix`.",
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
  autoPruneKeep: {
    names: ["COLONY_MEMORY_AUTO_PRUNE_KEEP"],
    meaning:
      "Automatic backup keeps so many snapshots. Default: 14 in format 1; format 2 is thinned as the vault fills.",
  },
  autoExtensions: {
    names: ["COLONY_MEMORY_AUTO_EXTENSIONS"],
    meaning: "The file types that automatic backup takes, comma-separated, or `*` for all. Default: common text types.",
  },
  awsAccessKeyId: { names: ["AWS_ACCESS_KEY_ID"], meaning: "The access key of an S3 vault." },
  awsSecretAccessKey: { names: ["AWS_SECRET_ACCESS_KEY"], meaning: "Its secret." },
  awsSessionToken: { names: ["AWS_SESSION_TOKEN"], meaning: "Its session token, if the key is a temporary one." },
  awsRegion: { names: ["AWS_REGION", "AWS_DEFAULT_REGION"], meaning: "The bucket's region. Default: us-east-1." },
  awsEndpointUrl: {
    names: ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"],
    meaning: "The server, if it is not AWS: R2, MinIO or SeaweedFS.",
  },
  xdgDataHome: { names: ["XDG_DATA_HOME"], meaning: "Where the data folder goes without `COLONY_MEMORY_HOME`." },
  xdgCacheHome: { names: ["XDG_CACHE_HOME"], meaning: "The same for the cache folder." },
  localAppData: { names: ["LOCALAPPDATA"], meaning: "The same for both, on Windows." },
  httpsProxy: { names: ["https_proxy", "HTTPS_PROXY"], meaning: "A proxy for `https` requests." },
  noProxy: { names: ["no_proxy", "NO_PROXY"], meaning: "Hosts that are reached without the proxy." },
};

/** Never echoes the value: a secret pasted into the wrong variable must stay secret. */
export function invalidSetting(option: keyof Options, problem: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_CONFIG", `${VARIABLES[option].names[0]} ${problem}.`);
}
