import type { FactSettings } from "../config/settings.js";
import { bestEffort, type Warn } from "../errors.js";
import { TERMS_VERSION } from "../text/terms.js";
import { addressId, chosenKey } from "./address.js";
import type { Database } from "./database.js";
import type { Parameter } from "./driver.js";
import type { Address, Fact, Tier } from "./fact.js";
import { zeroFreeSpace } from "./free-space.js";
import { nextId } from "./ids.js";
import { discardIndexes } from "./mend.js";
import { readMeta, TERMS, writeMeta } from "./schema.js";
import type { Sealer } from "./sealer.js";
import { type Entry, WordIndex } from "./word-index.js";

/** What is known of a stored fact even when it is damaged. */
export interface Row {
  id: number;
  slot: string;
  tier: Tier;
  private: boolean;
  stamp: number;
  /** Null if it does not decrypt. */
  fact: Fact | null;
}

export interface Surroundings {
  settings: FactSettings;
  warn: Warn;
  now(): Date;
}

type Columns = [id: number, slot: string, tier: Tier, isPrivate: number, stamp: number, sealed: Buffer];

const COLUMNS = "id, slot, tier, private, stamp, sealed";
const SELECT = `SELECT ${COLUMNS} FROM facts f`;
/** OpenSSL and SQLite each run quicker when they do not take turns in the processor's cache. */
const SEALED_AT_ONCE = 200;

export function entryOf(fact: Fact): Entry {
  return { value: fact.value, about: [chosenKey(fact) ?? "", ...fact.tags].join("\n"), tags: fact.tags };
}

/** The rows of one store, kept in step with their ledger, index and vectors. Callers choose the transaction. */
export class FactStore {
  readonly index: WordIndex;
  readonly settings: FactSettings;
  readonly warn: Warn;
  readonly now: () => number;

