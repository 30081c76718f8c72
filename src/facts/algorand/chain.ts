import { join } from "node:path";
import { expandPath, type Settings } from "../../config/settings.js";
import { ColonyMemoryError, quote } from "../../errors.js";
import { quoteSome } from "../../text/quote-some.js";
import { scrub } from "../erase.js";
import type { FactStore } from "../store.js";
import { type Account, Algod, type Fate, type Network } from "./algod.js";
import { readChanges } from "./changes.js";
import { updateCopy } from "./copies.js";
import { isLocalNetwork } from "./funding.js";
import { createIdentity, type Identity, readIdentity } from "./identity.js";
import { Indexer, type Scan } from "./indexer.js";
import { type Change, Mirror } from "./mirror.js";
import { Outbox, type Parcel } from "./outbox.js";
import { chainRefusal, endpointOf } from "./service.js";
import { VALID_ROUNDS } from "./transactions.js";

/** The part of the timeout that may go to waiting for the indexer. */
const PATIENCE = 1 / 5;

/** The identity that the settings name. One is made on first use, but never in place of one that was used. */
export async function identityFor(store: FactStore, { chain, dataDir }: Settings): Promise<Identity> {
  const path = chain.chainIdentity ? expandPath(chain.chainIdentity) : join(dataDir, "chain-identity.json");
  let identity = readIdentity(path);
  if (!identity && store.database.value("SELECT 1 FROM facts WHERE tier IN ('mutable', 'permanent')")) {
    const problem = `There are facts on the chain, but no identity at ${JSON.stringify(path)}.`;
    throw new ColonyMemoryError("FILE_ERROR", `${problem} Restore it, or set COLONY_MEMORY_CHAIN_IDENTITY.`);
  }
  if (!identity) {
    identity = await createIdentity(path);
    const made = `Made the wallet ${identity.address} in ${JSON.stringify(path)}.`;
    store.warn("NEW_IDENTITY", `${made} Back that file up: nothing else can read its facts on the chain.`);
  }
  await identity.check(store);
  return identity;
}

/** Connects, finds out what became of unanswered writes (waiting for those to `keys`), and runs `work`. */
export async function withChain<T>(
  store: FactStore,
  settings: Settings,
  identity: Identity,
  keys: string[],
  work: (chain: Chain) => Promise<T>,
): Promise<T> {
  const endpoint = endpointOf("algod", settings.chain);
  const algod = new Algod(endpoint, settings.network);
  try {
    const mirror = new Mirror(store);
    const known = mirror.head();
    const network = await algod.network();
    const isLocal = isLocalNetwork(network, endpoint.url);
    const id = `${network.genesisHash} ${identity.address} ${identity.fingerprint}`;
    const restarted = isLocal && network.round < Math.max(known.cursor, ...known.ownRounds);
    store.database.writing(() => {
      if (mirror.head().id === id && !restarted) return;
      mirror.reset(id);
      const kept = "This machine's copies of the facts there are kept; write them again to put them on this one.";
      if (known.id) store.warn("OTHER_CHAIN", `The network or the wallet is not the one used last. ${kept}`);
    });
    const chain = new Chain(store, settings, identity, algod, network, isLocal, id);
    await chain.catchUp(keys);
    const result = await work(chain);
    scrub(store);
    return result;
  } finally {
    await algod.close();
  }
}

/** One action's view of one wallet on one network. */
export class Chain {
  readonly mirror: Mirror;
  readonly outbox: Outbox;
  /** Steps that an earlier action sent without hearing back, and that this one found confirmed. */
  readonly recovered: Parcel["steps"] = [];
  account: Account = { balance: 0, spendable: 0, round: undefined, assets: new Map() };

  constructor(
    readonly store: FactStore,
    readonly settings: Settings,
    readonly identity: Identity,
    readonly algod: Algod,
    readonly network: Network,
    readonly isLocal: boolean,
    private readonly id: string,
  ) {
    this.mirror = new Mirror(store);
    this.outbox = new Outbox(this.mirror, id);
  }

  async catchUp(keys: string[]): Promise<void> {
    for (const parcel of this.outbox.parcels()) {
      let fate = await this.algod.fateOf(parcel.txid);
      if (fate.state === "waiting" && parcel.steps.some(({ key }) => keys.includes(key))) {
        fate = await this.algod.outcomeOf(parcel.txid, this.network.round);
        if (fate.state === "waiting") throw this.algod.unavailable("an earlier write to that key is not confirmed yet");
      }
      await this.settle(parcel, fate);
      if (fate.state === "confirmed") this.recovered.push(...parcel.steps);
    }
    this.account = await this.algod.account(this.identity.address);
  }

