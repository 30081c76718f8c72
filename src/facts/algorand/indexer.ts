import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { chainRefusal, Service } from "./service.js";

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
const BLOCK = z.object({ "genesis-hash": z.string() });
const MAX_PAUSE_MS = 800;

export type Indexed = z.output<typeof TRANSACTION>;

export interface Scan {
  /** Only those that the address itself sent, since anyone can seal an envelope for its key. */
  transactions: Indexed[];
  /** How far the indexer had got. */
  round: number;
  /** It went on from an earlier try, and so lacks what came since that one began. */
  resumed: boolean;
}

export interface Page {
  transactions: Indexed[];
  round: number;
  /** Absent on the last. */
  next?: string;
}

/** Where a scan keeps its pages, so that one which outlasts the timeout goes on where it stopped. */
export interface KeptPages {
  get(path: string): Page | undefined;
  keep(path: string, page: Page): void;
  drop(): void;
}

interface Query {
  address: string;
  genesisHash: string;
  after: number;
  /** It waits up to `patienceMs` for the indexer to reach this round. */
  wanted: number;
  patienceMs: number;
}

/** The chain's past, some seconds behind the node. */
export class Indexer extends Service {
  /** All that an address sent after a round. */
  async scan(query: Query, kept: KeptPages): Promise<Scan> {
    const { address, after } = query;
    // A default indexer refuses every filter but these.
    const first = `/v2/accounts/${address}/transactions?limit=1000${after > 0 ? `&min-round=${after + 1}` : ""}`;
    const scan: Scan = { transactions: [], round: Infinity, resumed: false };
    const visited = new Set<string>();
    for (let path = first; !visited.has(path); ) {
      visited.add(path);
      const old = kept.get(path);
      const page = old ?? (path === first ? await this.#firstPage(path, query) : await this.#page(path, query));
      scan.transactions.push(...page.transactions);
      scan.round = Math.min(scan.round, page.round);
      scan.resumed ||= old !== undefined;
      if (!page.next) return scan;
      if (!old) kept.keep(path, page);
      path = `${first}&next=${encodeURIComponent(page.next)}`;
    }
    kept.drop();
    throw this.unavailable("its pages run in a circle");
  }

  async #firstPage(path: string, query: Query): Promise<Page> {
    const deadline = performance.now() + query.patienceMs;
    let page = await this.#page(path, query);
    // On another network the wallet has no past, which would read as having no facts.
    if (page.transactions.length === 0) checkNetwork(await this.#witnesses(page.round), query);
    for (let pause = 50; page.round < query.wanted && performance.now() < deadline; pause *= 2) {
      await sleep(Math.min(pause, MAX_PAUSE_MS));
      page = await this.#page(path, query);
    }
    return page;
  }

  async #page(path: string, query: Query): Promise<Page> {
    const { transactions, "current-round": round, "next-token": next } = await this.get(path, PAGE);
    checkNetwork(transactions, query);
    return {
      transactions: transactions.filter(({ sender }) => sender === query.address),
      round,
      // A short page need not be the last: a server may have a lower limit.
      next: (transactions.length > 0 && next) || undefined,
    };
  }

  /** The indexer has no route for its network's name, but a block bears it, and so does anyone's transaction. */
  async #witnesses(round: number): Promise<Witness[]> {
    const block = await this.getIfOffered(`/v2/blocks/${round}?header-only=true`, BLOCK);
    return block ? [block] : ((await this.getIfOffered("/v2/transactions?limit=1", PAGE))?.transactions ?? []);
  }
}

type Witness = Pick<Indexed, "genesis-hash">;

function checkNetwork(witnesses: Witness[], { genesisHash }: Query): void {
  if (witnesses.every((witness) => (witness["genesis-hash"] ?? genesisHash) === genesisHash)) return;
  throw chainRefusal("ALGOD_URL and INDEXER_URL are on different networks.");
}
