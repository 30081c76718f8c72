import { bestEffort, quote } from "../errors.js";
import { plainForm } from "../text/sameness.js";
import { addressId, chosenKey, derivedKey } from "./address.js";
import { checkSizes, spend } from "./budget.js";
import { candidateAt, candidatesSaying, hasCandidates, putCandidate, removeCandidate } from "./candidates.js";
import { DEFAULT_TTL_HOURS, type Fact, GLOBAL_SCOPE, HOUR_MS, isShared } from "./fact.js";
import { zeroFreeSpace } from "./free-space.js";
import { SYNC_ROUND, syncRound } from "./schema.js";
import type { FactStore, Row } from "./store.js";
import { raiseTombstone } from "./tombstones.js";

/** So many facts at once move enough rows that the next forget would be slow to clear up after them. */
const BULK = 2000;
/** Whether a slot has a fact, its tombstone's stamp, and the round. */
const BEFORE_WRITE = `SELECT EXISTS (SELECT 1 FROM facts WHERE slot = ?1), (SELECT stamp FROM tombstones WHERE slot = ?1),
  coalesce((SELECT CAST(value AS INTEGER) FROM meta WHERE name = ?2), 0)`;

/** A fact to be. Times are for one that comes from elsewhere with its own. */
export interface Draft extends Pick<Fact, "value">, Partial<Omit<Fact, "value" | "stamp" | "place" | "round">> {
  /** Hours, for an ephemeral fact without `expiresAt`. */
  ttl?: number;
}

export interface Written {
  fact: Fact;
  /** `unchanged` speaks of the value. */
  outcome: "created" | "superseded" | "unchanged";
}

type Moment = Pick<Fact, "place" | "round"> & { now: number };

/** Writes all or none, within the budget. */
export function writeFacts(store: FactStore, drafts: Draft[]): Written[] {
  checkSizes(store, drafts);
  return writingMany(store, drafts.length, () => {
    spend(store, drafts.length);
    const now = store.now();
    if (hasCandidates(store) || drafts.some(({ candidate }) => candidate)) {
      return drafts.map((draft, place) => writeAmongCandidates(store, { updatedAt: now, ...draft }, place));
    }
    const slots = drafts.map((draft) => store.slotOf(addressOf(draft)));
    if (store.areUnused(slots)) return writeNew(store, drafts, slots, now);
    return drafts.map((draft, place) => writeFact(store, { updatedAt: now, ...draft }, place));
  });
}

/** As `writeFact` for each, without the statements that look for what came before. */
function writeNew(store: FactStore, drafts: Draft[], slots: string[], now: number): Written[] {
  const round = syncRound(store.database);
  const facts = drafts.map((draft, place) => factOf(draft, undefined, { place, round, now }));
  store.putNew(facts, slots);
  return facts.map((fact) => ({ fact, outcome: "created" }));
}

/** One transaction that writes about `count` facts. */
export function writingMany<T>(store: FactStore, count: number, work: () => T): T {
  const result = store.index.writing(work);
  // The facts are stored, and a forget would do this again.
  if (count >= BULK) bestEffort(() => zeroFreeSpace(store.database));
  return result;
}

/** One fact of any tier, outside the budget. Call it while writing. */
export function writeFact(store: FactStore, draft: Draft, place = 0): Written {
  const slot = store.slotOf(addressOf(draft));
  // One statement, since most of a statement's time goes to calling it, and most keys are new.
  const [exists, tombstone, round] = store.database.row<[number, number, number]>(BEFORE_WRITE, slot, SYNC_ROUND) ?? [];
  const old = exists ? store.at(slot) : undefined;
  const fact = factOf(draft, old, { place, round, now: store.now() });
  fact.stamp = Math.max(fact.stamp, (tombstone ?? 0) + 1);
  if (old) leaveTier(store, old, fact);
  store.put(fact, old, slot);
  return { fact, outcome: outcomeOf(old, fact) };
}

