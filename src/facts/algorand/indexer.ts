import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { Service } from "./service.js";

const TRANSACTION = z.object({
  id: z.string(),
  sender: z.string(),
  "confirmed-round": z.int(),
  "intra-round-offset": z.optional(z.int()),
  "round-time": z.optional(z.int()),
  "genesis-hash": z.optional(z.string()),
  note: z.nullish(z.string()),
  "payment-transaction": z.optional(z.object({ amount: z.optional(z.number()), receiver: z.optional(z.string()) })),
  "asset-config-transaction": z.optional(z.object({ "asset-id": z.optional(z.number()) })),
  "created-asset-index": z.optional(z.number()),
});
const PAGE = z.object({
  "current-round": z.int(),
  "next-token": z.nullish(z.string()),
  transactions: z.array(TRANSACTION),
});
const MAX_PAUSE_MS = 800;

export type Indexed = z.output<typeof TRANSACTION>;

export interface Scan {
  transactions: Indexed[];
  /** How far the indexer had got. */
  round: number;
}

/** The chain's past, some seconds behind the node. */
export class Indexer extends Service {
  /** All that touched an address after a round. Waits up to `patienceMs` for the indexer to reach `wanted`. */
  async scan(address: string, after: number, wanted: number, patienceMs: number): Promise<Scan> {
    // A default indexer refuses every filter but these.
    const path = `/v2/accounts/${address}/transactions?limit=1000${after > 0 ? `&min-round=${after + 1}` : ""}`;
    const deadline = performance.now() + patienceMs;
    let page = await this.get(path, PAGE);
    for (let pause = 50; page["current-round"] < wanted && performance.now() < deadline; pause *= 2) {
      await sleep(Math.min(pause, MAX_PAUSE_MS));
      page = await this.get(path, PAGE);
    }
    const scan: Scan = { transactions: [], round: page["current-round"] };
    const tokens = new Set<string>();
    // A short page need not be the last: a server may have a lower limit.
    while (page.transactions.length > 0) {
      scan.transactions.push(...page.transactions);
      const next = page["next-token"];
      if (!next) break;
      if (tokens.has(next)) throw this.unavailable("its pages run in a circle");
      tokens.add(next);
      page = await this.get(`${path}&next=${encodeURIComponent(next)}`, PAGE);
      scan.round = Math.min(scan.round, page["current-round"]);
    }
    return scan;
  }
}
