// What is synced, and where this machine keeps what it knows of it.

import { join, resolve } from "node:path";
import { sha256Hex } from "../crypto/hash.js";
import { bestEffort } from "../errors.js";
import type { Layout } from "../files/layout.js";
import { realLocation } from "../files/paths.js";
import { withCourtesyLock } from "../local/courtesy-lock.js";

/** A sync over a slow line may take a while, and the next one should wait for it. */
const PATIENCE_MS = 60_000;

export interface SyncSource {
  /** As the vault stores it. */
  label: string;
  dir: string;
  exclude?: string[] | undefined;
  /** Default: the whole folder, under its own names. */
  layout?: Layout | undefined;
}

const keyOf = (...parts: string[]): string => sha256Hex(parts.join("\n")).slice(0, 24);

/** Stands for a folder and its label, by whichever path the folder is reached. */
export function sourceKey({ label, dir }: SyncSource): string {
  return keyOf(label, bestEffort(() => realLocation(resolve(dir))) ?? dir);
}

export function statusPath(dataDir: string, key: string): string {
  return join(dataDir, "sync", `${key}.json`);
}

/** It holds the state of each folder that syncs with this label, under the folder's key. */
export function statesFolder(dataDir: string, vaultId: string, label: string): string {
  return join(dataDir, "sync", keyOf(vaultId, label));
}

export function inTurn<T>(dataDir: string, key: string, work: () => Promise<T>): Promise<T> {
  return withCourtesyLock(join(dataDir, "sync", `${key}.lock`), work, PATIENCE_MS);
}
