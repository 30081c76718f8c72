import { quote } from "../errors.js";
import { checkSize, spend } from "./budget.js";
import { DEFAULT_TTL_HOURS, type Fact, GLOBAL_SCOPE, HOUR_MS, isShared } from "./fact.js";
import { addressId, derivedKey } from "./sealer.js";
import type { FactStore, Row } from "./store.js";
import { raiseTombstone, tombstoneAt } from "./tombstones.js";

/** A fact to be. Times are for one that comes from elsewhere with its own. */
export interface Draft extends Pick<Fact, "value">, Partial<Omit<Fact, "value" | "stamp" | "place">> {
  /** Hours, for an ephemeral fact without `expiresAt`. */
  ttl?: number;
}

export interface Written {
  fact: Fact;
  /** `unchanged` speaks of the value. */
  outcome: "created" | "superseded" | "unchanged";
}

/** Writes all or none, within the budget. */
export function writeFacts(store: FactStore, drafts: Draft[]): Written[] {
  for (const [place, { value }] of drafts.entries()) {
    checkSize(store, value, drafts.length === 1 ? "value" : `items.${place}.value`);
  }
  return store.database.writing(() => {
    spend(store, drafts.length);
    const now = store.now();
    return drafts.map((draft, place) => writeFact(store, { updatedAt: now, ...draft }, place));
  });
}

/** One fact of any tier, outside the budget. Call it while writing. */
export function writeFact(store: FactStore, draft: Draft, place = 0): Written {
  const address = addressOf(draft);
  const slot = store.slotOf(address);
  const old = store.at(slot);
  const { value, tier = "durable", updatedAt = store.now() } = draft;
  const sameValue = old?.fact?.value === value;
  const fact: Fact = {
    ...address,
    value,
    tier,
    kind: draft.kind ?? old?.fact?.kind ?? "fact",
    tags: [...new Set(draft.tags ?? old?.fact?.tags)],
    source: (draft.source ?? (sameValue ? old?.fact?.source : undefined)) || undefined,
    private: draft.private ?? old?.private ?? false,
    createdAt: old?.fact?.createdAt ?? draft.createdAt ?? updatedAt,
    updatedAt,
    expiresAt: tier === "ephemeral" ? expiryOf(draft, updatedAt) : undefined,
    stamp: Math.max(updatedAt, (old?.stamp ?? 0) + 1, tombstoneAt(store, slot) + 1),
    place,
    extra: draft.extra,
  };
  if (old) leaveTier(store, old, fact);
  store.put(fact, old);
  return { fact, outcome: old ? (sameValue ? "unchanged" : "superseded") : "created" };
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
