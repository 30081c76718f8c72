import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { isLoopback } from "../../config/vault-target.js";
import { bestEffort, ColonyMemoryError, quote } from "../../errors.js";
import { KEY_PATTERN } from "../fact.js";
import { ASSET_PREFIX } from "./notes.js";
import { Service } from "./service.js";

/** What an account, and each asset in it, locks up. Amounts are in millionths of an Algo. */
export const DEPOSIT = 100_000;
const PATIENCE_ROUNDS = 10;
/** algod gives every refusal status 400 and no code, so only its words tell those that pass by themselves. */
const PASSING =
  /reached capacity|pool is full|below threshold|no pending block evaluator|shutting down|space for transaction|txn dead|catch\w*[ -]?up/i;

const whole = () => z.int().check(z.minimum(0));
const PARAMS = z.object({
  fee: whole(),
  "min-fee": whole(),
  "last-round": whole(),
  "genesis-id": z.string(),
  "genesis-hash": z.base64(),
});
const ACCOUNT = z.object({
  amount: z.number(),
  "min-balance": z.optional(z.number()),
  round: z.optional(whole()),
  "total-created-assets": z.optional(whole()),
  "created-assets": z.nullish(
    z.array(z.object({ index: whole(), params: z.object({ name: z.optional(z.string()) }) })),
  ),
});
const STATUS = z.object({ "last-round": whole() });
const PENDING = z.object({
  "pool-error": z.optional(z.string()),
  "confirmed-round": z.optional(z.coerce.number()),
  "asset-index": z.optional(z.coerce.number()),
});

export interface Network {
  round: number;
  genesisId: string;
  /** Base64. */
  genesisHash: string;
  feePerByte: number;
  minFee: number;
}

export interface Account {
  balance: number;
  /** Negative while it lacks its own deposit. */
  spendable: number;
  round: number | undefined;
  /** The key of each fact's asset, by id, lowest first. */
  assets: Map<string, string>;
}

export type Fate =
  { state: "confirmed"; round: number; assetId: string | undefined } | Refused | { state: "waiting" | "unknown" };

interface Refused {
  state: "refused";
  reason: string;
  passing: boolean;
}

export function refusalOf({ reason, passing }: Refused): ColonyMemoryError {
  const message = `The node refused it: ${reason}. Nothing was paid or changed.${passing ? " Try again later." : ""}`;
  return new ColonyMemoryError("CHAIN_UNAVAILABLE", message, { retryable: passing });
}

/** What the node says of the wallet is older than what is known of it, so acting on it could make an asset twice. */
export class NodeBehind extends ColonyMemoryError {
  constructor(round: number) {
    super("CHAIN_UNAVAILABLE", `The node at ALGOD_URL has not reached round ${round} yet. Try again later.`);
  }
}

/** By its genesis, since a node on this machine may well serve MainNet. */
export function isLocalNetwork({ genesisId }: Pick<Network, "genesisId">, algod: URL): boolean {
  if (/^(mainnet|testnet|betanet|fnet|voi)/i.test(genesisId)) return false;
  return /^(dockernet|sandnet|devnet)-/.test(genesisId) || isLoopback(algod);
}

/** The node: it knows the present, and takes transactions. */
export class Algod extends Service {
  async network(): Promise<Network> {
    const params = await this.get("/v2/transactions/params", PARAMS);
    return {
      round: params["last-round"],
      genesisId: params["genesis-id"],
      genesisHash: params["genesis-hash"],
      feePerByte: params.fee,
      minFee: params["min-fee"],
    };
  }

  async account(address: string): Promise<Account> {
    const account = await this.get(`/v2/accounts/${encodeURIComponent(address)}`, ACCOUNT);
    const created = (account["created-assets"] ?? []).toSorted((a, b) => a.index - b.index);
    // An asset that is not listed would be taken for destroyed, and made again.
    if (created.length < (account["total-created-assets"] ?? 0))
      throw this.unavailable("it leaves out the wallet's assets");
    const assets = created.flatMap(({ index, params: { name = "" } }): [string, string][] => {
      const key = name.slice(ASSET_PREFIX.length);
      return name.startsWith(ASSET_PREFIX) && KEY_PATTERN.test(key) ? [[String(index), key]] : [];
    });
    const locked = Math.max(account["min-balance"] ?? 0, DEPOSIT * (1 + created.length));
    return {
      balance: account.amount,
      spendable: account.amount - locked,
      round: account.round,
      assets: new Map(assets),
    };
  }

  /** The account as of `round` or later. One URL may stand for several nodes, so the answer itself must say so. */
  async accountSince(address: string, round: number, patienceMs: number): Promise<Account> {
    const deadline = performance.now() + patienceMs;
    do {
      await this.get(`/v2/status/wait-for-block-after/${round - 1}`, STATUS).catch(() => undefined);
      const account = await this.account(address).catch(() => undefined);
      if (account && (account.round ?? round) >= round) return account;
      await sleep(100);
    } while (performance.now() < deadline);
    throw new NodeBehind(round);
  }

  async fateOf(txid: string): Promise<Fate> {
    const response = await this.send({ method: "GET", path: `/v2/transactions/pending/${txid}?format=msgpack` }, 404);
    if (response.status === 404) return { state: "unknown" };
    const { decodeObj } = await import("algosdk");
    const pending = this.checked(
      bestEffort(() => decodeObj(response.body)),
      PENDING,
    );
    const { "confirmed-round": round, "asset-index": assetId, "pool-error": reason } = pending;
    if (round) return { state: "confirmed", round, assetId: assetId ? String(assetId) : undefined };
    return reason ? { state: "refused", reason: quote(reason), passing: PASSING.test(reason) } : { state: "waiting" };
  }

  /** Sends a signed group, and waits for it. The chain takes the same bytes only once, so repeating this is safe. */
  async submit(signed: Buffer, txid: string, round: number): Promise<Fate> {
    const headers = { "content-type": "application/x-binary" };
    const response = await this.send({ method: "POST", path: "/v2/transactions", headers, body: signed }, 400);
    if (response.status === 200) return this.outcomeOf(txid, round);
    // What was refused may be a repeat, after the answer to the first try was lost.
    if ((await this.fateOf(txid)).state !== "unknown") return this.outcomeOf(txid, round);
    const words = response.body.toString();
    if (/already in (the )?(ledger|pool)/i.test(words)) return { state: "unknown" };
    return { state: "refused", reason: this.reasonOf(response), passing: PASSING.test(words) };
  }

  /** Waits some rounds for a transaction to be confirmed or thrown out. */
  async outcomeOf(txid: string, since: number): Promise<Fate> {
    for (let waited = 0, round = since; ; waited++) {
      const fate = await this.fateOf(txid);
      if (fate.state === "confirmed" || fate.state === "refused" || waited === PATIENCE_ROUNDS) return fate;
      round = (await this.get(`/v2/status/wait-for-block-after/${round}`, STATUS))["last-round"];
    }
  }
}
