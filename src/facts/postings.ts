// The index's rows, each a term's number and an entry's id. SQLite keeps no checksums, so the terms are cut into ranges,
// and each range has a sum over its rows, kept apart from them. A range is checked before its first use.
import type { Batch } from "./batch.js";
import { DamagedDatabase, type Database } from "./database.js";

/** Terms have 48 bits, so there are 4,096 ranges. */
const RANGE = 2 ** 36;
/** A prime, so that any one changed bit changes a row's share of the sum. */
const MODULUS = 1_000_003;
const IS_WHOLE = `SELECT total(abs(term + id) % ${MODULUS} + 1) = coalesce((SELECT sum FROM sums WHERE range = ?1), 0)
  FROM postings WHERE term >= ?1 * ${RANGE} AND term < (?1 + 1) * ${RANGE}`;
const ADD_TO_SUMS = `INSERT INTO sums SELECT value ->> 0, value ->> 1 FROM json_each(?) WHERE true
  ON CONFLICT DO UPDATE SET sum = sum + excluded.sum`;

const ROWS_AT_ONCE = 5000;
const PAIRS = "SELECT CAST(term.key AS INTEGER), id.value FROM json_each(?) term, json_each(term.value) id";

export class Postings {
  readonly #checkedRanges = new Set<number>();

  constructor(private readonly database: Database) {}

  /** The ids under the terms from `first` to `last` but for `except`. One string crosses from SQLite faster than many rows. */
  ids(first: number, last = first, except: number | null = null): number[] {
    this.check(first);
    const sql = "SELECT json_group_array(id) FROM postings WHERE term BETWEEN ? AND ? AND term IS NOT ?";
    return JSON.parse(this.database.value<string>(sql, first, last, except) ?? "[]");
  }

  /** Throws if the term's range has lost, gained or changed a row. */
  check(term: number): void {
    const range = Math.floor(term / RANGE);
    if (this.#checkedRanges.has(range)) return;
    if (!this.database.value(IS_WHOLE, range)) throw new DamagedDatabase(this.database.path);
    this.#checkedRanges.add(range);
  }

  insert(batch: Batch): void {
    this.#change(`INSERT OR IGNORE INTO postings ${PAIRS}`, batch, 1);
  }

  delete(batch: Batch): void {
    const missed = this.#change(`DELETE FROM postings WHERE (term, id) IN (${PAIRS})`, batch, -1);
    // Another Node's Unicode tables may have given other terms, which must not stay behind.
    if (missed > 0) this.sweep([...batch.ids]);
  }

  /** Reads the whole index. The sums stay, so the next lookup of a term that went has the index made anew. */
  sweep(ids: number[]): void {
    this.database.run("DELETE FROM postings WHERE id IN (SELECT value FROM json_each(?))", JSON.stringify(ids));
  }

  /** In the index's own order, which is many times quicker. Answers how many rows it left unchanged. */
  #change(sql: string, batch: Batch, sign: 1 | -1): number {
    const ids = [...batch.ids];
    // Writing a large number out takes longer than all else here, so each id is written once.
    const digits = ids.map(String);
    const sums = new Map<number, number>();
    let members: string[] = [];
    let [rows, missed] = [0, 0];
    const send = (): void => {
      missed += rows - this.database.run(sql, `{${members}}`);
      this.database.run(ADD_TO_SUMS, JSON.stringify([...sums]));
      [members, rows] = [[], 0];
      sums.clear();
    };
    for (const [term, places] of batch.byTerm()) {
      // Through a damaged page, the change could land in another table.
      this.check(term);
      const range = Math.floor(term / RANGE);
      const sum = places.reduce((total, place) => total + shareOf(term, ids[place] ?? 0), 0);
      sums.set(range, (sums.get(range) ?? 0) + sign * sum);
      members.push(`"${BigInt(term)}":[${places.map((place) => digits[place])}]`);
      rows += places.length;
      if (rows >= ROWS_AT_ONCE) send();
    }
    if (rows > 0) send();
    return missed;
  }
}

/** As `IS_WHOLE` has it. `%` is many times slower on numbers this large. */
function shareOf(term: number, id: number): number {
  const both = Math.abs(term + id);
  return both - Math.floor(both / MODULUS) * MODULUS + 1;
}
