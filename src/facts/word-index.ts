import { terms } from "../text/terms.js";
import type { Database } from "./database.js";
import type { Fact } from "./fact.js";
import { derivedKey, type Sealer } from "./sealer.js";

/** A term's low bits come from all of it and the rest from its first four letters, so its kin lie in one range. */
const KIN = 2 ** 20;
const STEM_START = /^\D{4}(?=\D*$)/;

/** Which facts hold which terms and tags, each known only by a keyed hash. */
export class WordIndex {
  readonly #numbers = new Map<string, number>();

  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
  ) {}

  add(id: number, fact: Fact): void {
    this.database.run("INSERT OR IGNORE INTO postings SELECT value, ? FROM json_each(?)", id, this.#entries(fact));
  }

  /** Quick, but needs the fact as it was indexed. */
  remove(id: number, fact: Fact): void {
    const sql = "DELETE FROM postings WHERE id = ? AND term IN (SELECT value FROM json_each(?))";
    this.database.run(sql, id, this.#entries(fact));
  }

  /** Reads the whole index, and so misses nothing. */
  purge(ids: number[]): void {
    this.database.run("DELETE FROM postings WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  /** The ids of the facts that hold a term, ascending. */
  holders(term: string): number[] {
    return this.#ids("term = ?", this.#number(term));
  }

  /** The same for other terms that begin as this one does, such as "photograph" for "photo". */
  holdersOfKin(term: string): number[] {
    if (!STEM_START.test(term)) return [];
    const number = this.#number(term);
    const first = Math.floor(number / KIN) * KIN;
    return this.#ids("term BETWEEN ? AND ? AND term != ?", first, first + KIN - 1, number);
  }

  /** One string crosses from SQLite far faster than many rows. */
  #ids(condition: string, ...parameters: number[]): number[] {
    const sql = `SELECT json_group_array(id) FROM (SELECT id FROM postings WHERE ${condition} ORDER BY id)`;
    return JSON.parse(this.database.value<string>(sql, ...parameters) ?? "[]");
  }

  #entries(fact: Fact): string {
    const words = new Set(terms([chosenKey(fact) ?? "", fact.value, ...fact.tags].join("\n")));
    const tags = fact.tags.map((tag) => this.sealer.number("tag", tag));
    return JSON.stringify([...Array.from(words, (term) => this.#number(term)), ...tags]);
  }

  #number(term: string): number {
    let number = this.#numbers.get(term);
    if (number === undefined) {
      const family = this.sealer.number("family", STEM_START.exec(term)?.[0] ?? term);
      number = Math.floor(family / KIN) * KIN + (Math.abs(this.sealer.number("term", term)) % KIN);
      this.#numbers.set(term, number);
    }
    return number;
  }
}

/** The key, if someone chose it: a derived one says nothing about the fact. */
export function chosenKey({ key, value }: Fact): string | undefined {
  return key.startsWith("fact-") && key === derivedKey(value) ? undefined : key;
}
