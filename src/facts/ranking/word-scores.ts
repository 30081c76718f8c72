import { idf } from "../../text/query.js";
import { hasSource, sourceOf } from "../ids.js";
import type { Corpus } from "./corpus.js";
import type { Scores } from "./scores.js";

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
  /** Whether an entry holds a term, or stands near one that does. The others only have a word that begins alike. */
  isFound(id: number): boolean;
  foundAny: boolean;
  /** Each term's share of the query. */
  shares: Map<string, number>;
}

/** The first step of ranking, from the indexes alone. An entry's neighbours and the rest of its source count too. */
export function wordScores(corpora: Corpus[], terms: string[]): WordScores {
  const sizes = corpora.map((corpus) => corpus.size());
  const entries = sizes.reduce((total, size) => total + size.entries, 0);
  const sources = sizes.reduce((total, size) => total + size.sources, 0);
  const inAll = (ids: (corpus: Corpus) => number[]): number[] => ([] as number[]).concat(...corpora.map(ids));
  const lists = terms.map((term) => ({
    term,
    holders: inAll(({ index }) => index.holders(term)),
    kin: inAll(({ index }) => index.holdersOfKin(term)),
  }));
  const sheet = new Sheet(lists.flatMap(({ holders, kin }) => [holders, kin]));
  const shares = new Map<string, number>();
  for (const { term, holders, kin } of lists) {
    if (holders.length === 0) continue;
    shares.set(term, sheet.add([holders], kin.length > 0 ? 1 : 1 + KIN_WEIGHT, entries, sources));
  }
  const direct = sheet.totals.slice();
  for (const { term, holders, kin } of lists) {
    if (kin.length > 0)
      shares.set(term, (shares.get(term) ?? 0) + sheet.add([holders, kin], KIN_WEIGHT, entries, sources));
  }
  const whole = [...shares.values()].reduce((total, worth) => total + worth, 0);
  for (const [term, worth] of shares) shares.set(term, worth / whole);
  return {
    scores: sheet.scores(whole),
    isFound: (id) => (direct[sheet.placeOf(id)] ?? 0) > 0,
    foundAny: lists.some(({ holders }) => holders.length > 0),
    shares,
  };
}

/** The stretch of a source's ids that a query touches. */
interface Stretch {
  first: number;
  last: number;
  /** Where `first` lies in the sheet. */
  start: number;
  bonus: number;
}

/** Ids are far apart, so the stretches of them that matter are laid end to end, and scores add up in one flat array. */
class Sheet {
  readonly totals: Float64Array;
  readonly #credits: Float64Array;
  readonly #stretches = new Map<number, Stretch>();

  constructor(lists: number[][]) {
    for (const ids of lists) {
      for (const id of ids) {
        const reach = hasSource(id) ? REACH : 0;
        const stretch = this.#stretches.get(sourceOf(id));
        if (!stretch) this.#stretches.set(sourceOf(id), { first: id - reach, last: id + reach, start: 0, bonus: 0 });
        else if (id + reach > stretch.last) stretch.last = id + reach;
        else if (id - reach < stretch.first) stretch.first = id - reach;
      }
    }
    let length = 0;
    for (const stretch of this.#stretches.values()) {
      stretch.start = length;
      length += stretch.last - stretch.first + 1;
    }
    this.totals = new Float64Array(length);
    this.#credits = new Float64Array(length);
  }

  /** -1 for an id outside it. */
  placeOf(id: number): number {
    const stretch = this.#stretches.get(sourceOf(id));
    return stretch && id >= stretch.first && id <= stretch.last ? stretch.start + id - stretch.first : -1;
  }

  /** Scores one term, which the entries of all these lists hold. Answers what it is worth. */
  add(lists: number[][], weight: number, entries: number, sources: number): number {
    const { totals } = this;
    const credits = this.#credits;
    const touched: number[] = [];
    const holding = new Set<Stretch>();
    let holders = 0;
    for (const ids of lists) {
      for (const id of ids) {
        const stretch = this.#stretches.get(sourceOf(id));
        if (!stretch) continue;
        const own = (stretch.start + id - stretch.first) | 0;
        if (credits[own] === 1) continue;
        holding.add(stretch);
        holders++;
        const reach = hasSource(id) ? REACH : 0;
        for (let offset = -reach; offset <= reach; offset++) {
          const had = credits[own + offset] ?? 0;
          if (had === 0) touched.push(own + offset);
          credits[own + offset] = Math.max(had, CREDITS[offset + REACH] ?? 0);
        }
      }
    }
    const worth = weight * idf(holders, entries);
    const near = Math.min(worth, weight * NEARNESS_CAP * idf(touched.length, entries));
    for (const place of touched) {
      const credit = credits[place] ?? 0;
      totals[place] = (totals[place] ?? 0) + (credit === 1 ? worth : near * credit);
      credits[place] = 0;
    }
    const bonus = weight * SOURCE_WEIGHT * idf(holding.size, sources);
    for (const stretch of holding) stretch.bonus += bonus;
    return worth;
  }

  /** Some of the ids are vacant. */
  scores(whole: number): Scores {
    const scores: Scores = { ids: [], values: [] };
    for (const { first, last, start, bonus } of [...this.#stretches.values()].sort((a, b) => a.first - b.first)) {
      for (let step = 0, length = last - first + 1; step < length; step++) {
        const total = this.totals[start + step] ?? 0;
        if (total === 0) continue;
        scores.ids.push(first + step);
        scores.values.push((total + bonus) / whole);
      }
    }
    return scores;
  }
}
