import { SHARED_LETTERS } from "../text/stems.js";
import { MAX_REMEMBERED_WORDS, termsOfWord, wordsOf } from "../text/terms.js";
import type { Database } from "./database.js";
import type { Sealer } from "./sealer.js";

/** A term's low bits come from all of it and the rest from its first letters, so its kin lie in one range. */
const KIN = 2 ** 20;
const STEM_START = new RegExp(`^\\D{${SHARED_LETTERS}}(?=\\D*$)`);
/** Counted in terms, since one entry may hold a few or thousands. */
const MAX_PENDING_TERMS = 500_000;
const TERMS_AT_ONCE = 5000;
const PAIRS = "SELECT CAST(term.key AS INTEGER), id.value FROM json_each(?) term, json_each(term.value) id";

/** A fact or a passage, as the index and the ranking see it. */
export interface Entry {
  value: string;
  /** Other words that find it: a fact's key and tags, or a passage's file and headings. */
  about: string;
  tags?: string[];
}

/** Which entries hold which terms and tags, each known only by a keyed hash. */
export class WordIndex {
  readonly #byWord = new Map<string, number[]>();
  /** Terms by id. */
  readonly #added = new Map<number, number[]>();
  readonly #removed = new Map<number, number[]>();
  #pendingTerms = 0;
  #batching = false;

  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
  ) {}

  /** One transaction, whose changes reach the index in the index's own order, which is many times quicker. */
  writing<T>(work: () => T): T {
    if (this.#batching) return work();
    return this.database.writing(() => {
      this.#batching = true;
      try {
        const result = work();
        this.#flush();
        return result;
      } finally {
        this.#batching = false;
        this.#dropPending();
      }
    });
  }

  add(id: number, entry: Entry): void {
    this.#queue(this.#added, id, entry);
  }

  /** Without the entry as it was indexed, this reads the whole index. */
  remove(id: number, entry: Entry | null): void {
    if (this.#added.delete(id)) return;
    if (entry) this.#queue(this.#removed, id, entry);
    else this.#sweep([id]);
  }

  /** Whether the index has all of an entry. */
  holds(id: number, entry: Entry): boolean {
    const numbers = this.#numbersOf(entry);
    const sql = "SELECT count(*) FROM postings WHERE id = ? AND term IN (SELECT value FROM json_each(?))";
    return this.database.value(sql, id, JSON.stringify(numbers)) === numbers.length;
  }

  /** The ids of the entries that hold a term, ascending. */
  holders(term: string): number[] {
    return this.#ids("term = ?", this.#number(term));
  }

  /** Those of other terms that begin as this one does, such as "photograph" for "photo", in no order. */
  holdersOfKin(term: string): number[] {
    if (!STEM_START.test(term)) return [];
    const number = this.#number(term);
    const first = Math.floor(number / KIN) * KIN;
    return this.#ids("term BETWEEN ? AND ? AND term != ?", first, first + KIN - 1, number);
  }

  /** One string crosses from SQLite far faster than many rows. */
  #ids(condition: string, ...parameters: number[]): number[] {
    const sql = `SELECT json_group_array(id) FROM postings WHERE ${condition}`;
    return JSON.parse(this.database.value<string>(sql, ...parameters) ?? "[]");
  }

  #queue(pending: Map<number, number[]>, id: number, entry: Entry): void {
    this.writing(() => {
      const numbers = this.#numbersOf(entry);
      pending.set(id, numbers);
      this.#pendingTerms += numbers.length;
      if (this.#pendingTerms >= MAX_PENDING_TERMS) this.#flush();
    });
  }

  #flush(): void {
    const expected = [...this.#removed.values()].reduce((total, numbers) => total + numbers.length, 0);
    const removed = this.#runByTerm(`DELETE FROM postings WHERE (term, id) IN (${PAIRS})`, this.#removed);
    // Another Node's Unicode tables may have given other terms, which must not stay behind.
    if (removed !== expected) this.#sweep([...this.#removed.keys()]);
    this.#runByTerm(`INSERT OR IGNORE INTO postings ${PAIRS}`, this.#added);
    this.#dropPending();
  }

  #dropPending(): void {
    this.#removed.clear();
    this.#added.clear();
    this.#pendingTerms = 0;
  }

  #runByTerm(sql: string, termsById: Map<number, number[]>): number {
    const idsByTerm = new Map<number, number[]>();
    for (const [id, numbers] of termsById) {
      for (const number of numbers) {
        const ids = idsByTerm.get(number);
        if (ids) ids.push(id);
        else idsByTerm.set(number, [id]);
      }
    }
    const sorted = [...idsByTerm].sort(([left], [right]) => left - right);
    let changes = 0;
    for (let start = 0; start < sorted.length; start += TERMS_AT_ONCE) {
      const members = sorted.slice(start, start + TERMS_AT_ONCE).map(([number, ids]) => `"${number}":[${ids}]`);
      changes += this.database.run(sql, `{${members}}`);
    }
    return changes;
  }

  #sweep(ids: number[]): void {
    this.database.run("DELETE FROM postings WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  #numbersOf({ value, about, tags = [] }: Entry): number[] {
    const numbers = new Set(tags.map((tag) => this.sealer.number("tag", tag)));
    for (const word of wordsOf(`${about}\n${value}`))
      for (const number of this.#numbersOfWord(word)) numbers.add(number);
    return [...numbers];
  }

  #numbersOfWord(word: string): number[] {
    let numbers = this.#byWord.get(word);
    if (!numbers) {
      numbers = termsOfWord(word).map((term) => this.#number(term));
      if (this.#byWord.size >= MAX_REMEMBERED_WORDS) this.#byWord.clear();
      this.#byWord.set(word, numbers);
    }
    return numbers;
  }

  #number(term: string): number {
    const own = this.sealer.number("term", term);
    const start = STEM_START.exec(term)?.[0];
    return start ? Math.floor(this.sealer.number("family", start) / KIN) * KIN + (Math.abs(own) % KIN) : own;
  }
}
