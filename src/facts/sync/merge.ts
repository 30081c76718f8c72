import { bury, marksOf } from "../erase.js";
import { type Fact, isLocal, isShared } from "../fact.js";
import { type Forgetting, forgottenTest, recordForgettings } from "../forgotten.js";
import { SYNC_ROUND, syncRound, writeMeta } from "../schema.js";
import { addressId } from "../sealer.js";
import type { FactStore, Row } from "../store.js";
import { allTombstones } from "../tombstones.js";
import { writingMany } from "../write.js";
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
  /** Keys whose value, written here, lost to a change that was made without seeing it. */
  lost: string[];
  /** Once `merged` is in the vault, so is all that was written in an earlier round. */
  round: number;
}

/** Takes what the vault knows into the store, in one transaction. `pushedRound` is that of the last whole sync. */
export function merge(store: FactStore, remote: Shared, pushedRound: number): Merge {
  return writingMany(store, remote.facts.size - store.count(), () => {
    const round = syncRound(store.database) + 1;
    writeMeta(store.database, SYNC_ROUND, String(round));
    const lost: string[] = [];
    const lose = (ours: Fact): void => {
      if (ours.round === undefined || !isShared(ours)) return;
      if (ours.round >= pushedRound || remote.tombstones.has(defeatOf(ours))) lost.push(ours.key);
    };
    const forgettings: Forgetting[] = [];
    const tombstones = allTombstones(store);
    const pulled = new Set<string>();
    const pushed = new Set(
      [...tombstones].flatMap(([id, stamp]) => (stamp > (remote.tombstones.get(id) ?? 0) ? id : [])),
    );
    for (const [id, stamp] of remote.tombstones) {
      if (stamp <= (tombstones.get(id) ?? 0)) continue;
      tombstones.set(id, stamp);
      forgettings.push(...takeTombstone(store, id, stamp, lose));
    }
    for (const { id } of forgettings) pulled.add(id);
    const erases = pulled.size > 0 || [...pushed].some((id) => remote.facts.has(id));

    const facts = new Map([...remote.facts].filter(([id, fact]) => fact.stamp > (tombstones.get(id) ?? 0)));
    for (const theirs of overruledByForgetting(store, remote, facts, pushed)) tombstones.set(defeatOf(theirs), 1);
    const rows = new Map(store.select("").map((row) => [row.slot, row]));
    for (const [id, fact] of [...facts].sort(([, a], [, b]) => a.updatedAt - b.updatedAt || a.place - b.place)) {
      const slot = store.sealer.hash("slot", id);
      const row = rows.get(slot);
      if (row && !givesWay(row, fact)) continue;
      const same = row?.fact?.value === fact.value ? row.fact : undefined;
      if (row?.fact && !same) lose(row.fact);
      store.put({ ...fact, anchor: same?.anchor }, row, slot);
      rows.delete(slot);
      pulled.add(id);
    }
    for (const fact of store.readable([...rows.values()].filter(isShared))) {
      const id = addressId(fact);
      const theirs = facts.get(id);
      if (theirs && !isLater(fact, theirs)) continue;
      if (theirs && theirs.value !== fact.value && !hasSeen(store, theirs)) tombstones.set(defeatOf(theirs), 1);
      facts.set(id, fact);
      pushed.add(id);
    }
    recordForgettings(store, forgettings);
    return { merged: { facts, tombstones }, pulled, pushed, erases, lost, round };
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

/** Erases what another machine forgot, and answers what of it was here. */
function takeTombstone(store: FactStore, id: string, stamp: number, lose: (fact: Fact) => void): Forgetting[] {
  const row = store.at(store.sealer.hash("slot", id));
  const marks = row && row.stamp <= stamp ? marksOf(store, row) : [];
  if (!bury(store, { id, stamp, shared: true }, followsVault)) return [];
  if (row?.fact && !store.at(row.slot)) lose(row.fact);
  return [{ id, stamp, shared: true, marks }];
}

/** The vault's facts that this machine's new tombstones end, though it never had them. */
function overruledByForgetting(store: FactStore, remote: Shared, living: Shared["facts"], buried: Set<string>): Fact[] {
  const ended = [...buried].flatMap((id) => (living.has(id) ? [] : (remote.facts.get(id) ?? [])));
  if (ended.length === 0) return [];
  const wasErased = forgottenTest(store);
  return ended.filter((theirs) => !wasErased({ ...theirs, updatedAt: undefined }) && !hasSeen(store, theirs));
}

/** Whether this machine had another's version before it wrote its own. */
function hasSeen(store: FactStore, theirs: Fact): boolean {
  const slot = store.slotOf(theirs);
  const versions = [store.at(slot)?.fact, ...store.history(slot).map(({ fact }) => fact)];
  return versions.some((fact) => fact?.value === theirs.value && fact.stamp >= theirs.stamp);
}

/**
 * Tells a version's writer that it was overruled unseen. It travels as the tombstone of an address that no fact has,
 * since that is the only kind of line beside a fact that release 0.2.0 accepts and passes on.
 */
function defeatOf(fact: Fact): string {
  return addressId({ scope: addressId(fact), key: `lost at ${fact.stamp}` });
}
