// Rows that wait to enter the index, or to leave it. One large batch goes in far quicker than several small ones.
import { MAX_REMEMBERED_LENGTH, MAX_REMEMBERED_WORDS, wordsOf } from "../text/terms.js";
import { firstAtLeast } from "./sorted.js";

const MAX_OCCURRENCES = 4_000_000;
const MAX_TERMS = 300_000;
const MAX_ENTRIES = 150_000;
/** Characters. Between a caller's statements, the words would drop out of the processor's cache. */
const READ_AT_ONCE = 100_000;

/** Notes terms as they come, and sorts them once: a list for each term takes several times the memory and the time. */
export class Batch {
  readonly ids = new Set<number>();
  readonly #unread: [text: string, tags: number[]][] = [];
  #unreadLength = 0;
  /** With repeats. */
  readonly #terms: number[] = [];
  /** Indexes into `#terms`, so that a word is stemmed and hashed once. */
  readonly #byWord = new Map<string, number[]>();
  /** The same, for entry after entry. */
  #occurrences = new Int32Array(16);
  #length = 0;
  /** Where each entry's occurrences end. */
  readonly #ends: number[] = [];

  constructor(private readonly termsOf: (word: string) => number[]) {}

  get isFull(): boolean {
    return this.#length >= MAX_OCCURRENCES || this.#terms.length >= MAX_TERMS || this.ids.size >= MAX_ENTRIES;
  }

  /** Each id at most once. */
  add(id: number, text: string, tags: number[]): void {
    this.ids.add(id);
    this.#unread.push([text, tags]);
    this.#unreadLength += text.length;
    if (this.#unreadLength >= READ_AT_ONCE) this.#read();
  }

  /** Each term once, ascending, with the places in `ids` of the entries that hold it. This is a counting sort. */
  *byTerm(): Generator<[term: number, places: number[]]> {
    this.#read();
    const terms = new Float64Array(this.#terms).sort();
    const ranks = new Int32Array(this.#terms.map((term) => firstAtLeast(terms, term)));
    const ranked = this.#occurrences.subarray(0, this.#length).map((index) => ranks[index] ?? 0);
    const starts = new Int32Array(terms.length + 1);
    for (const rank of ranked) starts[rank] = (starts[rank] ?? 0) + 1;
    for (let rank = 1; rank < starts.length; rank++) starts[rank] = (starts[rank] ?? 0) + (starts[rank - 1] ?? 0);
    // Each term's stretch is filled from its end.
    const sorted = new Int32Array(ranked.length);
    for (let at = ranked.length - 1, place = this.#ends.length - 1; at >= 0; at--) {
      while (at < (this.#ends[place - 1] ?? 0)) place--;
      const rank = ranked[at] ?? 0;
      const free = (starts[rank] ?? 0) - 1;
      sorted[free] = place;
      starts[rank] = free;
    }
    for (let rank = 0; rank < terms.length; rank++) {
      const places = distinct(sorted, starts[rank] ?? 0, starts[rank + 1] ?? 0);
      if (places.length > 0) yield [terms[rank] ?? 0, places];
    }
  }

  #read(): void {
    for (const [text, tags] of this.#unread.splice(0)) {
      for (const tag of tags) this.#note(this.#terms.push(tag) - 1);
      for (const word of wordsOf(text)) {
        for (const index of this.#byWord.get(word) ?? this.#learn(word)) this.#note(index);
      }
      this.#ends.push(this.#length);
    }
    this.#unreadLength = 0;
  }

  #learn(word: string): number[] {
    const indexes = this.termsOf(word).map((term) => this.#terms.push(term) - 1);
    if (this.#byWord.size >= MAX_REMEMBERED_WORDS) this.#byWord.clear();
    if (word.length <= MAX_REMEMBERED_LENGTH) this.#byWord.set(word, indexes);
    return indexes;
  }

  #note(index: number): void {
    if (this.#length === this.#occurrences.length) {
      const longer = new Int32Array(2 * this.#length);
      longer.set(this.#occurrences);
      this.#occurrences = longer;
    }
    this.#occurrences[this.#length++] = index;
  }
}

function distinct(ascending: Int32Array, start: number, end: number): number[] {
  const numbers: number[] = [];
  for (let at = start; at < end; at++) {
    if (at === start || ascending[at] !== ascending[at - 1]) numbers.push(ascending[at] ?? 0);
  }
  return numbers;
}
