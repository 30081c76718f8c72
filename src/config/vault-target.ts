import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expandPath } from "./paths.js";
import { invalidSetting, type Options } from "./variables.js";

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
}

export type VaultTarget =
  { kind: "colony"; base: URL; apiKey: string | undefined } | { kind: "folder"; path: string } | S3Target;

const COLONY_BASE = "https://thecolony.ai/api/v1";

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
  // A bare word is more likely a typo than a folder, and the agent would believe its backups safe.
  if (/^[a-z][a-z0-9+.-]+:/i.test(vault) || !/^[.~]|[/\\]/.test(vault)) {
    throw invalidSetting(
      "vault",
      "must be colony, local, s3://bucket/prefix, a file: URL or a folder path such as ./vault",
    );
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

function s3Target(vault: string, options: Options): S3Target {
  const [, bucket, path = ""] = /^s3:\/\/(\w[\w.-]+\w)(\/\P{Cc}*)?$/iu.exec(vault) ?? [];
  const folders = path.split("/").filter(Boolean);
  if (!bucket || !path.isWellFormed() || folders.some((folder) => folder === "." || folder === "..")) {
    throw invalidSetting(
      "vault",
      "must name S3 as s3://bucket or s3://bucket/prefix; the server goes in AWS_ENDPOINT_URL",
    );
  }
  const region = options.awsRegion || "us-east-1";
  if (!/^[\w-]+$/.test(region)) throw invalidSetting("awsRegion", "must be the name of a region, such as eu-west-1");
  for (const option of ["awsAccessKeyId", "awsSessionToken"] as const) {
    if (/[^!-~]/.test(options[option] ?? "")) throw invalidSetting(option, "must be ASCII without spaces");
  }
  return {
    kind: "s3",
    bucket,
    prefix: folders.map((folder) => `${folder}/`).join(""),
    region,
    endpoint: options.awsEndpointUrl ? s3Endpoint(options.awsEndpointUrl) : undefined,
    accessKeyId: options.awsAccessKeyId,
    secretAccessKey: options.awsSecretAccessKey,
    sessionToken: options.awsSessionToken || undefined,
  };
}

function s3Endpoint(given: string): URL {
  const url = URL.parse(given);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url;
  throw invalidSetting(
    "awsEndpointUrl",
    "(or AWS_ENDPOINT_URL) must be an http or https URL without credentials or a query",
  );
}

/** Where a vault is, in the words that would set it. Holds no secret. */
export function vaultName(vault: VaultTarget): string {
  if (vault.kind === "s3") return `s3://${vault.bucket}/${vault.prefix}`.slice(0, -1);
  return vault.kind === "folder" ? vault.path : vault.kind;
}
