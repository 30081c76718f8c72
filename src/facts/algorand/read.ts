import type { Settings } from "../../config/settings.js";
import { ColonyMemoryError, quote } from "../../errors.js";
import { isLocal } from "../fact.js";
import type { FactStore } from "../store.js";
import { type Chain, indexerBehind } from "./chain.js";
import { identityFor, withChain } from "./connect.js";
import { updateCopy } from "./copies.js";
import { addressOn, standing } from "./mirror.js";

/** Brings the local copies of chain facts up to date. With `key`, also makes sure that its absence would be real. */
export async function refreshCopies(store: FactStore, settings: Settings, key?: string): Promise<void> {
  await withChain(store, settings, await identityFor(store, settings), [], async (chain) => {
    if (key !== undefined) return refreshKey(chain, key);
    const behind = await chain.refresh({ patient: true });
    const known = chain.mirror.head();
    const unread = [...chain.account.assets.keys()].some((id) => !(id in known.assets));
    if (behind > 0 && (unread || known.cursor === 0)) throw cannotTell(behind, "the list would be short");
    if (behind > 0) warnBehind(store, behind);
  });
}

export async function refreshKey(chain: Chain, key: string): Promise<void> {
  const { store, mirror } = chain;
  const behind = await chain.refresh({ patient: true });
  const state = mirror.stateOf(key);
  const [fact] = standing(state);
  const row = store.at(store.slotOf(addressOn(key)));
  const unreadAsset = chain.assetsOf(key).some((id) => !(id in state.assets));
  const removed = state.permanent !== undefined || Object.keys(state.assets).length > 0;
  if (behind > 0 && !row && (unreadAsset || !removed)) throw cannotTell(behind, `${quote(key)} may yet appear`);
  if (behind > 0) warnBehind(store, behind);
  if (row && !row.fact) store.index.writing(() => updateCopy(store, state, fact));
  if (fact) return;
  if (unreadAsset)
    store.warn("UNREADABLE_NOTE", `${quote(key)} has an asset, but no note that this identity can read.`);
  if (row && !isLocal(row.tier)) {
    store.warn("OTHER_CHAIN", `${quote(key)} is this machine's copy of a fact on another network or wallet.`);
  }
}

export function warnBehind(store: FactStore, rounds: number): void {
  store.warn("INDEXER_BEHIND", `${indexerBehind(rounds)}, so what another machine wrote since is missing.`);
}

function cannotTell(rounds: number, consequence: string): ColonyMemoryError {
  return new ColonyMemoryError("CHAIN_UNAVAILABLE", `${indexerBehind(rounds)}, so ${consequence}. Try again later.`);
}
