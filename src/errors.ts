import { placesOf } from "./stack.js";
import type { WarningCode } from "./warnings.js";

/** Every code of our own, with what it means. A refusal by Colony keeps the API's code instead. */
export const ERROR_CODES = {
  EMPTY_INPUT: "Nothing arrived on stdin.",
  INVALID_JSON: "The input is not JSON, or not in UTF-8 or UTF-16.",
  INVALID_REQUEST: "The input is not an object, or has no `action`.",
  UNKNOWN_ACTION: "There is no such action.",
  INVALID_ARGS: "An argument is unknown, missing or of the wrong kind.",
  INVALID_CONFIG: "A setting is wrong.",
  INPUT_TOO_LARGE: "The input, or stored data, is past a stated limit.",
  FILE_ERROR: "A local file cannot be read or written.",
  MISSING_API_KEY: "The vault is Colony and no key is set.",
  QuotaExceeded: "The vault is full.",
  SnapshotNotFound: "The vault answered, and holds no such snapshot.",
  VAULT_UNAVAILABLE: "A network fault, a timeout or a server error outlasted the retries.",
  RATE_LIMITED: "Too many requests or writes; see `retry_after`.",
  CONFLICT: "Another writer got there first, or a restore would overwrite different files.",
  INTEGRITY_FAILED: "Stored data is damaged.",
  SIGNATURE_INVALID: "A signature does not match what it signs.",
  UNTRUSTED_SIGNER: "Stored data is unsigned, or signed by a key that is not trusted.",
  ROLLBACK_DETECTED: "The vault is older than what this machine has seen.",
  MISSING_SECRET: "The data is encrypted, or must be, and no secret is set.",
  DECRYPTION_FAILED: "The data is encrypted for another secret.",
  UNSUPPORTED_FORMAT: "The data was written by a newer version.",
  MEMORY_NOT_FOUND: "There is no fact with that key.",
  MEMORY_DISABLED: "Facts are switched off.",
  BUDGET_EXCEEDED: "A fact is too large, or too many were written this hour.",
  IMMUTABLE: "A permanent fact cannot be erased.",
  CHAIN_UNAVAILABLE: "The Algorand node or indexer cannot be reached.",
  INTERNAL_ERROR: "A bug in colony-memory.",
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

/** A code that a remote service chose. The brand keeps our own codes checked for typos. */
export type RemoteCode = string & { readonly remote: true };

export interface ErrorBody {
  code: string;
  message: string;
  retryable: boolean;
  retry_after?: number;
}

export interface Warning {
  code: string;
  message: string;
}

/** What every face is given to pass on. */
export type Answer<Result = unknown> =
  { status: "ok"; result: Result; warnings?: Warning[] } | { status: "error"; error: ErrorBody; warnings?: Warning[] };

export type Warn = (code: WarningCode | ErrorCode | RemoteCode, message: string) => void;

/** A message names the cause and the next step, and never holds a secret or a document's text. */
export class ColonyMemoryError extends Error {
  override readonly name = "ColonyMemoryError";
  readonly code: ErrorCode | RemoteCode;
  readonly retryable: boolean;
  /** Seconds, when known. */
  readonly retryAfter: number | undefined;

  constructor(code: ErrorCode | RemoteCode, message: string, retry: { retryable?: boolean; retryAfter?: number } = {}) {
    super(message);
    this.code = code;
    this.retryable = retry.retryable ?? (code === "VAULT_UNAVAILABLE" || code === "CHAIN_UNAVAILABLE");
    this.retryAfter = retry.retryAfter;
  }

  /** The same failure, told with more context. */
  retold(message: string): ColonyMemoryError {
    return new ColonyMemoryError(this.code, message, this);
  }

  toJSON(): ErrorBody {
    const { code, message, retryable, retryAfter } = this;
    return { code, message, retryable, ...(retryAfter === undefined ? {} : { retry_after: retryAfter }) };
  }
}

export function invalidArguments(message: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_ARGS", message);
}

/** Somebody else is in the way, for now. */
export function contended(problem: string): ColonyMemoryError {
  return new ColonyMemoryError("CONFLICT", `${problem} Try again.`, { retryable: true });
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is ColonyMemoryError {
  return error instanceof ColonyMemoryError && codes.some((code) => code === error.code);
}

/** The stored data itself is at fault, as opposed to the way to it. */
export function isBadData(error: unknown): error is ColonyMemoryError {
  return hasCode(
    error,
    "INTEGRITY_FAILED",
    "SIGNATURE_INVALID",
    "UNTRUSTED_SIGNER",
    "UNSUPPORTED_FORMAT",
    "INPUT_TOO_LARGE",
  );
}

/** For `catch`: any other failure is thrown again. */
export function ignoreBadData(error: unknown): undefined {
  if (!isBadData(error)) throw error;
}

/** `ENOENT` and its kin. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** It says nothing of the data, and must never be taken for damage. */
export function isOutOfMemory(error: unknown): boolean {
  const isRefusedBuffer = error instanceof RangeError && error.message.includes("allocation failed");
  return isRefusedBuffer || ["ERR_MEMORY_ALLOCATION_FAILED", "Z_MEM_ERROR"].includes(systemCode(error) ?? "");
}

export function fileError(doing: string, path: string, error: unknown): ColonyMemoryError {
  if (error instanceof ColonyMemoryError) return error;
  const cause = systemCode(error) ?? "unknown cause";
  const advice = cause === "ENOSPC" ? "Free some disk space." : "Check the path and its permissions.";
  return new ColonyMemoryError("FILE_ERROR", `Cannot ${doing} ${JSON.stringify(path)} (${cause}). ${advice}`);
}

/** Does `work`, and tells its failure as a `fileError`. */
export function onFile<T>(doing: string, path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw fileError(doing, path, error);
  }
}

/** Like `onFile`, but undefined if nothing is at that path. */
export function ifPresent<T>(doing: string, path: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw fileError(doing, path, error);
  }
}

/** Undefined if `work` throws, for whatever reason. */
export function bestEffort<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** A foreign error's message may quote the data it choked on, so only its kind and place are passed on. */
export function asColonyMemoryError(error: unknown): ColonyMemoryError {
  if (error instanceof ColonyMemoryError) return error;
  if (isOutOfMemory(error)) {
    return new ColonyMemoryError("INTERNAL_ERROR", "The process ran out of memory. Allow it more, and try again.");
  }
  const kind = systemCode(error) ?? (error instanceof Error ? error.name : typeof error);
  const places = error instanceof Error ? placesOf(error).join(", from ") : "";
  return new ColonyMemoryError("INTERNAL_ERROR", `Unexpected ${kind}${places && ` at ${places}`}. Please report it.`);
}

/** A user's or a server's words, made short and inert for a message. */
export function quote(text: string): string {
  const short = text.length > 120 ? `${text.slice(0, 120).toWellFormed()}…` : text;
  return JSON.stringify(short).replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, escapedUnit);
}

export const escapedUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

const MAX_QUOTED = 20;

/** Names for a message: the first few, and how many more there are. */
export function quoteSome(names: string[]): string {
  const more = names.length > MAX_QUOTED ? ` and ${names.length - MAX_QUOTED} more` : "";
  return names.slice(0, MAX_QUOTED).map(quote).join(", ") + more;
}

export function failure(error: unknown): Answer<never> {
  return { status: "error", error: asColonyMemoryError(error).toJSON() };
}