  constructor(
    readonly database: Database,
    readonly sealer: Sealer,
    surroundings: Surroundings,
  ) {
    this.index = new WordIndex(database, sealer, () => {
      discardIndexes(database);
      this.index.writingOnce(() => this.#reindex());
    });
    this.settings = surroundings.settings;
    this.warn = surroundings.warn;
    this.now = () => surroundings.now().getTime();
  }

  slotOf(address: Address): string {
    return this.slotOfId(addressId(address));
  }

  /** The same from an `addressId`. */
  slotOfId(id: string): string {
    return this.sealer.hash("slot", id);
  }

  /** `clause` follows `FROM facts f`. Expired rows are included unless it says otherwise. */
  select(clause: string, ...parameters: (string | number)[]): Row[] {
    return this.database.rows<Columns>(`${SELECT} ${clause}`, ...parameters).map((columns) => this.#rowOf(columns));
  }

  /** The same for any number of rows. Call it within a transaction. */
  *each(clause: string, ...parameters: (string | number)[]): Generator<Row> {
    for (const columns of this.database.each<Columns>(COLUMNS, "facts", clause, ...parameters))
      yield this.#rowOf(columns);
  }

  /** In their order, without those that are not there. */
  *withIds(ids: number[]): Generator<Row> {
    for (const columns of this.database.withIds<Columns>(COLUMNS, "facts", ids)) yield this.#rowOf(columns);
  }

  at(slot: string): Row | undefined {
    const columns = this.database.row<Columns>(`${SELECT} WHERE slot = ?`, slot);
    return columns && this.#rowOf(columns);
  }

  count(): number {
    return this.database.value<number>("SELECT count(*) FROM facts") ?? 0;
  }

  hasChainCopies(): boolean {
    return this.database.value("SELECT 1 FROM facts WHERE tier IN ('mutable', 'permanent')") === 1;
  }

  /** The facts of these rows, with a warning if one is damaged. */
  readable(rows: Pick<Row, "fact">[]): Fact[] {
    const facts = rows.flatMap((row) => row.fact ?? []);
    if (facts.length < rows.length) this.warn("DAMAGED_FACT", "A stored fact does not decrypt, and was left out.");
    return facts;
  }

  /** Stores `fact` in place of `old`, the row now at its address. Another value goes to the ledger. */
  put(fact: Fact, old: Row | undefined, slot = this.slotOf(fact)): void {
    const id = old?.fact && old.fact.source === fact.source ? old.id : this.#nextId(fact);
    const sameValue = old?.fact?.value === fact.value;
    if (old && !sameValue) {
      const sql = "INSERT INTO ledger SELECT NULL, slot, private, stamp, ?, sealed FROM facts WHERE id = ?";
      this.database.run(sql, fact.updatedAt, old.id);
    }
    if (old) this.#vacate(old, { keepVector: sameValue && id === old.id });
    this.#insert(id, fact, this.#columnsOf(fact, slot));
  }

  /** Whether these slots all differ, and none has a fact or a tombstone. */
  areUnused(slots: string[]): boolean {
    const sql = `SELECT 1 FROM json_each(?)
      WHERE value IN (SELECT slot FROM facts) OR value IN (SELECT slot FROM tombstones) LIMIT 1`;
    return new Set(slots).size === slots.length && !this.database.value(sql, JSON.stringify(slots));
  }

  /** As `put` for each, into unused slots. */
  putNew(facts: Fact[], slots: string[]): void {
    let [id, source] = [0, facts[0]?.source];
    for (let start = 0; start < facts.length; start += SEALED_AT_ONCE) {
      const rows = facts
        .slice(start, start + SEALED_AT_ONCE)
        .map((fact, at) => ({ fact, columns: this.#columnsOf(fact, slots[start + at]) }));
      for (const { fact, columns } of rows) {
        id = id > 0 && fact.source === source ? id + 1 : this.#nextId(fact);
        source = fact.source;
        this.#insert(id, fact, columns);
      }
    }
  }

  /** Removes a row with all that belongs to it. */
  remove(row: Row): void {
    this.#vacate(row, { keepVector: false });
    this.database.run("DELETE FROM ledger WHERE slot = ?", row.slot);
    this.database.run("DELETE FROM twins WHERE slot = ?1 OR kept = ?1", row.slot);
  }

  /** Makes the index anew in one transaction, if it is from other rules. */
  updateIndex(): void {
    if (this.#isIndexCurrent()) return;
    this.index.writing(() => this.#reindex());
    // So that the next forget need not.
    if (this.count() > 0) bestEffort(() => zeroFreeSpace(this.database));
  }

  seal(fact: Fact, slot: string): Buffer {
    return this.sealer.seal(JSON.stringify(fact), `fact ${slot}`);
  }

  unseal(sealed: Buffer, slot: string): Fact | null {
    return this.sealer.openJson(sealed, `fact ${slot}`);
  }

  #isIndexCurrent(): boolean {
    return readMeta(this.database, TERMS) === String(TERMS_VERSION);
  }

  #reindex(): void {
    // Another process may have been first.
    if (this.#isIndexCurrent()) return;
    this.database.exec("DELETE FROM postings; DELETE FROM sums");
    writeMeta(this.database, TERMS, String(TERMS_VERSION));
    for (const { id, fact } of this.each("ORDER BY id")) if (fact) this.index.add(id, entryOf(fact));
  }

  #rowOf([id, slot, tier, isPrivate, stamp, sealed]: Columns): Row {
    return { id, slot, tier, private: isPrivate !== 0, stamp, fact: this.unseal(sealed, slot) };
  }

  #nextId(fact: Fact): number {
    return nextId(this.database, this.#sourceHash(fact));
  }

  #sourceHash({ source }: Fact): string | null {
    return source === undefined ? null : this.sealer.hash("source", source);
  }

  #insert(id: number, fact: Fact, columns: Parameter[]): void {
    this.database.run("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", id, ...columns);
    this.index.add(id, entryOf(fact));
  }

  /** Those after `id`. */
  #columnsOf(fact: Fact, slot = this.slotOf(fact)): Parameter[] {
    return [
      slot,
      this.sealer.hash("name", fact.key),
      this.sealer.hash("scope", fact.scope),
      this.#sourceHash(fact),
      fact.tier,
      fact.kind,
      Number(fact.private),
      fact.stamp,
      fact.updatedAt,
      fact.expiresAt ?? null,
      this.seal(fact, slot),
    ];
  }

  #vacate(row: Row, { keepVector }: { keepVector: boolean }): void {
    this.index.remove(row.id, row.fact && entryOf(row.fact));
    if (!keepVector) this.database.run("DELETE FROM vectors WHERE id = ?", row.id);
    this.database.run("DELETE FROM facts WHERE id = ?", row.id);
  }
}
