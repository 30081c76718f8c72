import type { SuggestedParams, Transaction } from "algosdk";
import { ColonyMemoryError } from "../../errors.js";
import type { Network } from "./algod.js";
import { ASSET_PREFIX } from "./notes.js";

export const VALID_ROUNDS = 1000;
/** A hundred times the usual fee. A node that asks for more does not get to empty the wallet. */
const MAX_FEE = 100_000;
const SOME_SIGNATURE = new Uint8Array(64).fill(1);

/** One transaction, before it has a network. */
export type Order =
  | { type: "create"; key: string; note: string }
  | { type: "update"; assetId: string; note: string }
  | { type: "destroy"; assetId: string }
  | { type: "pay"; note: string; to?: string; amount?: number };

/** Several orders become one atomic group. */
export async function buildGroup(orders: Order[], sender: string, network: Network): Promise<Transaction[]> {
  const sdk = await import("algosdk");
  const params: Omit<SuggestedParams, "fee"> = {
    flatFee: true,
    minFee: network.minFee,
    firstValid: network.round,
    lastValid: network.round + VALID_ROUNDS,
    genesisID: network.genesisId,
    genesisHash: new Uint8Array(Buffer.from(network.genesisHash, "base64")),
  };
  // An update that leaves a role out gives it up for good, and one that leaves all out destroys the asset.
  const roles = { manager: sender, reserve: sender, freeze: sender, clawback: sender };
  const build = (order: Order, fee: number): Transaction => {
    const common = {
      sender,
      suggestedParams: { ...params, fee },
      note: "note" in order ? new TextEncoder().encode(order.note) : undefined,
    };
    switch (order.type) {
      case "create": {
        const asset = { assetName: ASSET_PREFIX + order.key, unitName: "MEM", total: 1, decimals: 0 };
        return sdk.makeAssetCreateTxnWithSuggestedParamsFromObject({
          ...common,
          ...roles,
          ...asset,
          defaultFrozen: false,
        });
      }
      case "update":
        return sdk.makeAssetConfigTxnWithSuggestedParamsFromObject({
          ...common,
          ...roles,
          assetIndex: BigInt(order.assetId),
        });
      case "destroy":
        return sdk.makeAssetDestroyTxnWithSuggestedParamsFromObject({ ...common, assetIndex: BigInt(order.assetId) });
      case "pay":
        return sdk.makePaymentTxnWithSuggestedParamsFromObject({
          ...common,
          receiver: order.to ?? sender,
          amount: order.amount ?? 0,
        });
    }
  };
  const grouped = (group: Transaction[]): Transaction[] => (group.length > 1 ? sdk.assignGroupID(group) : group);
  // The node charges for each byte as signed. algosdk's estimate leaves out the group's id and the fee itself.
  const fees = grouped(orders.map((order) => build(order, MAX_FEE))).map((draft) =>
    Math.max(network.minFee, network.feePerByte * draft.attachSignature(sender, SOME_SIGNATURE).length),
  );
  if (fees.some((fee) => fee > MAX_FEE)) {
    const problem = `The node asks for a fee above ${algos(MAX_FEE)}. Nothing was paid. Wait, or use another node.`;
    throw new ColonyMemoryError("CHAIN_UNAVAILABLE", problem);
  }
  return grouped(orders.map((order, place) => build(order, fees[place] ?? network.minFee)));
}

export function algos(millionths: number): string {
  return `${millionths / 1_000_000} Algo`;
}
