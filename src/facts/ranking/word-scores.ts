import { idf } from "../../text/query.js";
import { hasSource, sourceOf } from "../ids.js";
import type { Corpus } from "./corpus.js";
import { type Scores, sum } from "./scores.js";

/** The share of a term's weight for entries from two before its holder to two after. An answer follows its question. */
const CREDITS = [0.4, 0.5, 1, 0.8, 0.5];
const REACH = 2;
/** Being near a term is worth at most this many times the rarity of being near it, so a ubiquitous one does not spread. */
const NEARNESS_CAP = 1.6;
const KIN_WEIGHT = 0.5;
const SOURCE_WEIGHT = 0.5;

export interface WordScores {
  /** How much of the query each entry covers, where 1 is about all of it. */
  scores: Scores;
  /** Those that hold a term or stand near one that does. The others only have a word that begins alike. */
  found: Scores;
  /** Each term's share of the query. */
  shares: Map<string, number>;
}

/** The first step of ranking, from the indexes alone. An entry's neighbours and the rest of its source count too. */
export function wordScores(corpora: Corpus[], terms: string[]): WordScores {
  const sizes = corpora.map((corpus) => corpus.size());
  const entries = sizes.reduce((total, size) => total + size.entries, 0);
  const sources = sizes.reduce((total, size) => total + size.sources, 0);
  const direct: Scores[] = [];
  const alike: Scores[] = [];
  const bySource = new Map<number, number>();
  const shares = new Map<string, number>();
  let whole = 0;
  const weigh = (term: string, holders: number[], weight: number): Scores => {
    const holding = new Set(holders.map(sourceOf));
    const share = weight * SOURCE_WEIGHT * idf(holding.size, sources);
    for (const source of holding) bySource.set(source, (bySource.get(source) ?? 0) + share);
    const worth = weight * idf(holders.length, entries);
    whole += worth;
    shares.set(term, (shares.get(term) ?? 0) + worth);
    return termScores(holders, entries, weight);
  };
  const inAll = (ids: (corpus: Corpus) => number[]): number[] => ([] as number[]).concat(...corpora.map(ids));
  for (const term of terms) {
    const [holders, kin] = [inAll(({ index }) => index.holders(term)), inAll(({ index }) => index.holdersOfKin(term))];
    if (holders.length > 0) direct.push(weigh(term, holders, kin.length > 0 ? 1 : 1 + KIN_WEIGHT));
    if (kin.length > 0) alike.push(weigh(term, union(holders, kin), KIN_WEIGHT));
  }
  const found = sum(direct);
  const { ids, values } = sum([found, sum(alike)]);
  for (const [term, worth] of shares) shares.set(term, worth / whole);
  const refined = ids.map((id, index) => ((values[index] ?? 0) + (bySource.get(sourceOf(id)) ?? 0)) / whole);
  return { scores: { ids, values: refined }, found, shares };
}

function termScores(holders: number[], entries: number, weight: number): Scores {
  const { ids, values } = credits(holders);
  const own = idf(holders.length, entries);
  const near = Math.min(own, NEARNESS_CAP * idf(ids.length, entries));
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
