import { ColonyMemoryError } from "../errors.js";
import { addressId } from "./address.js";
import { removeCandidate } from "./candidates.js";
import { type Address, type Fact, isLocal } from "./fact.js";
import { type Forgetting, isApplied, markOf, noteApplied, unappliedForgettings } from "./forgotten.js";
import { zeroFreeSpace } from "./free-space.js";
import { historyOf } from "./ledger.js";
import { clearPending, notePending, readMeta } from "./schema.js";
import type { FactStore, Row } from "./store.js";
import { raiseTombstone } from "./tombstones.js";

const SCRUB = "scrub";

/** Takes a fact and its history out of the tables. Call it while writing, record the answer, and `scrub` afterwards. */
export function forget(store: FactStore, address: Address, row: Row): Forgetting {
  const forgetting = {
    id: addressId(address),
    stamp: Math.max(store.now(), row.stamp),
    // Of a private or ephemeral fact not even the forgetting leaves this machine: elsewhere its key may name another.
    shared: !row.private && row.tier !== "ephemeral",
    marks: marksOf(store, row),
  };
  erase(store, row);
  if (forgetting.shared) raiseTombstone(store, forgetting.id, forgetting.stamp);
  return forgetting;
}

/** The same for a candidate. */
export function forgetCandidate(store: FactStore, guess: Fact): Forgetting {
  removeCandidate(store, guess);
  noteErasure(store);
  return { id: addressId(guess), stamp: guess.updatedAt, shared: false, marks: [], candidate: true };
}

export function marksOf(store: FactStore, row: Row): number[] {
  const marks = Array.from(historyOf(store, row.slot), ({ fact }) => markOf(store, fact.value));
  return [...new Set(row.fact ? [markOf(store, row.fact.value), ...marks] : marks)];
}

/** The same without a tombstone, for a copy of what the chain has ended. */
export function erase(store: FactStore, row: Row): void {
  store.remove(row);
  noteErasure(store);
}

/** Carries out what was forgotten elsewhere or earlier, and answers whether any of it was here. Call it while writing. */
export function bury(
  store: FactStore,
  { id, stamp, shared }: Omit<Forgetting, "marks">,
  reaches: (row: Row) => boolean,
): boolean {
  const slot = store.slotOfId(id);
  if (shared) raiseTombstone(store, id, stamp);
  const row = store.at(slot);
  const erasesRow = row && row.stamp <= stamp && reaches(row);
  if (erasesRow) store.remove(row);
  const sql = "DELETE FROM ledger WHERE slot = ? AND stamp <= ? AND NOT (private AND ?)";
  if (store.database.run(sql, slot, stamp, Number(shared)) === 0 && !erasesRow) return false;
  noteErasure(store);
  return true;
}

/** For a database that was put back from a copy, or a forget that was killed. */
export function finishForgetting(store: FactStore): void {
  if (isApplied(store)) return;
  store.index.writing(() => {
    for (const forgetting of unappliedForgettings(store)) {
      if (!forgetting.candidate) bury(store, forgetting, (row) => isLocal(row.tier));
      const sql = "DELETE FROM candidates WHERE slot = ? AND updated_at <= ?";
      store.database.run(sql, store.slotOfId(forgetting.id), forgetting.stamp);
    }
    notePending(store.database, SCRUB);
    noteApplied(store);
  });
  scrub(store);
}

export function noteErasure(store: FactStore): void {
  store.database.run("INSERT INTO journal VALUES (?, 'forget')", store.now());
  notePending(store.database, SCRUB);
}

export function erasureCount(store: FactStore): number {
  return store.database.value<number>("SELECT count(*) FROM journal WHERE event = 'forget'") ?? 0;
}

/** Clears the file of traces, if anything was erased since the last time. */
export function scrub({ database }: FactStore): void {
  const note = readMeta(database, SCRUB);
  if (note === undefined) return;
  try {
    zeroFreeSpace(database);
  } catch (error) {
    if (!(error instanceof ColonyMemoryError)) throw error;
    throw error.retold(`The fact is forgotten, but the file may hold traces until this is run again. ${error.message}`);
  }
  clearPending(database, SCRUB, note);
}

export function sweepExpired(store: FactStore): void {
  const { database } = store;
  const now = store.now();
  const any = "SELECT 1 FROM facts WHERE expires_at <= ?1 UNION ALL SELECT 1 FROM candidates WHERE expires_at <= ?1";
  if (!store.index.reading(() => database.value(any, now))) return;
  store.index.writing(() => {
    for (const row of store.each("WHERE expires_at <= ?", now)) store.remove(row);
    database.run("DELETE FROM candidates WHERE expires_at <= ?", now);
  });
}
