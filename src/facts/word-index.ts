import { SHARED_LETTERS } from "../text/stems.js";
import { MAX_REMEMBERED_LENGTH, MAX_REMEMBERED_WORDS, termsOfWord, wordsOf } from "../text/terms.js";
import type { Database } from "./database.js";
import type { Sealer } from "./sealer.js";

/** A term's low bits come from all of it and the rest from its first letters, so its kin lie in one range. */
const KIN = 2 ** 20;
const STEM_START = new RegExp(`^\\D{${SHARED_LETTERS}}(?=\\D*$)`);
const MAX_PENDING_PAIRS = 1_000_000;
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
  readonly #added = new Pending((word) => this.#numbersOfWord(word));
  readonly #removed = new Pending((word) => this.#numbersOfWord(word));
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
        this.#added.clear();
        this.#removed.clear();
      }
    });
  }

  add(id: number, entry: Entry): void {
    this.#queue(this.#added, id, entry);
  }

  /** Without the entry as it was indexed, this reads the whole index. */
  remove(id: number, entry: Entry | null): void {
    if (this.#added.ids.has(id)) this.#flush();
    if (entry) this.#queue(this.#removed, id, entry);
    else this.#sweep([id]);
  }

  /** Whether the index has all of an entry. */
  holds(id: number, entry: Entry): boolean {
    const numbers = [
      ...new Set([...this.#tagsOf(entry), ...wordsIn(entry).flatMap((word) => this.#numbersOfWord(word))]),
    ];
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

  #queue(pending: Pending, id: number, entry: Entry): void {
    this.writing(() => {
      pending.note(id, wordsIn(entry), this.#tagsOf(entry));
      if (pending.isFull) this.#flush();
    });
  }

  #flush(): void {
    const removed = this.#runByTerm(`DELETE FROM postings WHERE (term, id) IN (${PAIRS})`, this.#removed);
    // Another Node's Unicode tables may have given other terms, which must not stay behind.
    if (removed !== this.#removed.count) this.#sweep([...this.#removed.ids]);
    this.#runByTerm(`INSERT OR IGNORE INTO postings ${PAIRS}`, this.#added);
    this.#removed.clear();
    this.#added.clear();
  }

  #runByTerm(sql: string, { idsByTerm }: Pending): number {
    const sorted = Float64Array.from(idsByTerm.keys()).sort();
    let changes = 0;
    for (let start = 0; start < sorted.length; start += TERMS_AT_ONCE) {
      const some = sorted.subarray(start, start + TERMS_AT_ONCE);
      const members = Array.from(some, (number) => `"${BigInt(number)}":[${idsByTerm.get(number)}]`);
      changes += this.database.run(sql, `{${members}}`);
    }
    return changes;
  }

  #sweep(ids: number[]): void {
    this.database.run("DELETE FROM postings WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  #tagsOf({ tags = [] }: Entry): number[] {
    return tags.map((tag) => this.sealer.number("tag", tag));
  }

  #numbersOfWord(word: string): number[] {
    return termsOfWord(word).map((term) => this.#number(term));
  }

  #number(term: string): number {
    const own = this.sealer.number("term", term);
    const start = STEM_START.exec(term)?.[0];
    return start ? Math.floor(this.sealer.number("family", start) / KIN) * KIN + (Math.abs(own) % KIN) : own;
  }
}

const wordsIn = ({ about, value }: Entry): string[] => wordsOf(`${about}\n${value}`);

/** Pairs of a term and an id that wait to be added, or removed. */
class Pending {
  /** Each id as its digits, since writing a large number out takes longer than all else here. */
  readonly idsByTerm = new Map<number, string[]>();
  readonly ids = new Set<number>();
  count = 0;
  /** The lists of its terms, so that a word is stemmed and hashed once. */
  readonly #listsByWord = new Map<string, string[][]>();

  constructor(private readonly numbersOf: (word: string) => number[]) {}

  note(id: number, words: string[], tags: number[]): void {
    this.ids.add(id);
    const digits = String(id);
    for (const tag of tags) this.#append(this.#listOf(tag), digits);
    for (const word of words) {
      let lists = this.#listsByWord.get(word);
      if (!lists) {
        lists = this.numbersOf(word).map((number) => this.#listOf(number));
        if (word.length <= MAX_REMEMBERED_LENGTH) this.#listsByWord.set(word, lists);
      }
      for (const list of lists) this.#append(list, digits);
    }
  }

  get isFull(): boolean {
    return this.count >= MAX_PENDING_PAIRS || this.idsByTerm.size >= MAX_REMEMBERED_WORDS;
  }

  clear(): void {
    for (const known of [this.idsByTerm, this.ids, this.#listsByWord]) known.clear();
    this.count = 0;
  }

  #listOf(number: number): string[] {
    const list = this.idsByTerm.get(number) ?? [];
    this.idsByTerm.set(number, list);
    return list;
  }

  #append(list: string[], id: string): void {
    if (list.length > 0 && list[list.length - 1] === id) return;
    list.push(id);
    this.count++;
  }
}
