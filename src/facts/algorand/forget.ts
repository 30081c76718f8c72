import type { Settings } from "../../config/settings.js";
import { ColonyMemoryError, hasCode, quote } from "../../errors.js";
import { erase } from "../erase.js";
import { type ChainTier, isLocal } from "../fact.js";
import { isoTime } from "../present.js";
import type { FactStore } from "../store.js";
import type { Chain } from "./chain.js";
import { writingTo } from "./connect.js";
import { hide } from "./copies.js";
import { addressOn, Mirror, standing } from "./mirror.js";
import { MAX_GROUP, tombstoneNote } from "./notes.js";
import { Outbox } from "./outbox.js";
import { refreshKey } from "./read.js";
import { type Planned, send } from "./send.js";

export interface Removed {
  tier: ChainTier;
  /** The tombstone's. */
  txid?: string;
}

/** Ends a chain fact. Undefined if there is none, and then nothing is paid. */
export function forgetOnChain(
  store: FactStore,
  settings: Settings,
  key: string,
  tier: ChainTier | undefined,
): Promise<Removed | undefined> {
  return writingTo(store, settings, key, async (chain) => {
    await refreshKey(chain, key);
    const removed = (await remove(chain, key, tier)) ?? removedEarlier(chain, key, tier);
    if (!removed) return dropStrayCopy(store, key, tier);
    const stays = "stay on the chain, encrypted, and whoever has the identity file can read them";
    store.warn("NOT_ERASED", `${quote(key)} is no longer recalled, but all values that it had ${stays}.`);
    return removed;
  });
}

/** After a local fact was forgotten: ends the chain values that it covered. Answers whether there were any. */
export async function forgetCovered(store: FactStore, settings: Settings, key: string): Promise<boolean> {
  const mirror = new Mirror(store);
  const covered = standing(mirror.stateOf(key));
  const unanswered = new Outbox(mirror, mirror.head().id).parcels().flatMap(({ steps }) => steps);
  const mayHaveLanded = unanswered.some((step) => step.key === key && step.value !== null);
  if (mayHaveLanded) store.warn("STILL_ON_CHAIN", `An unanswered write of ${quote(key)} may have reached the chain.`);
  if (covered.length === 0) return mayHaveLanded;
  store.database.writing(() => mirror.save({ ...mirror.stateOf(key), hidden: covered.map(({ txid }) => txid) }));
  try {
    const asset = covered.find(({ tier }) => tier === "mutable");
    if (asset) await writingTo(store, settings, key, (chain) => destroyIfUnchanged(chain, key, asset.txid));
  } catch (error) {
    if (!hasCode(error, "CHAIN_UNAVAILABLE", "CONFLICT")) throw error;
    store.warn(error.code, error.message);
  }
  store.index.writing(() => store.at(store.slotOf(addressOn(key))) ?? hide(store, mirror.stateOf(key)));
  return true;
}

/** All of them, or a duplicate would show through. The one that counts goes last. */
export async function destroyAssets(chain: Chain, key: string): Promise<void> {
  const steps = destructions(chain, key);
  while (steps.length > 0) await send(chain, steps.splice(0, MAX_GROUP));
}

async function remove(chain: Chain, key: string, tier: ChainTier | undefined): Promise<Removed | undefined> {
  const values = standing(chain.mirror.stateOf(key));
  const permanentAt = values.findIndex((value) => value.tier === "permanent");
  if (tier === "permanent") return permanentAt < 0 ? undefined : bury(chain, key, permanentAt === 0);
  const hasAsset = chain.assetsOf(key).length > 0;
  // Only the leftover asset of a fact that is now permanent can go without uncovering anything.
  if (permanentAt > 0 || (permanentAt === 0 && tier === undefined)) {
    const problem = `${quote(key)} ${permanentAt === 0 ? "is" : "has an older value that is"} permanent`;
    const advice = "Name the tier permanent to hide it with a tombstone, which costs a fee.";
    throw new ColonyMemoryError("IMMUTABLE", `${problem}, and cannot be erased. ${advice}`);
  }
  if (!hasAsset) return undefined;
  await destroyAssets(chain, key);
  return { tier: "mutable" };
}

/** An older mutable value would show through, so with `andAssets` it goes in the same group. */
async function bury(chain: Chain, key: string, andAssets: boolean): Promise<Removed> {
  const time = chain.store.now();
  const notes = [tombstoneNote({ key, user: chain.identity.address, time: isoTime(time) })];
  const steps = [
    ...(andAssets ? destructions(chain, key) : []),
    { key, tier: "permanent" as const, value: null, time, notes },
  ];
  while (steps.length > 0) await send(chain, steps.splice(0, MAX_GROUP));
  return { tier: "permanent", txid: chain.mirror.stateOf(key).permanent?.txid };
}

function destructions(chain: Chain, key: string): Planned[] {
  const time = chain.store.now();
  const ids = chain.assetsOf(key).toReversed();
  return ids.map((assetId) => ({ key, tier: "mutable", value: null, time, assetId, notes: [] }));
}

async function destroyIfUnchanged(chain: Chain, key: string, txid: string): Promise<void> {
  await chain.refresh({ patient: true });
  if (standing(chain.mirror.stateOf(key)).some((value) => value.txid === txid)) await destroyAssets(chain, key);
}

/** The repeat of a request whose answer was lost. */
function removedEarlier({ recovered, mirror }: Chain, key: string, tier: ChainTier | undefined): Removed | undefined {
  const step = recovered.findLast((one) => one.key === key && one.value === null && one.tier === (tier ?? "mutable"));
  return step && { tier: step.tier, txid: step.tier === "permanent" ? mirror.stateOf(key).permanent?.txid : undefined };
}

/** A copy from another network or wallet can only be dropped here, and only when its tier is named. */
function dropStrayCopy(store: FactStore, key: string, tier: ChainTier | undefined): Removed | undefined {
  return store.index.writing(() => {
    const row = store.at(store.slotOf(addressOn(key)));
    if (!row || isLocal(row.tier) || (tier && tier !== row.tier)) return undefined;
    if (!tier) {
      const advice = `Use that one's settings, or name the tier ${row.tier} to drop only this machine's copy.`;
      throw new ColonyMemoryError("IMMUTABLE", `${quote(key)} is on another network or wallet. ${advice}`);
    }
    erase(store, row);
    return { tier };
  });
}
