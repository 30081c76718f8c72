import { quote, quoteSome } from "../../errors.js";
import { erase } from "../erase.js";
import { type Fact, isLocal } from "../fact.js";
import { addToHistory } from "../ledger.js";
import type { FactStore } from "../store.js";
import { tombstoneAt } from "../tombstones.js";
import { type Draft, writeFact } from "../write.js";
import { addressOn, type KeyState, Mirror, type Standing, standing } from "./mirror.js";

// A key has one row among the facts. For a chain fact that row is a copy, which recall searches and listing shows.

export function copyOf(key: string, { value, tier, time, txid, assetId }: Standing): Draft {
  const extra: Fact["extra"] = assetId ? { asset_id: assetId, txid } : { txid };
  return { key, value, tier, updatedAt: time, private: false, extra };
}

/** Brings a key's row in line with the chain, where its fact was `before`. Call it while writing. */
export function updateCopy(store: FactStore, state: KeyState, before: Standing | undefined): void {
  const { key } = state;
  const slot = store.slotOf(addressOn(key));
  const row = store.at(slot);
  const [fact, outranked] = standing(state);
  const keepAsHistory = (current: Fact, earlier: Standing): void => {
    if (earlier.value === current.value) return;
    const entry = { ...current, ...copyOf(key, earlier), source: undefined, expiresAt: undefined };
    addToHistory(store, { fact: entry, supersededAt: current.updatedAt });
  };

  if (!fact) {
    if (before && row && !isLocal(row.tier)) erase(store, row);
  } else if (!row) {
    if (state.hidden?.includes(fact.txid)) return;
    if (fact.time <= tombstoneAt(store, slot)) return void hide(store, state);
    const written = writeFact(store, copyOf(key, fact));
    if (outranked) keepAsHistory(written.fact, outranked);
  } else if (!isLocal(row.tier)) {
    if (row.fact?.extra?.txid !== fact.txid) writeFact(store, copyOf(key, fact));
  } else if (fact.txid !== before?.txid) {
    // Rounds cannot order a local fact and a chain fact, so their times do.
    if (!row.private && fact.time > (row.fact?.updatedAt ?? row.stamp)) writeFact(store, copyOf(key, fact));
    else if (row.fact) keepAsHistory(row.fact, fact);
  }
}

/** Keeps what the chain holds of a forgotten key from showing through. Answers whether it holds anything. */
export function hide(store: FactStore, state: KeyState): boolean {
  const left = standing(state);
  if (left.length === 0) return false;
  new Mirror(store).save({ ...state, hidden: left.map(({ txid }) => txid) });
  for (const { tier } of left) {
    const problem = `${quote(state.key)} is forgotten here, but other machines still see its older ${tier} value.`;
    store.warn("STILL_ON_CHAIN", `${problem} To end that, forget it with the tier ${tier}.`);
  }
  return true;
}

/** After local writes, which never touch the chain. */
export function warnOfCovered(store: FactStore, keys: string[]): void {
  const mirror = new Mirror(store);
  const covered = keys.filter((key) => standing(mirror.stateOf(key)).length > 0);
  if (covered.length === 0) return;
  const problem = `The chain keeps an older value of ${quoteSome(covered)}, which other machines still see.`;
  store.warn("STILL_ON_CHAIN", `${problem} To change it there, write it with its tier.`);
}
