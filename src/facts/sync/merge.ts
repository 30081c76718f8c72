import type { Documents } from "../../format/documents.js";
import { MAX_DOCUMENTS_BYTES } from "../../limits.js";
import { addressId } from "../address.js";
import { bury, marksOf } from "../erase.js";
import { type Fact, isLocal, isShared } from "../fact.js";
import { type Forgetting, forgottenTest, recordForgettings } from "../forgotten.js";
import { historyOf } from "../ledger.js";
import { SYNC_ROUND, syncRound, writeMeta } from "../schema.js";
import type { FactStore, Row } from "../store.js";
import { allTombstones } from "../tombstones.js";
import { writingMany } from "../write.js";
import { encodeShared, factOf, lineOf, type Shared, versionOf } from "./documents.js";

/*
 * For each address the highest tombstone and the latest version win, and a version lives only above the tombstone.
 * Both are maxima, so machines reach the same state in any order.
 */

export interface Merge {
  /** What the vault should hold, if it lacks anything. */
  documents: Documents | "too large" | undefined;
  /** The ids of what changed here, and of what the vault lacks. */
  pulled: Set<string>;
  pushed: Set<string>;
  /** Whether either side held something that the other had forgotten. */
  erases: boolean;
  /** Keys whose value, written here, lost to a change that was made without seeing it. */
  lost: string[];
  /** Once `documents` are in the vault, so is all that was written in an earlier round. */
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
    const { wanted, fits } = compare(store, { facts, tombstones }, pushed);
    for (const [slot, [id, version]] of wanted) {
      const [fact, row] = [factOf(version), store.at(slot)];
      const same = row?.fact?.value === fact.value ? row.fact : undefined;
      if (row?.fact && !same) lose(row.fact);
      store.put({ ...fact, anchor: same?.anchor }, row, slot);
      pulled.add(id);
    }
    recordForgettings(store, forgettings);
    const documents = pushed.size === 0 ? undefined : (fits && encodeShared({ facts, tombstones })) || "too large";
    return { documents, pulled, pushed, erases, lost, round };
  });
}

/**
 * Adds this machine's later versions to `facts`, as far as a snapshot could hold them.
 * Answers which of the vault's to take, by slot and oldest first.
 */
function compare(store: FactStore, { facts, tombstones }: Shared, pushed: Set<string>) {
  const inOrder = [...facts].sort(([, a], [, b]) => a.updatedAt - b.updatedAt || a.place - b.place);
  const wanted = new Map(inOrder.map((entry) => [store.slotOfId(entry[0]), entry]));
  let room = MAX_DOCUMENTS_BYTES;
  for (const row of store.each("ORDER BY id")) {
    const [, version] = wanted.get(row.slot) ?? [];
    const theirs = version && factOf(version);
    if (theirs && givesWay(row, theirs)) continue;
    wanted.delete(row.slot);
    const [ours] = isShared(row) ? store.readable([row]) : [];
    if (!ours || (theirs && !isLater(ours, theirs))) continue;
    if (theirs && theirs.value !== ours.value && !hasSeen(store, theirs)) tombstones.set(defeatOf(theirs), 1);
    const [id, later] = [addressId(ours), versionOf(ours)];
    room -= later.line.length;
    if (room >= 0) facts.set(id, later);
    pushed.add(id);
  }
  return { wanted, fits: room >= 0 };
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
  const row = store.at(store.slotOfId(id));
  const marks = row && row.stamp <= stamp ? marksOf(store, row) : [];
  if (!bury(store, { id, stamp, shared: true }, followsVault)) return [];
  if (row?.fact && !store.at(row.slot)) lose(row.fact);
  return [{ id, stamp, shared: true, marks }];
}

/** The vault's facts that this machine's new tombstones end, though it never had them. */
function* overruledByForgetting(
  store: FactStore,
  remote: Shared,
  living: Shared["facts"],
  buried: Set<string>,
): Generator<Fact> {
  const ended = [...buried].flatMap((id) => (living.has(id) ? [] : (remote.facts.get(id) ?? [])));
  if (ended.length === 0) return;
  const wasErased = forgottenTest(store);
  for (const version of ended) {
    const theirs = factOf(version);
    if (!wasErased({ ...theirs, updatedAt: undefined }) && !hasSeen(store, theirs)) yield theirs;
  }
}

/** Whether this machine had another's version before it wrote its own. */
function hasSeen(store: FactStore, theirs: Fact): boolean {
  const slot = store.slotOf(theirs);
  const covers = (ours?: Fact | null): boolean => ours?.value === theirs.value && ours.stamp >= theirs.stamp;
  if (covers(store.at(slot)?.fact)) return true;
  for (const { fact } of historyOf(store, slot)) if (covers(fact)) return true;
  return false;
}

/**
 * Tells a version's writer that it was overruled unseen. It travels as the tombstone of an address that no fact has,
 * since that is the only kind of line beside a fact that release 0.2.0 accepts and passes on.
 */
function defeatOf(fact: Fact): string {
  return addressId({ scope: addressId(fact), key: `lost at ${fact.stamp}` });
}
