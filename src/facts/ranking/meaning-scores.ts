import { hasSource, sourceOf } from "../ids.js";
import { type Scores, total } from "./scores.js";

/** What a model says of the entries, for one query. */
export interface Meaning {
  /** The cosine of each entry's vector with the query's. */
  whole: Scores;
  /** For each telling token of the query, how well an entry matches it, up to 1. Empty without a vector. */
  byToken(id: number): number[];
}

/** Words alone score about 1 for a whole query. With a model, they and its two measures count so much. */
export const WORD_WEIGHT = 0.45;
const MEANING_WEIGHT = 1.8;
const TOKEN_WEIGHT = 2.3;
/** The shares of an entry's neighbours, from two before it to two after, and of the nearest entry of its source. */
const NEIGHBOUR_SHARES = [0.09, 0.11, 0.36, 0.11, 0.09];
const SOURCE_SHARE = 0.24;
/** What a match in a neighbour is worth, likewise. */
const TOKEN_CREDITS = [0.7, 0.9, 1, 0.7, 0.6];
const REACH = 2;
/** Unrelated sentences come out below this. */
const MIN_SIMILARITY = 0.15;

/** From how near each entry is to the query by a model. As with words, what stands around an entry speaks for it. */
export function meaningScores({ ids, values }: Scores): Scores {
  const scores: Scores = { ids: [], values: [] };
  for (let start = 0, end = 0; start < ids.length; start = end) {
    const source = sourceOf(ids[start] ?? 0);
    let best = -1;
    for (; end < ids.length && sourceOf(ids[end] ?? 0) === source; end++) best = Math.max(best, values[end] ?? 0);
    for (let index = start; best > MIN_SIMILARITY && index < end; index++) {
      const id = ids[index] ?? 0;
      let blend = SOURCE_SHARE * best;
      for (let other = index - REACH; other <= index + REACH; other++) {
        const isNeighbour = other >= start && other < end && Math.abs((ids[other] ?? 0) - id) <= REACH;
        blend += (NEIGHBOUR_SHARES[other - index + REACH] ?? 0) * (values[isNeighbour ? other : index] ?? 0);
      }
      if (blend <= MIN_SIMILARITY) continue;
      scores.ids.push(id);
      scores.values.push(MEANING_WEIGHT * (blend - MIN_SIMILARITY));
    }
  }
  return scores;
}

/** How well the query's tokens are matched one by one, in an entry or around it. Too slow for all but the best entries. */
export function tokenScore({ byToken }: Meaning, id: number, wordScore: number): number {
  const best = byToken(id);
  // Words stand in until it has a vector, or any entry that has one would pass it.
  if (best.length === 0) return TOKEN_WEIGHT * Math.min(wordScore, 1);
  for (const [place, credit] of hasSource(id) ? TOKEN_CREDITS.entries() : []) {
    if (place === REACH) continue;
    byToken(id + place - REACH).forEach((match, token) => {
      best[token] = Math.max(best[token] ?? 0, credit * match);
    });
  }
  return (TOKEN_WEIGHT * total(best)) / best.length;
}
