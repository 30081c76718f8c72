import { ColonyMemoryError, contended, invalidArguments, isBadData, quote, type Warn } from "../errors.js";
import type { Content } from "../format/attributes.js";
import type { Changes, Documents } from "../format/documents.js";
import type { Origin } from "../format/origin.js";
import type { Purge } from "../format/v2/root.js";
import type { LineCounts } from "../text/patch.js";
import type { Vault } from "../vault/port.js";
import type { Keys } from "./keys.js";
import type { Retention } from "./retention.js";
import type { Difference } from "./walk.js";

/** Of packs or parts. A free Colony vault holds about as many. */
export const FILES_AT_ONCE = 16;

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
  format: 1 | 2;
  encrypted: boolean;
  message: string | null;
  pinned: boolean;
  pin_reason?: string | undefined;
  origin?: Origin | undefined;
  /** One machine's own version, which was never the shared state. The next snapshot without this mark merges it. */
  side?: true;
}

/** `attributes` is absent where none were recorded. */
export interface Snapshot extends Content {
  info: Info;
}

/** One snapshot in a `walk`, and how it differs from the one before. */
export interface Visit extends Difference {
  info: Omit<Info, "doc_names">;
  /** One map for the whole walk, which moves on with the next visit. */
  documents: Documents;
  /** The snapshot that came just before it is gone, or cannot be read. */
  afterGap: boolean;
}

/** One state of a label's root. Plain data, which a caller may store. */
export interface Position {
  epoch: string;
  generation: number;
  commit: string;
  /** The id of the newest snapshot. */
  newest: string;
  /** The id of the last purge, if there was one. */
  purge?: string | undefined;
  /** Of the root's file. */
  sha256: string;
}

/** Where a label stands, for those who keep a folder in step with it. */
export interface Head {
  snapshot: Snapshot | null;
  /** Null while the label has no root. */
  position: Position | null;
  /** By writer: the token of its last commit that had a `mark`. */
  marks: ReadonlyMap<string, string>;
  /** Oldest first. */
  purges: Purge[];
}

export interface Listed extends Info {
  /** Since the listed snapshot before it. Null where only the documents could tell, and `exact` was not asked. */
  changes: Changes | null;
  /** If they were asked for, and both snapshots can be read. */
  lines?: LineCounts;
}

export interface ListOptions {
  limit?: number | undefined;
  exact?: boolean | undefined;
  /** The snapshots to give `lines`. `count` gets at least the documents that differ from the snapshot before. */
  lines?: { ids: ReadonlySet<string>; count(before: Documents, after: Documents): LineCounts };
}

export interface ReadOptions {
  /** Hashes are always checked; this adds signatures and trust. */
  verify: boolean;
  /** Read the vault itself, whatever the cache holds. */
  uncached?: boolean;
}

/** What becomes one snapshot. Its documents are already checked with `checkDocuments`. */
export interface Version extends Content {
  message?: string | undefined;
  origin?: Origin | undefined;
}

export interface EarlierVersion extends Version {
  /** Default: now. */
  createdAt?: Date | undefined;
  /** Pins it as the wipe guard does, for this reason. */
  pin?: string | undefined;
  /** See `Info`. */
  side?: boolean | undefined;
}

export interface BackupRequest extends Version {
  /** Stored in order before this version, in the same commit. Needs format 2. */
  earlier?: EarlierVersion[] | undefined;
  /** Kept in the root by the same commit, so that a writer that was killed can tell whether it landed. Needs format 2. */
  mark?: [writer: string, token: string] | undefined;
  /** Pins the snapshot that is the newest until now as the wipe guard does, for this reason. */
  pinNewest?: string | undefined;
  /** That pin is the user's, which nothing releases. */
  keepPin?: boolean | undefined;
  /** Names that could not be read. They stay as the newest snapshot has them, rather than count as deleted. */
  unread?: ((name: string) => boolean) | undefined;
  /** By name: what stands for the version of each file. While that stays, the next backup need not read it. */
  stamps?: ReadonlyMap<string, string> | undefined;
  /** Lay `documents` over the newest snapshot, and take `removals` out of it. */
  merge?: boolean;
  removals?: string[];
  /** The id of the newest snapshot, or null for none. Otherwise `CONFLICT`. */
  expectLatest?: string | null;
  /** The same, and no purge or repair may have come since, which keep the ids. Null for an empty label. */
  expectAt?: Position | null | undefined;
  /** Afterwards keep so many, and the pinned ones. */
  keep?: number;
  /** Without `keep`: thin the history as the vault fills. */
  retention?: "automatic" | undefined;
  format?: 1 | 2;
  skipUnchanged?: boolean;
  dryRun?: boolean;
  /** Default: true. */
  wipeGuard?: boolean;
}

