import { ColonyMemoryError } from "../errors.js";
import type { Database } from "./database.js";

/** The tables that the index of passages has too. */
export const META = "TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID";
export const POSTINGS =
  "TABLE postings (term INTEGER NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (term, id)) WITHOUT ROWID";
export const SUMS = "TABLE sums (range INTEGER PRIMARY KEY, sum INTEGER NOT NULL)";
export const VECTORS = "TABLE vectors (id INTEGER PRIMARY KEY, sealed BLOB NOT NULL)";
/** So that counting them reads a few pages, and not all. */
export const VECTORS_BY_ID = "INDEX vectors_by_id ON vectors (id)";

/**
 * Step n takes a database from version n to n + 1. Add steps; never change one.
 * `slot` (scope and key), `name` (key), `scope`, `source` and `term` are keyed hashes. `sealed` holds the whole fact,
 * and the readable columns repeat only what a query filters on.
 */
const STEPS = [
  `CREATE ${META};
   CREATE TABLE facts (
     id INTEGER PRIMARY KEY, slot TEXT NOT NULL UNIQUE, name TEXT NOT NULL, scope TEXT NOT NULL, source TEXT,
     tier TEXT NOT NULL, kind TEXT NOT NULL, private INTEGER NOT NULL, stamp INTEGER NOT NULL,
     updated_at INTEGER NOT NULL, expires_at INTEGER, sealed BLOB NOT NULL);
   CREATE TABLE ledger (
     entry INTEGER PRIMARY KEY, slot TEXT NOT NULL, private INTEGER NOT NULL, stamp INTEGER NOT NULL,
     superseded_at INTEGER NOT NULL, sealed BLOB NOT NULL);
   CREATE TABLE tombstones (slot TEXT PRIMARY KEY, stamp INTEGER NOT NULL, sealed BLOB NOT NULL) WITHOUT ROWID;
   CREATE TABLE journal (at INTEGER NOT NULL, event TEXT NOT NULL);
   CREATE TABLE budget (minute INTEGER PRIMARY KEY, writes INTEGER NOT NULL);`,
];

/**
 * Made wherever they are missing. Release 0.2.0 passes over the new ones, and so can still use the database.
 * `claim` is a keyed hash of what a candidate says.
 */
const ADDITIONS = {
  facts_by_name: "INDEX facts_by_name ON facts (name)",
  facts_by_source: "INDEX facts_by_source ON facts (source) WHERE source IS NOT NULL",
  facts_by_time: "INDEX facts_by_time ON facts (updated_at)",
  facts_by_expiry: "INDEX facts_by_expiry ON facts (expires_at) WHERE expires_at IS NOT NULL",
  ledger_by_slot: "INDEX ledger_by_slot ON ledger (slot)",
  postings: POSTINGS,
  sums: SUMS,
  vectors: VECTORS,
  vectors_by_id: VECTORS_BY_ID,
  candidates: `TABLE candidates (
    slot TEXT PRIMARY KEY, claim TEXT NOT NULL, updated_at INTEGER NOT NULL, expires_at INTEGER NOT NULL,
    sealed BLOB NOT NULL)`,
  candidates_by_claim: "INDEX candidates_by_claim ON candidates (claim)",
  candidates_by_expiry: "INDEX candidates_by_expiry ON candidates (expires_at)",
  twins: "TABLE twins (slot TEXT PRIMARY KEY, stamp INTEGER NOT NULL, kept TEXT NOT NULL) WITHOUT ROWID",
  twins_by_kept: "INDEX twins_by_kept ON twins (kept)",
  facts_by_kind: "INDEX facts_by_kind ON facts (kind, scope, updated_at) WHERE kind != 'fact'",
};

/** In `meta`: the rules under which the index was made, and how many syncs have begun. */
export const TERMS = "terms";
export const SYNC_ROUND = "sync round";

/** Sealed rows of `meta`: how far the chain was read, and what it holds for one slot. */
export const CHAIN_HEAD = "chain head";
export const CHAIN_KEY = "chain key ";

const SCHEMA_VERSION = STEPS.length;

/** 0 for a new file. */
export function schemaVersion(database: Database): number {
  const version = database.value<number>("PRAGMA user_version") ?? 0;
  if (version <= SCHEMA_VERSION) return version;
  const problem = `${JSON.stringify(database.path)} was written by a newer colony-memory. Upgrade to open it.`;
  throw new ColonyMemoryError("UNSUPPORTED_FORMAT", problem);
}

export function upgradeSchema(database: Database): void {
  const hasLostIndex = schemaVersion(database) > 0 && missingAdditions(database).some(([name]) => name === "postings");
  // The pages of a discarded index are still in the file, where no forgetting would reach them.
  if (hasLostIndex) database.exec("VACUUM");
  database.writing(() => {
    for (const step of STEPS.slice(schemaVersion(database))) database.exec(step);
    for (const [name, definition] of missingAdditions(database)) {
      database.exec(`CREATE ${definition}`);
      if (name === "postings" || name === "sums") writeMeta(database, TERMS, "");
    }
    database.exec(`PRAGMA user_version = ${SCHEMA_VERSION}`);
  });
}

export function isSchemaCurrent(database: Database): boolean {
  return schemaVersion(database) === SCHEMA_VERSION && missingAdditions(database).length === 0;
}

function missingAdditions(database: Database): [name: string, definition: string][] {
  const present = database.value<string>("SELECT group_concat(name) FROM sqlite_schema")?.split(",") ?? [];
  return Object.entries(ADDITIONS).filter(([name]) => !present.includes(name));
}

export function readMeta(database: Database, name: string): string | undefined {
  return database.value<string>("SELECT value FROM meta WHERE name = ?", name);
}

export const syncRound = (database: Database): number => Number(readMeta(database, SYNC_ROUND) ?? 0);

/** Stored readable, so not for users' text. */
export function writeMeta(database: Database, name: string, value: string): void {
  database.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value);
}

/** Notes work that must be finished even if this process dies. */
export function notePending(database: Database, name: string): void {
  database.run("INSERT OR REPLACE INTO meta VALUES (?, hex(randomblob(8)))", name);
}

/** `note` is what `readMeta` gave before the work began. A later note stays, since the work may have missed it. */
export function clearPending(database: Database, name: string, note: string): void {
  database.run("DELETE FROM meta WHERE name = ? AND value = ?", name, note);
}
