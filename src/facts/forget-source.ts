import { quoteSome } from "../errors.js";
import { addressId } from "./address.js";
import { eachCandidate } from "./candidates.js";
import { forget, forgetCandidate, noteErasure, scrub } from "./erase.js";
import { type Fact, isLocal, isShared } from "./fact.js";
import { type Forgetting, markOf, recordForgettings } from "./forgotten.js";
import { removeEntry, wholeLedger } from "./ledger.js";
import type { FactStore } from "./store.js";
import { raiseTombstone } from "./tombstones.js";

/** What came from one source. */
interface Found {
  keys: string[];
  onChain: string[];
  /** Whether a fact has an earlier value from it. */
  hasEarlier: boolean;
}

export interface SourceForgotten {
  source: string;
  keys: string[];
  /** False in a dry run, and if the chain keeps a fact of it. */
  erased: boolean;
}

/** In every scope, unless one is named. */
export function forgetSource(
  store: FactStore,
  source: string,
  scope: string | undefined,
  dryRun: boolean,
): SourceForgotten {
  const work = (): Found => goThrough(store, source, scope, dryRun);
  const { keys, onChain, hasEarlier } = dryRun ? store.index.reading(work) : store.index.writing(work);
  if (!dryRun) scrub(store);
  if (onChain.length > 0) {
    const advice = "Facts on the chain cost a fee to forget, so name each by its key";
    store.warn("STILL_ON_CHAIN", `${advice}: ${quoteSome(onChain)}.`);
  } else if (keys.length === 0 && !hasEarlier) {
    store.warn("NO_MATCH", "No fact has that source. It must match exactly; memory_list shows the sources.");
  }
  return { source, keys, erased: !dryRun && onChain.length === 0 };
}

function goThrough(store: FactStore, source: string, scope: string | undefined, dryRun: boolean): Found {
  const isMeant = (fact: Fact): boolean => fact.source === source && (scope ?? fact.scope) === fact.scope;
  const found: Found = { keys: [], onChain: [], hasEarlier: false };
  const forgettings: Forgetting[] = [];
  for (const row of store.each("WHERE source = ? ORDER BY id", store.sealer.hash("source", source))) {
    const fact = store.readable([row]).find(isMeant);
    if (!fact) continue;
    (isLocal(row.tier) ? found.keys : found.onChain).push(fact.key);
    if (isLocal(row.tier) && !dryRun) forgettings.push(forget(store, fact, row));
  }
  for (const guess of eachCandidate(store)) {
    if (!isMeant(guess)) continue;
    found.keys.push(guess.key);
    if (!dryRun) forgettings.push(forgetCandidate(store, guess));
  }
  for (const { entry, fact } of wholeLedger(store)) {
    if (!isMeant(fact)) continue;
    found.hasEarlier = true;
    if (!dryRun) forgettings.push(forgetEarlier(store, entry, fact));
  }
  recordForgettings(store, forgettings);
  return found;
}

/** A value that another source has since rewritten. */
function forgetEarlier(store: FactStore, entry: number, fact: Fact): Forgetting {
  removeEntry(store, entry);
  noteErasure(store);
  // Below the present version's stamp, so that other machines and the vault lose only the past.
  const stamp = Math.min(fact.stamp, (store.at(store.slotOf(fact))?.stamp ?? 0) - 1);
  if (isShared(fact)) raiseTombstone(store, addressId(fact), stamp);
  return { id: addressId(fact), stamp, shared: isShared(fact), marks: [markOf(store, fact.value)] };
}
