import { ColonyMemoryError, quote, type Warn } from "../errors.js";
import type { Documents } from "../format/documents.js";
import type { Vault } from "../vault/port.js";
import type { Keys } from "./keys.js";
import type { Retention } from "./retention.js";

export interface Info {
  snapshot_id: string;
  label: string;
  created_at: string;
  doc_names: string[];
  part_count: number;
  byte_size: number;
  plaintext_sha256: string;
  signed: boolean;
  issuer: string | null;
}

export interface Snapshot {
  info: Info;
  documents: Documents;
}

export interface BackupRequest {
  documents: Documents;
  retention?: Retention;
}

/** One label's history. Order is the order of commits; no clock decides which snapshot is the newest. */
export interface SnapshotStore {
  /** Newest first. */
  list(): Promise<Info[]>;
  latest(): Promise<Info | null>;
  /** The newest, without an id. Hashes are always checked; `verify` adds signatures and trust. */
  read(snapshotId: string | undefined, options: { verify: boolean }): Promise<Snapshot>;
  backup(request: BackupRequest): Promise<Info>;
  /** How many snapshots are gone. */
  prune(retention: Retention): Promise<number>;
  remove(snapshotId: string): Promise<void>;
}

/** What every store works with. */
export interface Repository {
  vault: Vault;
  keys: Keys;
  warn: Warn;
  now(): Date;
}

export function snapshotNotFound(vault: Vault, label: string, snapshotId?: string): ColonyMemoryError {
  const which = snapshotId === undefined ? "no snapshot" : `no snapshot ${quote(snapshotId)}`;
  const message = `Label ${quote(label)} has ${which} in ${vault.location}. list_snapshots shows what there is.`;
  return new ColonyMemoryError("SnapshotNotFound", message);
}
