import type { Database } from "./database.js";

/*
 * Each source owns a range of ids, which its facts fill in the order of writing. So a fact's neighbours are at
 * id ± 1 and ± 2, and ranking finds them without reading a row. The first range is for facts without a source.
 * A document's passages are numbered likewise, far above the facts.
 */
const RANGE = 2 ** 26;
/** Keeps a source's first fact away from the edge of its range. */
const MARGIN = 8;
const FIRST_DOCUMENT = 2 ** 24;

export const FIRST_SOURCED_ID = RANGE;

export function hasSource(id: number): boolean {
  return id >= RANGE;
}

/** The same number for all facts of a source. A fact without one is its own. */
export function sourceOf(id: number): number {
  return hasSource(id) ? Math.floor(id / RANGE) : -id;
}

export function nextId(database: Database, sourceHash: string | null): number {
  if (sourceHash === null) return (database.value<number>("SELECT max(id) FROM facts WHERE id < ?", RANGE) ?? 0) + 1;
  const last = database.value<number>("SELECT max(id) FROM facts WHERE source = ?", sourceHash);
  if (last !== undefined) return last + 1;
  const highest = database.value<number>("SELECT max(id) FROM facts") ?? 0;
  return (Math.floor(highest / RANGE) + 1) * RANGE + MARGIN;
}

export function firstPassageId(documentNumber: number): number {
  return (FIRST_DOCUMENT + documentNumber) * RANGE + MARGIN;
}
