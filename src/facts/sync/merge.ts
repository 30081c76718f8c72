import { noteErasure } from "../erase.js";
import { type Fact, isLocal, isShared } from "../fact.js";
import { addressId } from "../sealer.js";
import type { FactStore, Row } from "../store.js";
import { allTombstones, raiseTombstone } from "../tombstones.js";
import { lineOf, type Shared } from "./documents.js";

/*
 * For each address the highest tombstone and the latest version win, and a version lives only above the tombstone.
 * Both are maxima, so machines reach the same state in any order.
 */

export interface Merge {
  /** What the vault should hold. */
  merged: Shared;
  /** The ids of what changed here, and of what the vault lacks. */
  pulled: Set<string>;
  pushed: Set<string>;
  /** Whether either side held something that the other had forgotten. */
  erases: boolean;
}

/** Takes what the vault knows into the store, in one transaction. */
export function merge(store: FactStore, remote: Shared): Merge {
  return store.database.writing(() => {
    const tombstones = allTombstones(store);
    const pulled = new Set<string>();
    const pushed = new Set(
      [...tombstones].flatMap(([id, stamp]) => (stamp > (remote.tombstones.get(id) ?? 0) ? id : [])),
    );
    for (const [id, stamp] of remote.tombstones) {
      if (stamp <= (tombstones.get(id) ?? 0)) continue;
      tombstones.set(id, stamp);
      if (bury(store, id, stamp)) pulled.add(id);
    }
    const erases = pulled.size > 0 || [...pushed].some((id) => remote.facts.has(id));

    const facts = new Map([...remote.facts].filter(([id, fact]) => fact.stamp > (tombstones.get(id) ?? 0)));
    const rows = new Map(store.select("").map((row) => [row.slot, row]));
    for (const [id, fact] of [...facts].sort(([, a], [, b]) => a.updatedAt - b.updatedAt || a.place - b.place)) {
      const slot = store.sealer.hash("slot", id);
      const row = rows.get(slot);
      if (row && !givesWay(row, fact)) continue;
      store.put(fact, row);
      rows.delete(slot);
      pulled.add(id);
    }
    for (const fact of store.readable([...rows.values()].filter(isShared))) {
      const id = addressId(fact);
      const theirs = facts.get(id);
      if (theirs && !isLater(fact, theirs)) continue;
      facts.set(id, fact);
      pushed.add(id);
    }
    return { merged: { facts, tombstones }, pulled, pushed, erases };
  });
}

/** Private facts and those on a chain are not the vault's to change. */
function followsVault(row: Row): boolean {
  return !row.private && isLocal(row.tier);
}

function givesWay(row: Row, theirs: Fact): boolean {
  if (!followsVault(row)) return false;
  if (row.fact) return isLater(theirs, row.fact);
  // A damaged row is mended with the vault's copy, even an older one.
  return row.tier === "durable" || theirs.stamp >= row.stamp;
}

function isLater(one: Fact, other: Fact): boolean {
  return one.stamp === other.stamp ? lineOf(one) > lineOf(other) : one.stamp > other.stamp;
}

/** Erases what another machine forgot, and answers whether any of it was here. */
function bury(store: FactStore, id: string, stamp: number): boolean {
  const slot = store.sealer.hash("slot", id);
  raiseTombstone(store, id, stamp);
  const row = store.at(slot);
  if (row && followsVault(row) && row.stamp <= stamp) {
    store.remove(row);
    store.database.run("DELETE FROM ledger WHERE slot = ?", slot);
  } else if (
    store.database.run("DELETE FROM ledger WHERE slot = ? AND stamp <= ? AND NOT private", slot, stamp) === 0
  ) {
    return false;
  }
  noteErasure(store);
  return true;
}
