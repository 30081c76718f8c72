import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import algosdk from "algosdk";
import { encode, Ledger, Refusal } from "./algorand-ledger.js";

export const LOCALNET_TOKEN = "a".repeat(64);
const TOKEN_HEADERS = { algod: "x-algo-api-token", indexer: "x-indexer-api-token", kmd: "x-kmd-api-token" };
const ALLOWED_FILTERS = ["address", "min-round", "limit", "next"];
const base64 = (bytes) => bytes && Buffer.from(bytes).toString("base64");
const failure = (status, message) => ({ status, body: { message } });

/**
 * A strict algod, indexer and KMD on loopback, around one ledger. A test may set:
 * - `lagMs`: how long the indexer takes to see a block; `stalledAt`: the round past which it sees nothing
 * - `blocks`: "instant" (as LocalNet), "on wait" (when someone waits for one) or "never"
 * - `forgetful`: algod knows no confirmed transaction by its id; `pageSize`: the most that an indexer page holds
 * - `intercept(request, serve)`: answers in a service's place; "drop" cuts the connection
 */
export class AlgorandServer {
  requests = [];
  urls = {};
  handles = new Set();
  #servers = [];
  #blockTimes = new Map();

  static async start(settings = {}) {
    const server = new AlgorandServer(settings);
    for (const service of Object.keys(TOKEN_HEADERS)) await server.#listen(service);
    return server;
  }

  constructor({ genesisId = "dockernet-v1", ...settings }) {
    const defaults = {
      token: LOCALNET_TOKEN,
      prefix: "",
      lagMs: 0,
      blocks: "instant",
      pageSize: 10_000,
      feePerByte: 0,
    };
    Object.assign(this, defaults, settings);
    this.ledger = new Ledger(genesisId);
    // The first account is poor, as it may be on a real LocalNet.
    this.funders = [150_000, 4e12].map((balance) => {
      const account = algosdk.generateAccount();
      this.ledger.state.balances.set(account.addr.toString(), balance);
      return account;
    });
  }

  async stop() {
    for (const server of this.#servers.splice(0)) {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    }
  }

  makeBlock() {
    this.ledger.makeBlock();
    this.#blockTimes.set(this.ledger.round, performance.now());
  }

  /** The confirmed transactions that this address paid for. */
  paidBy(address) {
    return this.ledger.confirmed.filter(({ sender }) => sender === address);
  }

  async #listen(service) {
    const server = createServer(async (incoming, outgoing) => {
      const url = new URL(incoming.url, "http://loopback");
      const body = Buffer.concat(await incoming.toArray().catch(() => []));
      const path = url.pathname.startsWith(this.prefix) ? url.pathname.slice(this.prefix.length) : "";
      const request = {
        service,
        route: `${incoming.method} ${path}`,
        query: url.searchParams,
        body,
        headers: incoming.headers,
      };
      this.requests.push(request);
      const serve = () => this.#serve(request);
      const answer = await (this.intercept ? this.intercept(request, serve) : serve());
      if (answer === "drop") return outgoing.destroy();
      const raw = Buffer.isBuffer(answer.body);
      outgoing.writeHead(answer.status ?? 200, { "content-type": raw ? "application/msgpack" : "application/json" });
      outgoing.end(raw ? answer.body : JSON.stringify(answer.body));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.#servers.push(server);
    this.urls[service] = `http://127.0.0.1:${server.address().port}${this.prefix}`;
  }

  #serve(request) {
    if (request.headers[TOKEN_HEADERS[request.service]] !== this.token) return failure(401, "Invalid API Token");
    if (request.service === "kmd") return this.#kmd(request);
    return (request.service === "algod" ? this.#algod(request) : this.#indexer(request)) ?? failure(404, "Not Found");
  }

  #algod({ route, query, body, headers }) {
    const { ledger } = this;
    const [, kind, id] =
      /^GET \/v2\/(accounts|assets|transactions\/pending|status\/wait-for-block-after)\/(\w+)$/.exec(route) ?? [];
    if (kind?.startsWith("status") && Number(id) >= ledger.round && this.blocks !== "never") this.makeBlock();
    if (route === "GET /v2/status" || kind?.startsWith("status")) return { body: { "last-round": ledger.round } };
    if (route === "GET /v2/transactions/params") {
      const genesis = { "genesis-id": ledger.genesisId, "genesis-hash": base64(ledger.genesisHash) };
      return {
        body: {
          fee: this.feePerByte,
          "min-fee": 1000,
          "last-round": ledger.round,
          "consensus-version": "v41",
          ...genesis,
        },
      };
    }
    if (route === "POST /v2/transactions") {
      return headers["content-type"] === "application/x-binary" ? this.#submit(body) : failure(400, "not binary");
    }
    if (kind === "accounts") {
      if (!algosdk.isValidAddress(id)) return failure(400, "failed to parse the address");
      const holdings = {
        amount: ledger.balance(id),
        "min-balance": ledger.minBalance(id),
        "created-assets": ledger.assetsOf(id),
      };
      return { body: { address: id, round: ledger.round, ...holdings } };
    }
    if (kind === "assets") {
      const params = ledger.state.assets.get(Number(id));
      return params && { body: { index: Number(id), params } };
    }
    const entry = kind && ledger.byId.get(id);
    if (!entry || (this.forgetful && entry.round)) return undefined;
    if (query.get("format") !== "msgpack") return failure(400, "only msgpack is served here");
    const created = entry.assetId && !entry.txn.caid && { "asset-index": entry.assetId };
    return {
      body: encode({
        txn: entry.signed,
        "pool-error": "",
        ...(entry.round && { "confirmed-round": entry.round }),
        ...created,
      }),
    };
  }

  #submit(bytes) {
    try {
      const txId = this.ledger.accept(bytes, this.feePerByte);
      if (this.blocks === "instant") this.makeBlock();
      return { body: { txId } };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return failure(400, `TransactionPool.Remember: ${error.message}`);
    }
  }

