import type { Settings } from "../../config/settings.js";
import { ColonyMemoryError, quote, quoteSome } from "../../errors.js";
import { counted } from "../../text/amounts.js";
import type { FactStore } from "../store.js";
import { type Account, Algod, type Fate, type Network } from "./algod.js";
import { readChanges } from "./changes.js";
import { updateCopy } from "./copies.js";
import type { Identity } from "./identity.js";
import { Indexer, type Scan } from "./indexer.js";
import { type Change, Mirror } from "./mirror.js";
import { Outbox, type Parcel } from "./outbox.js";
import { endpointOf } from "./service.js";
import { VALID_ROUNDS } from "./transactions.js";

/** The part of the timeout that may go to waiting for the indexer, or for a node that lags. */
const PATIENCE = 1 / 5;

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
    await this.readAccount();
  }

  /** Reads the wallet as of a round that is not before anything known of it. */
  async readAccount(round = this.mirror.knownRound()): Promise<void> {
    const { address } = this.identity;
    this.account = await this.algod.account(address);
    if (this.#accountRound >= round) return;
    const timeoutSeconds = this.settings.network.timeoutSeconds * PATIENCE;
    const waiter = new Algod(this.algod.endpoint, { ...this.settings.network, timeoutSeconds });
    this.account = await waiter.accountSince(address, round, timeoutSeconds * 1000).finally(() => waiter.close());
  }

  get #accountRound(): number {
    return this.account.round ?? this.network.round;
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

  /** The ids of a key's assets, lowest first. From the node, which is ahead of the indexer. */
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
    const { genesisHash } = this.network;
    const source = `${endpoint.url.href} ${genesisHash}`;
    const { ownRounds } = this.mirror.head();
    // Rounds that confirmed our own transactions are known without the indexer.
    let wanted = this.network.round;
    while (ownRounds.includes(wanted)) wanted--;
    const query = { address: this.identity.address, genesisHash, wanted, patienceMs: patient ? seconds * 1000 : 0 };
    try {
      for (;;) {
        const head = this.mirror.head();
        const after = head.indexer === source ? head.cursor : 0;
        const scan = await indexer.scan({ ...query, after }, this.mirror.pagesOf(source));
        const newest = scan.transactions.reduce((last, one) => Math.max(last, one["confirmed-round"]), 0);
        if (newest > this.#accountRound) await this.readAccount(newest);
        this.#takeIn(scan, source, after);
        if (!scan.resumed) return Math.max(wanted - scan.round, 0);
      }
    } finally {
      await indexer.close();
    }
  }

  #takeIn({ transactions, round: indexed }: Scan, indexer: string, after: number): void {
    const { store, account } = this;
    const { changes, unfinished, unreadable } = readChanges(transactions, this.identity, account.assets, store.now());
    if (unreadable.size > 0) {
      const keys = quoteSome([...unreadable]);
      store.warn("UNREADABLE_NOTE", `Notes on the chain that this identity's key does not open were skipped: ${keys}.`);
    }
    const present = this.#accountRound;
    // What came after the node named the assets is read again next time, and so are pages that may yet be completed.
    const awaited = unfinished.filter((round) => round > indexed - VALID_ROUNDS).map((round) => round - 1);
    const cursor = Math.max(after, Math.min(indexed, present, ...awaited));
    const seen = new Set(transactions.map(({ id }) => id));
    this.#commit([...changes, ...this.#destroyed(present)], () => {
      this.mirror.dropPages();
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
    this.store.index.writing(() => {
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
  return `The indexer is ${counted(rounds, "round")} behind the node`;
}
