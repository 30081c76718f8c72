import { hasSource, sourceOf } from "../ids.js";
import type { Scores } from "./scores.js";

/** How much meaning counts beside words, which score about 1 for a whole query. */
const MEANING_WEIGHT = 2.5;
/** The shares of an entry's neighbours, from two before it to two after, and of the nearest entry of its source. */
const NEIGHBOUR_SHARES = [0.09, 0.11, 0.36, 0.11, 0.09];
const SOURCE_SHARE = 0.24;
const REACH = 2;
/** Unrelated sentences come out below this. */
const MIN_SIMILARITY = 0.15;

/** From how near each entry is to the query by a model. As with words, what stands around an entry speaks for it. */
export function meaningScores({ ids, values }: Scores): Scores {
  const bestOfSource = new Map<number, number>();
  ids.forEach((id, index) => {
    const similarity = values[index] ?? 0;
    if (similarity > (bestOfSource.get(sourceOf(id)) ?? MIN_SIMILARITY)) bestOfSource.set(sourceOf(id), similarity);
  });
  const scores: Scores = { ids: [], values: [] };
  ids.forEach((id, index) => {
    const own = values[index] ?? 0;
    let blend = SOURCE_SHARE * (bestOfSource.get(sourceOf(id)) ?? own);
    for (let offset = -REACH; offset <= REACH; offset++) {
      const isNeighbour = hasSource(id) && Math.abs((ids[index + offset] ?? 0) - id) <= REACH;
      blend += (NEIGHBOUR_SHARES[offset + REACH] ?? 0) * (isNeighbour ? (values[index + offset] ?? 0) : own);
    }
    if (blend <= MIN_SIMILARITY) return;
    scores.ids.push(id);
    scores.values.push(MEANING_WEIGHT * (blend - MIN_SIMILARITY));
  });
  return scores;
}