  #indexer({ route, query }) {
    if (route.startsWith("GET /v2/blocks/")) return { body: { "genesis-hash": base64(this.ledger.genesisHash) } };
    const [, kind, id] = /^GET \/v2(?:\/(accounts|assets)\/(\w+))?\/transactions$/.exec(route) ?? [];
    if (!kind && route !== "GET /v2/transactions") return undefined;
    const disabled = [...query.keys()].find((name) => !ALLOWED_FILTERS.includes(name));
    if (disabled) return failure(400, `provided disabled parameter: ${disabled}`);
    let round = Math.min(this.ledger.round, this.stalledAt ?? Number.POSITIVE_INFINITY);
    while (this.#blockTimes.get(round) > performance.now() - this.lagMs) round--;
    const address = kind === "accounts" ? id : query.get("address");
    // A token is a place in the ledger, so that pages stay put while it grows.
    const after = query.has("next") ? Number(atob(query.get("next")).split("+")[0]) : undefined;
    const found = [...this.ledger.confirmed.entries()].filter(([place, entry]) => {
      if (entry.round > round || entry.round < Number(query.get("min-round"))) return false;
      if (after !== undefined && (address ? place >= after : place <= after)) return false;
      if (kind === "assets") return entry.assetId === Number(id);
      return !address || entry.sender === address || entry.receiver === address;
    });
    const page = (address ? found.reverse() : found).slice(
      0,
      Math.min(Number(query.get("limit") ?? 1000), this.pageSize),
    );
    const next = page.length > 0 ? btoa(`${page.at(-1)[0]}+>>>???`) : undefined;
    return {
      body: { "current-round": round, "next-token": next, transactions: page.map(([, entry]) => indexed(entry)) },
    };
  }

  #kmd({ route, body }) {
    const refuse = (status, message) => ({ status, body: { error: true, message } });
    if (route === "GET /v1/wallets") {
      return {
        body: {
          wallets: [
            { id: "other", name: "other" },
            { id: "default", name: "unencrypted-default-wallet" },
          ],
        },
      };
    }
    const asked = JSON.parse(body.toString() || "{}");
    if (route === "POST /v1/wallet/init") {
      if (asked.wallet_id !== "default" || asked.wallet_password !== "") return refuse(401, "wrong password");
      const token = randomUUID();
      this.handles.add(token);
      return { body: { wallet_handle_token: token } };
    }
    if (!this.handles.has(asked.wallet_handle_token)) return refuse(401, "handle does not exist");
    if (route === "POST /v1/key/list") return { body: { addresses: this.funders.map(({ addr }) => addr.toString()) } };
    if (route === "POST /v1/wallet/release" && this.handles.delete(asked.wallet_handle_token)) return { body: {} };
    if (route !== "POST /v1/transaction/sign") return refuse(404, "not found");
    const transaction = algosdk.decodeUnsignedTransaction(Buffer.from(asked.transaction, "base64"));
    const funder = this.funders.find(({ addr }) => addr.equals(transaction.sender));
    if (!funder || asked.wallet_password !== "") return refuse(400, "key does not exist in this wallet");
    return { body: { signed_transaction: base64(transaction.signTxn(funder.sk)) } };
  }
}

function indexed({ id, txn, sender, receiver, round, offset, assetId }) {
  const common = { id, sender, "tx-type": txn.type, "confirmed-round": round, "intra-round-offset": offset };
  const more = {
    fee: txn.fee,
    "first-valid": txn.fv,
    "last-valid": txn.lv,
    "genesis-hash": base64(txn.gh),
    note: base64(txn.note),
  };
  if (receiver) return { ...common, ...more, "payment-transaction": { amount: txn.amt ?? 0, receiver } };
  const params = txn.apar && { creator: sender, name: txn.apar.an, total: txn.apar.t ?? 0, decimals: 0 };
  const created = txn.caid ? undefined : assetId;
  return {
    ...common,
    ...more,
    "asset-config-transaction": { "asset-id": txn.caid ?? 0, params },
    "created-asset-index": created,
  };
}