/** Makes a fact of a candidate. Call it while writing. */
export function confirm(store: FactStore, guess: Fact, changes: Partial<Draft> = {}, place = 0): Written {
  removeCandidate(store, guess);
  const { key, scope, value, kind, tags, source, anchor } = guess;
  const given = Object.fromEntries(Object.entries(changes).filter(([, member]) => member !== undefined));
  const draft = { key, scope, value, kind, tags, source, anchor, private: guess.private || undefined, ...given };
  return writeFact(store, { ...draft, candidate: undefined }, place);
}

/** A guess becomes a fact when it is written plainly, or guessed again by another source. */
function writeAmongCandidates(store: FactStore, draft: Draft, place: number): Written {
  const address = addressOf(draft);
  const alike = candidatesSaying(store, { ...address, value: draft.value });
  const confirmed = alike.filter(({ source }) => !draft.candidate || (draft.source && draft.source !== source));
  const own =
    confirmed.find(({ key }) => key === address.key) ?? confirmed.find((one) => !draft.key || !chosenKey(one));
  for (const guess of confirmed) if (guess !== own) confirm(store, guess, {}, place);
  if (own) return confirm(store, own, draft, place);
  if (confirmed.length > 0 || !draft.candidate) {
    // What was guessed for this key is now outdated, and must not be promoted over it.
    removeCandidate(store, address);
    return writeFact(store, { ...draft, candidate: undefined }, place);
  }
  const old = store.at(store.slotOf(address));
  if (old?.fact && plainForm(old.fact.value) === plainForm(draft.value))
    return { fact: old.fact, outcome: "unchanged" };
  const earlier = candidateAt(store, address);
  const fact = putCandidate(store, factOf(draft, old, { place, now: store.now() }));
  return { fact, outcome: outcomeOf(earlier && { fact: earlier }, fact) };
}

function factOf(draft: Draft, old: Row | undefined, { place, round, now }: Moment): Fact {
  const { value, tier = "durable", updatedAt = now } = draft;
  const same = old?.fact?.value === value ? old.fact : undefined;
  const { key, scope } = addressOf(draft);
  return {
    key,
    scope,
    value,
    tier,
    kind: draft.kind ?? old?.fact?.kind ?? "fact",
    tags: [...new Set(draft.tags ?? old?.fact?.tags)],
    source: (draft.source ?? same?.source) || undefined,
    private: draft.private ?? old?.private ?? false,
    createdAt: old?.fact?.createdAt ?? draft.createdAt ?? updatedAt,
    updatedAt,
    expiresAt: tier === "ephemeral" ? expiryOf(draft, updatedAt) : undefined,
    stamp: Math.max(updatedAt, (old?.stamp ?? 0) + 1),
    place,
    round,
    anchor: draft.anchor ?? same?.anchor,
    extra: draft.extra,
  };
}

export function outcomeOf(old: Pick<Row, "fact"> | undefined, { value }: Draft): Written["outcome"] {
  return old ? (old.fact?.value === value ? "unchanged" : "superseded") : "created";
}

export function addressOf({ key, value, scope = GLOBAL_SCOPE }: Draft): Pick<Fact, "key" | "scope"> {
  return { key: key ?? derivedKey(value), scope };
}

export function expiryOf({ tier, expiresAt, ttl = DEFAULT_TTL_HOURS }: Draft, writtenAt: number): number {
  return tier === "ephemeral" ? (expiresAt ?? writtenAt + ttl * HOUR_MS) : Number.POSITIVE_INFINITY;
}

function leaveTier(store: FactStore, old: Row, fact: Fact): void {
  // Otherwise the vault would keep the version that this one replaces, and hand it back later.
  if (isShared(old) && !isShared(fact)) raiseTombstone(store, addressId(fact), old.stamp);
  if (old.tier === "durable" && fact.tier === "ephemeral") {
    store.warn("TIER_LOWERED", `${quote(fact.key)} was durable, and will now expire together with its history.`);
  }
}