export interface BackupResult extends Info {
  /** Nothing was stored, and this describes the newest snapshot. */
  unchanged: boolean;
  changes: Changes;
  /** One for each of the request's `earlier`. */
  earlier_ids?: string[];
  /** Where the commit left the label, if the request had a `mark`. */
  position?: Position;
}

export interface VerifyReport {
  /** How many restore. */
  snapshots: number;
  problems: string[];
  /** What a repair did, and what it could not save. */
  repaired: string[];
  lost: string[];
}

export function joinedReports(reports: Partial<VerifyReport>[]): VerifyReport {
  return {
    snapshots: reports.reduce((total, { snapshots = 0 }) => total + snapshots, 0),
    problems: reports.flatMap(({ problems = [] }) => problems),
    repaired: reports.flatMap(({ repaired = [] }) => repaired),
    lost: reports.flatMap(({ lost = [] }) => lost),
  };
}

export interface LabelSummary {
  label: string;
  format: 1 | 2;
  encrypted: boolean;
  snapshots: number;
  bytes: number;
  last_backup_at: string | null;
}

/**
 * One label's history. Order is the order of commits; no clock decides which snapshot is the newest.
 * Reads see the label as it was at the first of them, until the next write.
 */
export interface SnapshotStore {
  readonly label: string;
  /** Newest first. */
  list(options?: ListOptions): Promise<Listed[]>;
  latest(): Promise<Info | null>;
  /** The newest, without an id. */
  read(snapshotId: string | undefined, options: ReadOptions): Promise<Snapshot>;
  /** Every snapshot that restores, oldest first, with a warning for the others. */
  walk(): AsyncIterable<Visit>;
  summary(): Promise<LabelSummary>;
  backup(request: BackupRequest): Promise<BackupResult>;
  /** How many snapshots are gone, or would be. */
  prune(retention: Retention, options?: { dryRun?: boolean }): Promise<number>;
  remove(snapshotId: string): Promise<void>;
  pin(snapshotId: string | undefined, pinned: boolean, reason?: string): Promise<Info>;
  verify(options: { repair: boolean }): Promise<VerifyReport>;
}

export interface Migration {
  migrated: number;
  /** Snapshots still to import, or old files still to erase. */
  remaining: number;
}

/** What every store works with. */
export interface Repository {
  vault: Vault;
  keys: Keys;
  dataDir: string;
  cacheDir: string;
  acceptRollback: boolean;
  warn: Warn;
  progress(step: string): void;
  now(): Date;
}

/** For work over many snapshots, which one bad snapshot must not stop. Any other failure does. */
export function passOver(error: unknown, warn: Warn): null {
  if (!isBadData(error)) throw error;
  warn("DAMAGED_SNAPSHOT", `Left out: ${error.message}`);
  return null;
}

export function tooManyWriters(label: string): ColonyMemoryError {
  return contended(`Other writers keep changing ${quote(label)}.`);
}

export function snapshotNotFound(vault: Vault, label: string, snapshotId?: string): ColonyMemoryError {
  const which = snapshotId === undefined ? "no snapshot" : `no snapshot ${quote(snapshotId)}`;
  const message = `Label ${quote(label)} has ${which} in ${vault.location}. list_snapshots shows what there is.`;
  return new ColonyMemoryError("SnapshotNotFound", message);
}

/** Format 2 would lose snapshots on this vault. */
export class ConditionsIgnored extends ColonyMemoryError {
  constructor() {
    const problem = "This vault ignores conditional writes, which format 2 and encryption need.";
    super("VAULT_UNAVAILABLE", `${problem} Use another vault, or a server that honours If-Match.`, {
      retryable: false,
    });
  }
}

export function needsEncrypting(label: string): ColonyMemoryError {
  return new ColonyMemoryError(
    "INVALID_CONFIG",
    `A secret is set, but ${quote(label)} is not encrypted, so nothing was written. Run migrate, which encrypts its ` +
      "history; if that is unsigned, run `colony-memory migrate --adopt` on the command line.",
  );
}

export function needsFormat2(label: string): ColonyMemoryError {
  return invalidArguments(`${quote(label)} is in format 1, which cannot do this. Run migrate.`);
}