  /** Takes a parcel out of the outbox if its fate is final, and into the mirror if it is confirmed. */
  async settle(parcel: Parcel, fate: Fate): Promise<void> {
    if (fate.state === "refused") this.#commit([], () => this.outbox.remove(parcel));
    if (fate.state !== "confirmed") return;
    const changes: Change[] = [];
    for (const { key, tier, value, time, txid, assetId } of parcel.steps) {
      const entry = { value, time, txid, round: fate.round, offset: -1 };
      if (tier === "permanent" || assetId) {
        changes.push({ key, assetId, entry });
        continue;
      }
      const creation = txid === parcel.txid ? fate : await this.algod.fateOf(txid);
      if (creation.state !== "confirmed" || !creation.assetId) {
        throw this.algod.unavailable(`it does not tell the id of the asset for ${quote(key)}`);
      }
      changes.push({ key, assetId: creation.assetId, entry });
    }
    this.#commit(changes, () => {
      this.outbox.remove(parcel);
      this.mirror.noteOwnRound(fate.round);
    });
  }

  /** The ids of a key's assets, lowest first. From the node, which does not lag. */
  assetsOf(key: string): string[] {
    return [...this.account.assets].flatMap(([id, name]) => (name === key ? id : []));
  }

  /**
   * Reads what is new from the indexer, and answers how many rounds it is behind.
   * With `patient` it gets some seconds to catch up. Without, it gets only those seconds to answer at all.
   */
  async refresh({ patient }: { patient: boolean }): Promise<number> {
    const { chain: options, network } = this.settings;
    const endpoint = endpointOf("indexer", options);
    const seconds = network.timeoutSeconds * PATIENCE;
    const indexer = new Indexer(endpoint, patient ? network : { ...network, timeoutSeconds: seconds });
    const head = this.mirror.head();
    const source = endpoint.url.href;
    // Rounds that confirmed our own transactions are known without the indexer.
    let wanted = this.network.round;
    while (head.ownRounds.includes(wanted)) wanted--;
    try {
      const after = head.indexer === source ? head.cursor : 0;
      const scan = await indexer.scan(this.identity.address, after, wanted, patient ? seconds * 1000 : 0);
      this.#takeIn(scan, source, after);
      return Math.max(wanted - scan.round, 0);
    } finally {
      await indexer.close();
    }
  }

  #takeIn({ transactions, round: indexed }: Scan, indexer: string, after: number): void {
    const { store, account, network } = this;
    if (transactions.some((one) => (one["genesis-hash"] ?? network.genesisHash) !== network.genesisHash)) {
      throw chainRefusal("ALGOD_URL and INDEXER_URL are on different networks.");
    }
    const { changes, unfinished, unreadable } = readChanges(transactions, this.identity, account.assets, store.now());
    if (unreadable.size > 0) {
      const keys = quoteSome([...unreadable]);
      store.warn("UNREADABLE_NOTE", `Notes on the chain that this identity's key does not open were skipped: ${keys}.`);
    }
    const present = Math.min(network.round, account.round ?? network.round);
    // What came after the node named the assets is read again next time, and so are pages that may yet be completed.
    const awaited = unfinished.filter((round) => round > indexed - VALID_ROUNDS).map((round) => round - 1);
    const cursor = Math.max(after, Math.min(indexed, present, ...awaited));
    const seen = new Set(transactions.map(({ id }) => id));
    this.#commit([...changes, ...this.#destroyed(present)], () => {
      this.mirror.updateHead(({ ownRounds }) => ({
        indexer,
        cursor,
        ownRounds: ownRounds.filter((own) => own > cursor),
      }));
      for (const parcel of this.outbox.parcels()) {
        if (seen.has(parcel.txid)) this.recovered.push(...parcel.steps);
        if (seen.has(parcel.txid) || parcel.lastValid <= cursor) this.outbox.remove(parcel);
      }
      // Such as a fact that an ephemeral one covered until it expired.
      for (const state of this.mirror.withoutRows()) updateCopy(store, state, undefined);
    });
  }

  /** The assets that existed by `round`, and that the node no longer lists. */
  #destroyed(round: number): Change[] {
    return Object.entries(this.mirror.head().assets).flatMap(([assetId, key]) => {
      const entry = this.account.assets.has(assetId) ? undefined : this.mirror.stateOf(key).assets[assetId];
      return entry && entry.round <= round ? { key, assetId, entry: { ...entry, value: null } } : [];
    });
  }

  #commit(changes: Change[], more: () => void): void {
    this.store.database.writing(() => {
      if (this.mirror.head().id !== this.id) {
        const problem = "Another process uses these facts with another network or wallet.";
        throw new ColonyMemoryError("CONFLICT", `${problem} Give each its own COLONY_MEMORY_HOME.`);
      }
      for (const { state, before } of this.mirror.apply(changes)) updateCopy(this.store, state, before);
      more();
    });
  }
}

export function indexerBehind(rounds: number): string {
  return `The indexer is ${rounds} ${rounds === 1 ? "round" : "rounds"} behind the node`;
}
