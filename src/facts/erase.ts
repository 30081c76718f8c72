import { ColonyMemoryError } from "../errors.js";
import type { Address } from "./fact.js";
import { clearPending, notePending, readMeta } from "./schema.js";
import { addressId } from "./sealer.js";
import type { FactStore, Row } from "./store.js";
import { raiseTombstone } from "./tombstones.js";

const SCRUB = "scrub";

/** Takes a fact and its history out of the tables. Call it while writing, and `scrub` afterwards. */
export function forget(store: FactStore, address: Address, row: Row): void {
  erase(store, row);
  // Of a private or ephemeral fact not even the forgetting leaves this machine: elsewhere its key may name another.
  if (!row.private && row.tier !== "ephemeral")
    raiseTombstone(store, addressId(address), Math.max(store.now(), row.stamp));
}

/** The same without a tombstone, for a copy of what the chain has ended. */
export function erase(store: FactStore, row: Row): void {
  drop(store, row);
  store.index.purge([row.id]);
  noteErasure(store);
}

export function noteErasure(store: FactStore): void {
  store.database.run("INSERT INTO journal VALUES (?, 'forget')", store.now());
  notePending(store.database, SCRUB);
}

export function erasureCount(store: FactStore): number {
  return store.database.value<number>("SELECT count(*) FROM journal WHERE event = 'forget'") ?? 0;
}

/**
 * Rewrites the file if anything was erased since the last time. `secure_delete` zeroes a row where it stands,
 * but not the copies that SQLite left in a page's free space when it moved rows between pages.
 */
export function scrub({ database }: FactStore): void {
  const note = readMeta(database, SCRUB);
  if (note === undefined) return;
  try {
    database.exec("VACUUM");
  } catch (error) {
    if (!(error instanceof ColonyMemoryError)) throw error;
    throw error.retold(`The fact is forgotten, but the file may hold traces until this is run again. ${error.message}`);
  }
  clearPending(database, SCRUB, note);
}

export function sweepExpired(store: FactStore): void {
  const now = store.now();
  if (!store.database.value("SELECT 1 FROM facts WHERE expires_at <= ?", now)) return;
  store.database.writing(() => {
    for (const row of store.select("WHERE expires_at <= ?", now)) drop(store, row);
  });
}

function drop(store: FactStore, row: Row): void {
  store.remove(row);
  store.database.run("DELETE FROM ledger WHERE slot = ?", row.slot);
}
