import type { SuggestedParams, Transaction } from "algosdk";
import type { Network } from "./algod.js";
import { ASSET_PREFIX } from "./notes.js";
import { chainRefusal } from "./service.js";

export const VALID_ROUNDS = 1000;
/** A hundred times the usual fee. A node that asks for more does not get to empty the wallet. */
const MAX_FEE = 100_000;

/** One transaction, before it has a network. */
export type Order =
  | { type: "create"; key: string; note: string }
  | { type: "update"; assetId: string; note: string }
  | { type: "destroy"; assetId: string }
  | { type: "pay"; note: string; to?: string; amount?: number };

/** Several orders become one atomic group. */
export async function buildGroup(orders: Order[], sender: string, network: Network): Promise<Transaction[]> {
  const sdk = await import("algosdk");
  const suggestedParams: SuggestedParams = {
    fee: network.feePerByte,
    minFee: network.minFee,
    firstValid: network.round,
    lastValid: network.round + VALID_ROUNDS,
    genesisID: network.genesisId,
    genesisHash: new Uint8Array(Buffer.from(network.genesisHash, "base64")),
  };
  // An update that leaves a role out gives it up for good, and one that leaves all out destroys the asset.
  const roles = { manager: sender, reserve: sender, freeze: sender, clawback: sender };
  const build = (order: Order): Transaction => {
    const common = {
      sender,
      suggestedParams,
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
  const group = orders.map(build);
  if (group.some(({ fee }) => fee > MAX_FEE)) {
    throw chainRefusal(`The node asks for a fee above ${algos(MAX_FEE)}. Nothing was paid. Wait, or use another node.`);
  }
  return group.length > 1 ? sdk.assignGroupID(group) : group;
}

export function algos(millionths: number): string {
  return `${millionths / 1_000_000} Algo`;
}
