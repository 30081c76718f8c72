import type { Settings } from "../config/settings.js";
import { ColonyMemoryError, hasCode, invalidArguments, quote } from "../errors.js";
import { candidateAt, removeCandidate } from "./candidates.js";
import { forget, forgetCandidate, scrub } from "./erase.js";
import { type Address, GLOBAL_SCOPE, isChain, isLocal, TIERS, type Tier } from "./fact.js";
import type { Filter } from "./filter.js";
import { recordForgettings } from "./forgotten.js";
import { factOf, findRow, requireRow, rowInForce } from "./read.js";
import { CHAIN_HEAD, CHAIN_KEY, readMeta } from "./schema.js";
import type { FactStore } from "./store.js";
import { withTwins } from "./twins.js";
import { confirm, type Draft, type Written, writeFact, writeFacts } from "./write.js";

// Decides what needs the chain. Whatever does not, loads none of its code and opens no connection.

export interface Forgotten {
  key: string;
  tier: Tier;
  /** False if the chain keeps a value of it. */
  erased: boolean;
  /** The tombstone's. */
  txid?: string;
}

export interface Promoted {
  key: string;
  from: Tier;
  to: Tier;
  asset_id?: string;
  txid?: string;
}

export async function saveFacts(store: FactStore, settings: Settings, drafts: Draft[]): Promise<Written[]> {
  if (drafts.some(({ tier }) => isChain(tier))) {
    if (drafts.some(({ candidate }) => candidate))
      throw invalidArguments("Write candidates apart from facts for the chain.");
    return (await import("./algorand/write.js")).writeThroughChain(store, settings, drafts);
  }
  const written = writeFacts(store, drafts);
  if (!hasMetChain(store)) return written;
  const keys = written.flatMap(({ fact }) => (isKnownOnChain(store, fact) ? fact.key : []));
  if (keys.length > 0) (await import("./algorand/copies.js")).warnOfCovered(store, keys);
  return written;
}

/** Before a listing: brings the copies of chain facts up to date, if the filter admits any. Answers whether it did. */
export async function refreshAll(store: FactStore, settings: Settings, { tier, scope }: Filter): Promise<boolean> {
  if (scope || !mayBeOnChain(store, settings, tier)) return false;
  try {
    await (await import("./algorand/read.js")).refreshCopies(store, settings);
    return true;
  } catch (error) {
    if (tier || !hasCode(error, "CHAIN_UNAVAILABLE")) throw error;
    throw error.retold(`${error.message} To list without the chain, name a local tier.`);
  }
}

/** Before a recall by key: asks the chain, unless a local fact answers. */
export async function refreshKey(store: FactStore, settings: Settings, key: string, filter: Filter): Promise<void> {
  if (!mayBeOnChain(store, settings, filter.tier)) return;
  const row = rowInForce(store, { key, scope: filter.scope ?? GLOBAL_SCOPE });
  if (row && isLocal(row.tier)) return;
  await (await import("./algorand/read.js")).refreshCopies(store, settings, key);
}

export async function forgetFact(
  store: FactStore,
  settings: Settings,
  address: Address,
  tier?: Tier,
): Promise<Forgotten> {
  const { key, scope } = address;
  // An earlier call may have been killed between forgetting and scrubbing.
  scrub(store);
  const found = findRow(store, address, { tier });
  const guessed = !found && (tier ?? "ephemeral") === "ephemeral" && candidateAt(store, address);
  if (guessed) {
    store.database.writing(() => {
      recordForgettings(store, [forgetCandidate(store, guessed)]);
    });
    scrub(store);
    return { key, tier: guessed.tier, erased: true };
  }
  if (scope === GLOBAL_SCOPE && !(found && isLocal(found.tier)) && mayBeOnChain(store, settings, tier)) {
    const { forgetOnChain } = await import("./algorand/forget.js");
    const removed = await forgetOnChain(store, settings, key, isChain(tier) ? tier : undefined);
    if (removed) return { key, erased: false, ...removed };
  }
  const row = store.index.writing(() => {
    const local = requireRow(store, address, { tier });
    if (isChain(local.tier)) throw changedMeanwhile(key);
    removeCandidate(store, address);
    const rows = withTwins(store, local).filter((one) => one.slot !== local.slot && isLocal(one.tier));
    const twins = rows.flatMap((twin) => (twin.fact ? forget(store, twin.fact, twin) : []));
    recordForgettings(store, [forget(store, address, local), ...twins]);
    return local;
  });
  scrub(store);
  const remains =
    isKnownOnChain(store, address) &&
    (await (await import("./algorand/forget.js")).forgetCovered(store, settings, key));
  return { key, tier: row.tier, erased: !remains };
}

/** What `forgetFact` would forget, as far as this machine knows. */
export function wouldForget(store: FactStore, address: Address, tier?: Tier): Forgotten {
  const guess = findRow(store, address) ? undefined : candidateAt(store, address);
  return { key: address.key, tier: (guess ?? requireRow(store, address, { tier })).tier, erased: false };
}

/** A candidate of that key becomes the fact. The lower copy goes only once the higher one is confirmed. */
export async function promoteFact(store: FactStore, settings: Settings, address: Address, to: Tier): Promise<Promoted> {
  const { key, scope } = address;
  if (scope === GLOBAL_SCOPE && isChain(to)) await refreshKey(store, settings, key, { tier: to });
  const fact = store.index.writing(() => {
    const guess = candidateAt(store, address);
    if (guess) return { ...confirm(store, guess, { tier: isLocal(to) ? to : "durable" }).fact, tier: guess.tier };
    const found = factOf(requireRow(store, address), key);
    if (TIERS.indexOf(to) < TIERS.indexOf(found.tier)) {
      const problem = `tier is below ${found.tier}, where ${quote(key)} is. memory_write can put it lower.`;
      throw invalidArguments(problem);
    }
    if (isLocal(to) && to !== found.tier) writeFact(store, { ...found, tier: to, updatedAt: store.now() }, found.place);
    return found;
  });
  const [written] = isChain(to) ? await saveFacts(store, settings, [{ ...fact, tier: to }]) : [];
  return { key, from: fact.tier, to, ...written?.fact.extra };
}

function changedMeanwhile(key: string): ColonyMemoryError {
  const problem = `Another writer changed ${quote(key)} meanwhile. Recall it to see which value stands.`;
  return new ColonyMemoryError("CONFLICT", problem);
}

function hasMetChain({ database }: FactStore): boolean {
  return readMeta(database, CHAIN_HEAD) !== undefined;
}

/** A chain that was only looked at, and held nothing, does not count. */
function hasUsedChain(store: FactStore): boolean {
  if (!hasMetChain(store)) return false;
  return store.database.value("SELECT 1 FROM meta WHERE name GLOB ?", `${CHAIN_KEY}*`) === 1 || store.hasChainCopies();
}

function mayBeOnChain(store: FactStore, { chain }: Settings, tier: Tier | undefined): boolean {
  if (tier && isLocal(tier)) return false;
  return Boolean(chain.algodUrl || chain.indexerUrl || chain.chainIdentity) || hasUsedChain(store);
}

function isKnownOnChain(store: FactStore, address: Address): boolean {
  return readMeta(store.database, CHAIN_KEY + store.slotOf(address)) !== undefined;
}
