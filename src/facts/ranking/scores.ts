import { firstAtLeast } from "../sorted.js";

/** Scores of facts, by ascending id. Two arrays merge in a fraction of the time that a Map of large ids takes. */
export interface Scores {
  ids: number[];
  values: number[];
}

export type Hit = [id: number, score: number];

const FIRST_BATCH = 128;

export const total = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0);

/** Adds by halves, so that a query of very many terms stays quick. */
export function sum(all: Scores[]): Scores {
  if (all.length <= 1) return all[0] ?? { ids: [], values: [] };
  const [left, right] = [sum(all.slice(0, all.length >> 1)), sum(all.slice(all.length >> 1))];
  const merged: Scores = { ids: [], values: [] };
  for (let l = 0, r = 0; l < left.ids.length || r < right.ids.length; ) {
    const leftId = left.ids[l] ?? Number.POSITIVE_INFINITY;
    const rightId = right.ids[r] ?? Number.POSITIVE_INFINITY;
    const id = Math.min(leftId, rightId);
    merged.ids.push(id);
    merged.values.push((leftId === id ? (left.values[l++] ?? 0) : 0) + (rightId === id ? (right.values[r++] ?? 0) : 0));
  }
  return merged;
}

/** Ever larger batches, best first, and the later fact first among equals. Most recalls need only the first. */
export function* bestFirst({ ids, values }: Scores): Generator<Hit[]> {
  const ascending = new Float64Array(values).sort();
  let ceiling = Number.POSITIVE_INFINITY;
  let size = FIRST_BATCH;
  for (let taken = 0; taken < ids.length; ) {
    const floor = ascending[Math.max(ids.length - taken - size, 0)] ?? 0;
    // As indexes, since a million entries may have the same score.
    const band: number[] = [];
    for (let index = ids.length - 1; index >= 0; index--) {
      const value = values[index] ?? 0;
      if (value >= floor && value < ceiling) band.push(index);
    }
    band.sort((a, b) => (values[b] ?? 0) - (values[a] ?? 0));
    for (let start = 0; start < band.length; start += size, size *= 2) {
      yield band.slice(start, start + size).map((index): Hit => [ids[index] ?? 0, values[index] ?? 0]);
    }
    if (band.length === 0) return;
    taken += band.length;
    ceiling = floor;
  }
}

/** 0 for an id that has none. */
export function scoreOf({ ids, values }: Scores, id: number): number {
  const place = firstAtLeast(ids, id);
  return ids[place] === id ? (values[place] ?? 0) : 0;
}
