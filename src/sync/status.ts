import { bestEffort, type ErrorBody, type Warning } from "../errors.js";
import { type Fingerprint, isUnchanged } from "../files/fingerprint.js";
import { objectIn, writePrivateFile } from "../local/private-file.js";
import type { Position } from "../repository/store.js";
import { type SyncSource, sourceKey, statusPath } from "./source.js";

export interface Status {
  /** When the folder was last known to equal the vault. */
  equalAt?: string | undefined;
  /** The warnings are those of the last run that had work to do. */
  lastRun: { at: string; error?: ErrorBody | undefined; warnings: Warning[] };
  /** Deletions that wait for --accept-loss. */
  held: string[];
  /** What the user may not expect to be left out. */
  leftOut: string[];
  /** How many versions wait on this machine for the vault. */
  waiting: number;
  /** Of the folder, when nothing in it was unsaved. */
  fingerprint?: Fingerprint | undefined;
  /** Where the label stood then, if the two were equal. `terms` stands for the keys and patterns that were used. */
  agreed?: { vault: string; terms: string; position: Position } | undefined;
}

/** Undefined if the folder has never been synced. */
export function statusOf(dataDir: string, source: SyncSource): Status | undefined {
  return readStatus(dataDir, sourceKey(source));
}

/** False only if a sync would surely find nothing new in the folder. */
export function hasChanged(dataDir: string, source: SyncSource): boolean {
  const fingerprint = statusOf(dataDir, source)?.fingerprint;
  return !fingerprint || !isUnchanged(fingerprint);
}

export function readStatus(dataDir: string, key: string): Status | undefined {
  const status: Partial<Status> = objectIn(statusPath(dataDir, key));
  return status.lastRun ? (status as Status) : undefined;
}

/** An outdated or lost status costs the next sync some work, and nothing else. */
export function writeStatus(dataDir: string, key: string, status: Status): void {
  bestEffort(() => writePrivateFile(statusPath(dataDir, key), JSON.stringify(status)));
}
