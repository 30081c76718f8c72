import { ColonyMemoryError, hasCode } from "../../errors.js";
import { DEPOSIT, type Fate, refusalOf } from "./algod.js";
import { type Chain, indexerBehind } from "./chain.js";
import { ensureFunds } from "./funding.js";
import type { Parcel, Step } from "./outbox.js";
import { buildGroup, type Order, VALID_ROUNDS } from "./transactions.js";

/** A step with its notes: one for each page, and none to destroy an asset. */
export interface Planned extends Step {
  notes: string[];
}

/**
 * Puts steps on the chain, all or none, and returns once they are confirmed and in the mirror.
 * `charge` runs in the transaction that records them, and may still refuse.
 */
export async function send(chain: Chain, steps: Planned[], charge?: () => void): Promise<void> {
  const { store, outbox, identity, network } = chain;
  const earlier = outbox
    .parcels()
    .filter((parcel) => parcel.steps.some((old) => steps.some(({ key }) => key === old.key)));
  const same = earlier.find((parcel) => wishOf(parcel.steps) === wishOf(steps));
  if (same && (await finishes(chain, same, steps))) return;

  const orders = steps.flatMap(ordersOf);
  const group = await buildGroup(orders, identity.address, network);
  const signingKey = await identity.signingKey();
  const count = (type: Order["type"]): number => orders.filter((order) => order.type === type).length;
  const fees = group.reduce((total, { fee }) => total + Number(fee), 0);
  await ensureFunds(chain, fees, DEPOSIT * (count("create") - count("destroy")));

  const ids = group.map((transaction) => transaction.txID());
  const parcel = store.database.writing(() => {
    charge?.();
    for (const replaced of earlier) outbox.remove(replaced);
    return outbox.add({
      txid: ids[0] ?? "",
      signed: Buffer.concat(group.map((transaction) => transaction.signTxn(signingKey))).toString("base64"),
      lastValid: network.round + VALID_ROUNDS,
      steps: steps.map(({ notes, ...step }) => ({ ...step, txid: ids.splice(0, notes.length || 1)[0] ?? "" })),
    });
  });
  const fate = await submit(chain, parcel);
  await chain.settle(parcel, fate);
  if (fate.state === "refused") throw refusalOf(fate);
  if (fate.state !== "confirmed") throw uncertain(chain.algod.unavailable("it has not confirmed the transaction"));
}

/** Sees an unanswered try of the same steps through. False only if it is not on the chain, and cannot get there. */
async function finishes(chain: Chain, parcel: Parcel, steps: Step[]): Promise<boolean> {
  const sameAssets = parcel.steps.every(({ assetId }, index) => assetId === steps[index]?.assetId);
  if (sameAssets && chain.network.round < parcel.lastValid) {
    const fate = await submit(chain, parcel);
    if (fate.state === "waiting") throw uncertain(chain.algod.unavailable("it has not confirmed the transaction"));
    if (fate.state === "confirmed") {
      await chain.settle(parcel, fate);
      return true;
    }
  }
  // The node forgets transactions, so only the indexer can tell.
  const behind = await chain.refresh({ patient: true });
  if (parcel.steps.some((step) => hasLanded(chain, step))) return true;
  if (behind > 0) throw uncertain(new ColonyMemoryError("CHAIN_UNAVAILABLE", `${indexerBehind(behind)}.`));
  return false;
}

/** The mirror is asked too, as another process may have been the one to see it. */
function hasLanded({ recovered, mirror }: Chain, { key, txid }: Parcel["steps"][number]): boolean {
  const { permanent, assets } = mirror.stateOf(key);
  return [...recovered, permanent, ...Object.values(assets)].some((known) => known?.txid === txid);
}

async function submit({ algod, network }: Chain, { signed, txid }: Parcel): Promise<Fate> {
  try {
    return await algod.submit(Buffer.from(signed, "base64"), txid, network.round);
  } catch (error) {
    throw hasCode(error, "CHAIN_UNAVAILABLE") ? uncertain(error) : error;
  }
}

function uncertain(error: ColonyMemoryError): ColonyMemoryError {
  return error.retold(
    `${error.message} The change may have reached the chain. Repeating the request never pays twice.`,
  );
}

function wishOf(steps: Step[]): string {
  return JSON.stringify(steps.map(({ key, tier, value }) => [key, tier, value]));
}

function ordersOf({ key, tier, assetId, notes }: Planned): Order[] {
  if (tier === "permanent") return notes.map((note) => ({ type: "pay", note }));
  if (assetId === undefined) return notes.map((note) => ({ type: "create", key, note }));
  return notes.length > 0 ? notes.map((note) => ({ type: "update", assetId, note })) : [{ type: "destroy", assetId }];
}
