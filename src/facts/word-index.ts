import { SHARED_LETTERS } from "../text/stems.js";
import { MAX_REMEMBERED_LENGTH, MAX_REMEMBERED_WORDS, termsOfWord, wordsOf } from "../text/terms.js";
import { DamagedDatabase, type Database } from "./database.js";
import { type Batch, Postings } from "./postings.js";
import type { Sealer } from "./sealer.js";

/** A term's low bits come from all of it and the rest from its first letters, so its kin lie in one range. */
const KIN = 2 ** 20;
const STEM_START = new RegExp(`^\\D{${SHARED_LETTERS}}(?=\\D*$)`);
const MAX_PENDING_PAIRS = 1_000_000;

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
  readonly #postings: Postings;
  #batching = false;

  /** `mend` makes a damaged index anew, or throws. */
  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
    private readonly mend: () => void,
  ) {
    this.#postings = new Postings(database);
  }

  /** As the database's, but if `work` meets damage, the index is mended and `work` runs again. */
  reading<T>(work: () => T): T {
    return this.#mending(() => this.database.reading(work));
  }

  /** The same for writing. Its changes reach the index together. */
  writing<T>(work: () => T): T {
    return this.#mending(() => this.writingOnce(work));
  }

  /** Without mending. */
  writingOnce<T>(work: () => T): T {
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
    if (this.#added.has(id)) this.#flush();
    if (entry) this.#queue(this.#removed, id, entry);
    else this.#postings.sweep([id]);
  }

  /** The ids of the entries that hold a term, ascending. */
  holders(term: string): number[] {
    return this.#postings.ids(this.#number(term));
  }

  /** Those of other terms that begin as this one does, such as "photograph" for "photo", in no order. */
  holdersOfKin(term: string): number[] {
    if (!STEM_START.test(term)) return [];
    const number = this.#number(term);
    const first = Math.floor(number / KIN) * KIN;
    return this.#postings.ids(first, first + KIN - 1, number);
  }

  /** For a query that looks into `postings` itself. */
  numberOfTag(tag: string): number {
    const number = this.sealer.number("tag", tag);
    this.reading(() => this.#postings.check(number));
    return number;
  }

  #mending<T>(transaction: () => T): T {
    try {
      return transaction();
    } catch (error) {
      const isOurs = error instanceof DamagedDatabase && error.path === this.database.path;
      if (!isOurs || this.database.inTransaction) throw error;
      this.mend();
      return transaction();
    }
  }

  #queue(pending: Pending, id: number, entry: Entry): void {
    this.writingOnce(() => {
      pending.note(id, wordsIn(entry), this.#tagsOf(entry));
      if (pending.isFull) this.#flush();
    });
  }

  #flush(): void {
    // Another Node's Unicode tables may have given other terms, which must not stay behind.
    if (this.#postings.delete(this.#removed) !== this.#removed.count) this.#postings.sweep(this.#removed.ids);
    this.#postings.insert(this.#added);
    this.#removed.clear();
    this.#added.clear();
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

class Pending implements Batch {
  readonly placesByTerm = new Map<number, number[]>();
  count = 0;
  readonly #ids = new Set<number>();
  /** The lists of its terms, so that a word is stemmed and hashed once. */
  readonly #listsByWord = new Map<string, number[][]>();

  constructor(private readonly numbersOf: (word: string) => number[]) {}

  get ids(): number[] {
    return [...this.#ids];
  }

  get isFull(): boolean {
    return this.count >= MAX_PENDING_PAIRS || this.placesByTerm.size >= MAX_REMEMBERED_WORDS;
  }

  has(id: number): boolean {
    return this.#ids.has(id);
  }

  /** Each id at most once. */
  note(id: number, words: string[], tags: number[]): void {
    const place = this.#ids.add(id).size - 1;
    for (const tag of tags) this.#append(this.#listOf(tag), place);
    for (const word of words) {
      let lists = this.#listsByWord.get(word);
      if (!lists) {
        lists = this.numbersOf(word).map((number) => this.#listOf(number));
        if (word.length <= MAX_REMEMBERED_LENGTH) this.#listsByWord.set(word, lists);
      }
      for (const list of lists) this.#append(list, place);
    }
  }

  clear(): void {
    for (const known of [this.placesByTerm, this.#ids, this.#listsByWord]) known.clear();
    this.count = 0;
  }

  #listOf(number: number): number[] {
    const list = this.placesByTerm.get(number) ?? [];
    this.placesByTerm.set(number, list);
    return list;
  }

  #append(list: number[], place: number): void {
    if (list.length > 0 && list[list.length - 1] === place) return;
    list.push(place);
    this.count++;
  }
}
