import { idf } from "../text/rank.js";
import { queryTerms } from "../text/terms.js";
import { hasSource, sourceOf } from "./ids.js";
import { type Scores, sum } from "./scores.js";
import type { FactStore } from "./store.js";

/** The share of a term's weight for facts from two before its holder to two after. An answer follows its question. */
const CREDITS = [0.4, 0.5, 1, 0.8, 0.5];
const REACH = 2;
/** Being near a term is worth at most this many times the rarity of being near it, so a ubiquitous one does not spread. */
const NEARNESS_CAP = 1.6;
const KIN_WEIGHT = 0.5;
const SOURCE_WEIGHT = 0.5;

/**
 * How much of a query each fact covers, where 1 is about all of it. A fact is found by holding a term, or by standing
 * near one that does in its source. Words that only begin alike, and the rest of its source, then refine the order.
 */
export function wordScores(store: FactStore, query: string): Scores {
  const [facts, sources] = [store.count(), store.sourceCount()];
  const direct: Scores[] = [];
  const alike: Scores[] = [];
  const bySource = new Map<number, number>();
  let whole = 0;
  const weigh = (holders: number[], weight: number): Scores => {
    const holding = new Set(holders.filter(hasSource).map(sourceOf));
    const share = weight * SOURCE_WEIGHT * idf(holding.size, sources);
    for (const source of holding) bySource.set(source, (bySource.get(source) ?? 0) + share);
    whole += weight * idf(holders.length, facts);
    return termScores(holders, facts, weight);
  };
  for (const term of queryTerms(query)) {
    const [holders, kin] = [store.index.holders(term), store.index.holdersOfKin(term)];
    if (holders.length > 0) direct.push(weigh(holders, kin.length > 0 ? 1 : 1 + KIN_WEIGHT));
    if (kin.length > 0) alike.push(weigh(union(holders, kin), KIN_WEIGHT));
  }
  const [{ ids, values }, refinement] = [sum(direct), sum(alike)];
  let place = 0;
  const refined = ids.map((id, index) => {
    while ((refinement.ids[place] ?? id) < id) place++;
    const byKin = refinement.ids[place] === id ? (refinement.values[place] ?? 0) : 0;
    return ((values[index] ?? 0) + byKin + (bySource.get(sourceOf(id)) ?? 0)) / whole;
  });
  return { ids, values: refined };
}

function termScores(holders: number[], facts: number, weight: number): Scores {
  const { ids, values } = credits(holders);
  const own = idf(holders.length, facts);
  const near = Math.min(own, NEARNESS_CAP * idf(ids.length, facts));
  for (let index = 0; index < values.length; index++) {
    const credit = values[index] ?? 0;
    values[index] = weight * (credit === 1 ? own : near * credit);
  }
  return { ids, values };
}

/** The holders at 1, and their neighbours at the best credit that reaches them. Some of those ids are vacant. */
function credits(holders: number[]): Scores {
  const ids: number[] = [];
  const values: number[] = [];
  let last = -1;
  for (const holder of holders) {
    const reach = hasSource(holder) ? REACH : 0;
    for (let offset = -reach; offset <= reach; offset++) {
      const credit = CREDITS[offset + REACH] ?? 0;
      if (holder + offset > last) {
        last = holder + offset;
        ids.push(last);
        values.push(credit);
      } else {
        const index = ids.length - 1 - (last - holder - offset);
        values[index] = Math.max(values[index] ?? 0, credit);
      }
    }
  }
  return { ids, values };
}

function union(left: number[], right: number[]): number[] {
  return Array.from(new Float64Array(left.concat(right)).sort()).filter((id, index, all) => id !== all[index - 1]);
}
