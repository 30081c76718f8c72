import type { Database } from "../database.js";
import type { Sealer } from "../sealer.js";
import type { Entry, WordIndex } from "../word-index.js";

/** An entry that was read to be ranked. */
export interface Ranked<Item> extends Entry {
  item: Item;
  /** What a model should read before the value. */
  title: string;
  /** Whom or what it is about, if it begins by saying so, as in "Ann: …". */
  subject?: string | undefined;
  /** The ISO date that it is from. */
  day?: string | undefined;
}

export interface Size {
  entries: number;
  /** An entry without a source counts as one. */
  sources: number;
}

/** What recall searches: the facts, or the passages of a snapshot. No two have an id in common. */
export interface Corpus<Item = unknown> {
  database: Database;
  sealer: Sealer;
  index: WordIndex;
  /** Has the columns `id` and `sealed`. */
  table: "facts" | "passages";
  size(): Size;
  /** Those of `ids` that may be shown, in order, each with the id to show in its place. */
  admit(ids: number[]): [place: number, id: number, bytes: number][];
  /** In the order of `ids`, without those that are not there. */
  read(ids: number[]): Map<number, Ranked<Item>>;
}
