import { terms } from "../text/terms.js";
import type { Database } from "./database.js";
import type { Fact } from "./fact.js";
import { derivedKey, type Sealer } from "./sealer.js";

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

  /** The ids of the facts that hold a term, ascending. One string crosses from SQLite far faster than many rows. */
  holders(term: string): number[] {
    const sql = "SELECT json_group_array(id) FROM (SELECT id FROM postings WHERE term = ? ORDER BY id)";
    return JSON.parse(this.database.value<string>(sql, this.#number(term)) ?? "[]");
  }

  #entries(fact: Fact): string {
    const words = new Set(terms([chosenKey(fact) ?? "", fact.value, ...fact.tags].join("\n")));
    const tags = fact.tags.map((tag) => this.sealer.number("tag", tag));
    return JSON.stringify([...Array.from(words, (term) => this.#number(term)), ...tags]);
  }

  #number(term: string): number {
    const number = this.#numbers.get(term) ?? this.sealer.number("term", term);
    this.#numbers.set(term, number);
    return number;
  }
}

/** The key, if someone chose it: a derived one says nothing about the fact. */
export function chosenKey({ key, value }: Fact): string | undefined {
  return key.startsWith("fact-") && key === derivedKey(value) ? undefined : key;
}
