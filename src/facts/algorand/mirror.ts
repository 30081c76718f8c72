import { sha256Hex } from "../../crypto/hash.js";
import { ColonyMemoryError } from "../../errors.js";
import { type Address, type ChainTier, GLOBAL_SCOPE } from "../fact.js";
import { CHAIN_HEAD, CHAIN_KEY, readMeta, writeMeta } from "../schema.js";
import type { FactStore } from "../store.js";
import type { KeptPages, Page } from "./indexer.js";

/** A value on the chain, and where it stands. */
export interface Entry {
  /** Null for a tombstone, or an asset that is destroyed. */
  value: string | null;
  time: number;
  txid: string;
  round: number;
  /** Its place in the round. -1 for our own, until the indexer tells. */
  offset: number;
}

export interface Change {
  key: string;
  /** Absent in the permanent tier. */
  assetId?: string;
  entry: Entry;
}

/** The last word on one key, in both tiers. */
export interface KeyState {
  key: string;
  permanent?: Entry;
  assets: Record<string, Entry>;
  /** The transactions whose values were forgotten here, while they stayed on the chain. */
  hidden?: string[];
}

export interface Standing extends Entry {
  value: string;
  tier: ChainTier;
  assetId?: string;
}

export interface Head {
  /** The network, the wallet and its key. */
  id: string;
  /** Which indexer was read, and up to which round. */
  indexer: string;
  cursor: number;
  /** Rounds past the cursor that confirmed a transaction of ours. */
  ownRounds: number[];
  /** Keys by id, for the assets that have a value. */
  assets: Record<string, string>;
}

const MAX_OWN_ROUNDS = 1000;
const PAGE = "chain page ";

export const isAfter = (one: Entry, other: Entry): boolean =>
  (one.round - other.round || one.offset - other.offset) > 0;
export const addressOn = (key: string): Address => ({ key, scope: GLOBAL_SCOPE });

/** A key's values, at most one a tier. The first, which was confirmed last, is the fact. */
export function standing({ permanent, assets }: KeyState): Standing[] {
  const live = Object.entries(assets).filter(([, { value }]) => value !== null);
  // Of two assets with one name, fledge reads the lower id.
  const [assetId, asset] = live.sort(([a], [b]) => Number(a) - Number(b))[0] ?? [];
  const found: Standing[] = [];
  if (asset && asset.value !== null) found.push({ ...asset, value: asset.value, tier: "mutable", assetId });
  if (permanent && permanent.value !== null) found.push({ ...permanent, value: permanent.value, tier: "permanent" });
  return found.sort((a, b) => (isAfter(a, b) ? -1 : 1));
}

/**
 * What this machine knows of the chain, from the indexer and from its own writes, sealed in the store's `meta` table.
 * A change applies only if it is later than what is known, so a lagging indexer never takes a write back.
 */
export class Mirror {
  constructor(private readonly store: FactStore) {}

  head(): Head {
    return this.read<Head>(CHAIN_HEAD) ?? { id: "", indexer: "", cursor: 0, ownRounds: [], assets: {} };
  }

  updateHead(change: (head: Head) => Partial<Head>): void {
    this.store.database.writing(() => {
      const head = this.head();
      const changed = { ...head, ...change(head) };
      if (JSON.stringify(changed) !== JSON.stringify(head)) this.write(CHAIN_HEAD, changed);
    });
  }

  noteOwnRound(round: number): void {
    this.updateHead(({ ownRounds }) => ({ ownRounds: [...ownRounds, round].slice(-MAX_OWN_ROUNDS) }));
  }

  /** The last round that the chain is known to have reached. */
  knownRound(): number {
    const { cursor, ownRounds } = this.head();
    return Math.max(cursor, ...ownRounds);
  }

  pagesOf(indexer: string): KeptPages {
    const nameOf = (path: string): string => PAGE + sha256Hex(indexer + path);
    return {
      get: (path) => this.read<Page>(nameOf(path)),
      keep: (path, page) => this.store.database.writing(() => this.write(nameOf(path), page)),
      drop: () => this.dropPages(),
    };
  }

  dropPages(): void {
    this.store.database.run("DELETE FROM meta WHERE name GLOB ?", `${PAGE}*`);
  }

  /** Starts afresh for another network or wallet. The facts' local copies stay. */
  reset(id: string): void {
    this.store.database.writing(() => {
      this.store.database.run("DELETE FROM meta WHERE name GLOB ?", `${CHAIN_KEY}*`);
      this.dropPages();
      this.updateHead(() => ({ id, cursor: 0, ownRounds: [], assets: {} }));
    });
  }

  stateOf(key: string): KeyState {
    return this.read<KeyState>(this.#nameOf(key)) ?? { key, assets: {} };
  }

  save(state: KeyState): void {
    this.write(this.#nameOf(state.key), state);
  }

  /** The keys that have no row among the facts. */
  withoutRows(): KeyState[] {
    const sql = "SELECT name FROM meta WHERE name GLOB ? AND substr(name, ?) NOT IN (SELECT slot FROM facts)";
    const names = this.store.database.rows<[string]>(sql, `${CHAIN_KEY}*`, CHAIN_KEY.length + 1);
    return names.flatMap(([name]) => this.read<KeyState>(name) ?? []);
  }

  /** Takes changes in, and returns each key that they moved with the fact that it had before. Call it while writing. */
  apply(changes: Change[]): { state: KeyState; before: Standing | undefined }[] {
    const moved = new Map<string, { state: KeyState; before: Standing | undefined }>();
    const { assets } = this.head();
    for (const { key, assetId, entry } of changes) {
      const state = moved.get(key)?.state ?? this.stateOf(key);
      const known = assetId ? state.assets[assetId] : state.permanent;
      const destroys = assetId !== undefined && entry.value === null;
      if (known && ((assetId && known.value === null) || !(destroys || isAfter(entry, known)))) continue;
      if (!moved.has(key)) moved.set(key, { state, before: standing(state)[0] });
      if (assetId === undefined) {
        state.permanent = entry;
        continue;
      }
      state.assets[assetId] = entry;
      if (destroys) delete assets[assetId];
      else assets[assetId] = key;
    }
    for (const { state } of moved.values()) this.save(state);
    this.updateHead(() => ({ assets }));
    return [...moved.values()];
  }

  read<T>(name: string): T | undefined {
    const { database, sealer } = this.store;
    const sealed = readMeta(database, name);
    if (sealed === undefined) return undefined;
    const value = sealer.openJson<T>(Buffer.from(sealed, "base64"), name);
    if (value) return value;
    const problem = `What ${JSON.stringify(database.path)} knows of the chain is damaged.`;
    throw new ColonyMemoryError(
      "INTEGRITY_FAILED",
      `${problem} Restore it, or export its facts and move its folder aside.`,
    );
  }

  write(name: string, value: object): void {
    writeMeta(this.store.database, name, this.store.sealer.seal(JSON.stringify(value), name).toString("base64"));
  }

  #nameOf(key: string): string {
    return CHAIN_KEY + this.store.slotOf(addressOn(key));
  }
}
