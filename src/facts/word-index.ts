import { SHARED_LETTERS } from "../text/stems.js";
import { termsOfNewWord } from "../text/terms.js";
import { Batch } from "./batch.js";
import { DamagedDatabase, type Database } from "./database.js";
import { Postings } from "./postings.js";
import type { Sealer } from "./sealer.js";

/** A term's low bits come from all of it and the rest from its first letters, so its kin lie in one range. */
const KIN = 2 ** 20;
const STEM_START = new RegExp(`^\\D{${SHARED_LETTERS}}(?=\\D*$)`);

/** A fact or a passage, as the index and the ranking see it. */
export interface Entry {
  value: string;
  /** Other words that find it: a fact's key and tags, or a passage's file and headings. */
  about: string;
  tags?: string[];
}

/** Which entries hold which terms and tags, each known only by a keyed hash. */
export class WordIndex {
  #added = this.#newBatch();
  #removed = this.#newBatch();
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
        this.#dropBatches();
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

  #queue(batch: Batch, id: number, { about, value, tags = [] }: Entry): void {
    const tagNumbers = tags.map((tag) => this.sealer.number("tag", tag));
    this.writingOnce(() => {
      batch.add(id, `${about}\n${value}`, tagNumbers);
      if (batch.isFull) this.#flush();
    });
  }

  #flush(): void {
    this.#postings.delete(this.#removed);
    this.#postings.insert(this.#added);
    this.#dropBatches();
  }

  #dropBatches(): void {
    this.#added = this.#newBatch();
    this.#removed = this.#newBatch();
  }

  #newBatch(): Batch {
    return new Batch((word) => termsOfNewWord(word).map((term) => this.#number(term)));
  }

  #number(term: string): number {
    const own = this.sealer.number("term", term);
    const start = STEM_START.exec(term)?.[0];
    return start ? Math.floor(this.sealer.number("family", start) / KIN) * KIN + (Math.abs(own) % KIN) : own;
  }
}
