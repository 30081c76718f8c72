import { join } from "node:path";
import { shortHash } from "../crypto/hash.js";
import { sizeOf } from "../limits.js";

export interface StoredFile {
  content: string;
  /** Opaque; null if the server gave none. */
  etag: string | null;
}

export interface ListedFile {
  name: string;
  /** UTF-8 bytes. */
  size: number;
  /** Milliseconds since 1970 on the vault's own clock; NaN if it does not say. */
  modifiedAt: number;
}

export interface Usage {
  quota_bytes: number | null;
  used_bytes: number;
  available_bytes: number | null;
  file_count: number;
}

export type Condition = { ifMatch: string } | { ifAbsent: true };

/** A flat store of small text files. Every method throws when it does not know: a fault is never absence. */
export interface Vault {
  /** Tells this vault from others in local state. Holds no secret. */
  readonly id: string;
  /** Where it is, for messages. */
  readonly location: string;
  /** It has a quota and counts requests, so it is small and writes are dear. */
  readonly metered: boolean;
  get(name: string): Promise<StoredFile | null>;
  /**
   * False if the condition did not hold. That may be this very write's doing, when its first reply was lost,
   * so the caller reads the file again to learn what happened.
   * A back end that learns the tag of what it stored may tell `onTag`, before it returns true, to spare that read.
   */
  put(name: string, content: string, condition?: Condition, onTag?: (etag: string) => void): Promise<boolean>;
  /** Succeeds if the file is gone, whoever removed it. */
  remove(name: string): Promise<void>;
  /** Complete, or it throws. */
  list(prefix: string): Promise<ListedFile[]>;
  usage(): Promise<Usage>;
  /** Drops open connections. */
  close?(): Promise<void>;
}

/** Where this machine keeps what it knows of a vault. */
export function notesFolder(dataDir: string, vaultId: string): string {
  return join(dataDir, "vaults", shortHash(vaultId));
}

/** The condition that a file is still as it was read. */
export function unchangedSince(file: StoredFile | null): Condition | undefined {
  if (!file) return { ifAbsent: true };
  return file.etag === null ? undefined : { ifMatch: file.etag };
}

/** Infinity without a quota. Colony reports a quota of zero until the first write, which does not mean full. */
export function freeBytesOf(usage: Usage | null): number {
  return usage?.quota_bytes ? (usage.available_bytes ?? Infinity) : Infinity;
}

export function unmeteredUsage(files: ListedFile[]): Usage {
  return { quota_bytes: null, used_bytes: sizeOf(files), available_bytes: null, file_count: files.length };
}

export async function removeInOrder(vault: Vault, files: readonly { name: string }[]): Promise<void> {
  for (const file of files) await vault.remove(file.name);
}
