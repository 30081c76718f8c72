import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isPath, type Options } from "./options.js";
import { settingPath } from "./paths.js";
import { invalidSetting, type OptionName, VARIABLES } from "./variables.js";

export type S3Names = Record<
  "keyId" | "secretKey" | "token" | "region" | "endpoint",
  Extract<OptionName, `${"s3" | "aws"}${string}`>
>;

export const S3_OPTIONS: Record<"own" | "aws", S3Names> = {
  own: {
    keyId: "s3AccessKeyId",
    secretKey: "s3SecretAccessKey",
    token: "s3SessionToken",
    region: "s3Region",
    endpoint: "s3EndpointUrl",
  },
  aws: {
    keyId: "awsAccessKeyId",
    secretKey: "awsSecretAccessKey",
    token: "awsSessionToken",
    region: "awsRegion",
    endpoint: "awsEndpointUrl",
  },
};

export interface S3Target {
  kind: "s3";
  bucket: string;
  /** Empty, or ends in a slash. */
  prefix: string;
  region: string;
  /** Undefined for AWS itself. */
  endpoint: URL | undefined;
  accessKeyId: string | undefined;
  secretAccessKey: string | undefined;
  sessionToken: string | undefined;
  /** The options that gave these, for messages. */
  names: S3Names;
}

export type VaultTarget =
  { kind: "colony"; base: URL; apiKey: string | undefined } | { kind: "folder"; path: string } | S3Target;

export const COLONY_BASE = "https://thecolony.ai/api/v1";
const S3_ADDRESS = /^s3:\/\/(\w[\w.-]+\w)(\/\P{Cc}*)?$/iu;

export function vaultTarget(options: Options, dataDir: string): VaultTarget {
  const vault = options.vault || "colony";
  if (vault === "colony") return { kind: "colony", base: apiBase(options.apiBase), apiKey: options.apiKey };
  if (vault === "local") return { kind: "folder", path: join(dataDir, "vault") };
  if (/^s3:/i.test(vault)) return s3Target(vault, options);
  if (vault.startsWith("file:")) {
    try {
      return { kind: "folder", path: resolve(fileURLToPath(vault)) };
    } catch {
      throw invalidSetting("vault", "is not a valid file: URL; write file:///absolute/path");
    }
  }
  if (!isPath("vault", vault)) {
    throw invalidSetting(
      "vault",
      "must be colony, local, s3://bucket/prefix, a file: URL or a folder path such as ./vault",
    );
  }
  return { kind: "folder", path: settingPath("vault", vault) };
}

function apiBase(given: string | undefined): URL {
  const url = serverUrl(given || COLONY_BASE);
  if (!url)
    throw invalidSetting("apiBase", `must be an https URL without credentials or a query, such as ${COLONY_BASE}`);
  if (url.protocol === "https:" || isLoopback(url)) return url;
  throw invalidSetting("apiBase", "must use https; plain http would expose the key, so it works on loopback only");
}

/** Our own names outrank AWS's as a whole, since an agent may use those for another account. */
export function s3Family(options: Options): keyof typeof S3_OPTIONS {
  return Object.values(S3_OPTIONS.own).some((option) => options[option]) ? "own" : "aws";
}

export function bucketOf(vault: string | undefined): string | undefined {
  return S3_ADDRESS.exec(vault ?? "")?.[1];
}

function s3Target(vault: string, options: Options): S3Target {
  const names = S3_OPTIONS[s3Family(options)];
  const [, bucket, path = ""] = S3_ADDRESS.exec(vault) ?? [];
  const folders = path.split("/").filter(Boolean);
  if (!bucket || !path.isWellFormed() || folders.some((folder) => folder === "." || folder === "..")) {
    const server = VARIABLES[names.endpoint].names.join(" or ");
    throw invalidSetting("vault", `must name S3 as s3://bucket or s3://bucket/prefix; the server goes in ${server}`);
  }
  const region = options[names.region] || "us-east-1";
  if (!/^[\w-]+$/.test(region)) throw invalidSetting(names.region, "must be the name of a region, such as eu-west-1");
  for (const option of [names.keyId, names.token]) {
    if (/[^!-~]/.test(options[option] ?? "")) throw invalidSetting(option, "must be ASCII without spaces");
  }
  return {
    kind: "s3",
    bucket,
    prefix: folders.map((folder) => `${folder}/`).join(""),
    region,
    endpoint: s3Endpoint(names.endpoint, options[names.endpoint]),
    accessKeyId: options[names.keyId],
    secretAccessKey: options[names.secretKey],
    sessionToken: options[names.token] || undefined,
    names,
  };
}

function s3Endpoint(option: OptionName, given: string | undefined): URL | undefined {
  if (!given) return undefined;
  const url = serverUrl(given);
  if (url) return url;
  const alias = VARIABLES[option].names[1];
  throw invalidSetting(option, `(or ${alias}) must be an http or https URL without credentials or a query`);
}

/** Where a vault is, in the words that would set it. Holds no secret. */
export function vaultName(vault: VaultTarget): string {
  if (vault.kind === "s3") return `s3://${vault.bucket}/${vault.prefix}`.slice(0, -1);
  return vault.kind === "folder" ? vault.path : vault.kind;
}

/** Undefined unless it is an http or https URL without credentials or a query. */
export function serverUrl(given: string): URL | undefined {
  const url = URL.parse(given);
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search ? url : undefined;
}

export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
