import { idf, type Query } from "../../text/query.js";
import { termsOfWord } from "../../text/terms.js";
import { sourceOf } from "../ids.js";
import type { Corpus, Size } from "./corpus.js";
import type { Scores } from "./scores.js";

/** The share of a term's weight for entries from two before its holder to two after. An answer follows its question. */
const CREDITS = [0.4, 0.5, 1, 0.8, 0.5];
const REACH = 2;
/** Being near a term is worth at most this many times the rarity of being near it, so a ubiquitous one does not spread. */
const NEARNESS_CAP = 1.6;
const KIN_WEIGHT = 0.5;
const SOURCE_WEIGHT = 0.45;
/** A source that has a term throughout, as in its title, counts up to this share more than one that mentions it once. */
const REPEAT_GAIN = 0.2;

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
export function wordScores(corpora: Corpus[], { terms, alternates }: Query): WordScores {
  const sizes = corpora.map((corpus) => corpus.size());
  const size = {
    entries: sizes.reduce((total, { entries }) => total + entries, 0),
    sources: sizes.reduce((total, { sources }) => total + sources, 0),
  };
  const inAll = (ids: (corpus: Corpus) => number[]): number[] => ([] as number[]).concat(...corpora.map(ids));
  const holdersOf = (term: string): number[] => inAll(({ index }) => index.holders(term));
  const lists = terms.map((term) => {
    const others = [...alternates].flatMap(([form, own]) => (own === term ? termsOfWord(form) : []));
    const kin = inAll(({ index }) => index.holdersOfKin(term)).concat(...others.map(holdersOf));
    return { term, holders: holdersOf(term), kin };
  });
  const sheet = new Sheet(lists.flatMap(({ holders, kin }) => [holders, kin]));
  const shares = new Map<string, number>();
  for (const { term, holders, kin } of lists) {
    const spread = sheet.newSpread();
    const own = holders.length > 0 ? sheet.add(spread, holders, kin.length > 0 ? 1 : 1 + KIN_WEIGHT, size) : 0;
    for (const place of spread.touched) sheet.found[place] = 1;
    shares.set(term, own + (kin.length > 0 ? sheet.add(spread, kin, KIN_WEIGHT, size) : 0));
  }
  const whole = [...shares.values()].reduce((total, worth) => total + worth, 0);
  for (const [term, worth] of shares) shares.set(term, worth / (whole || 1));
  return {
    scores: sheet.scores(whole),
    isFound: (id) => sheet.found[sheet.placeOf(id)] === 1,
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

/** Where one term is, and what stands near it. */
interface Spread {
  credits: Float64Array;
  /** The places that have a credit. */
  touched: number[];
  holders: number;
  /** How many of each source's entries hold it. */
  holding: Map<Stretch, number>;
}

/** Ids are far apart, so the stretches of them that matter are laid end to end, and scores add up in one flat array. */
class Sheet {
  readonly found: Uint8Array;
  readonly #totals: Float64Array;
  readonly #stretches = new Map<number, Stretch>();
  #spread: Spread;

  constructor(lists: number[][]) {
    for (const ids of lists) for (const id of ids) this.#cover(id);
    let length = 0;
    for (const stretch of this.#stretches.values()) {
      stretch.start = length;
      length += stretch.last - stretch.first + 1;
    }
    this.found = new Uint8Array(length);
    this.#totals = new Float64Array(length);
    this.#spread = { credits: new Float64Array(length), touched: [], holders: 0, holding: new Map() };
  }

  #cover(id: number): void {
    const source = sourceOf(id);
    const reach = source > 0 ? REACH : 0;
    const stretch = this.#stretches.get(source);
    if (!stretch) this.#stretches.set(source, { first: id - reach, last: id + reach, start: 0, bonus: 0 });
    else if (id + reach > stretch.last) stretch.last = id + reach;
    else if (id - reach < stretch.first) stretch.first = id - reach;
  }

  /** The one before is no longer valid. */
  newSpread(): Spread {
    const { credits, touched } = this.#spread;
    for (const place of touched) credits[place] = 0;
    this.#spread = { credits, touched: [], holders: 0, holding: new Map() };
    return this.#spread;
  }

  /** -1 for an id outside it. */
  placeOf(id: number): number {
    const stretch = this.#stretches.get(sourceOf(id));
    return stretch && id >= stretch.first && id <= stretch.last ? stretch.start + id - stretch.first : -1;
  }

  /** Widens a spread by the entries `ids`, and scores all of it. Answers what the term is worth. */
  add(spread: Spread, ids: number[], weight: number, { entries, sources }: Size): number {
    const { credits, touched, holding } = spread;
    const totals = this.#totals;
    for (const id of ids) this.#hold(spread, id);
    const worth = weight * idf(spread.holders, entries);
    const near = Math.min(worth, weight * NEARNESS_CAP * idf(touched.length, entries));
    for (const place of touched) {
      const credit = credits[place] ?? 0;
      totals[place] = (totals[place] ?? 0) + (credit === 1 ? worth : near * credit);
    }
    const bonus = weight * SOURCE_WEIGHT * idf(holding.size, sources);
    holding.forEach((count, stretch) => {
      stretch.bonus += bonus * (1 + REPEAT_GAIN - REPEAT_GAIN / count);
    });
    return worth;
  }

  #hold(spread: Spread, id: number): void {
    const { credits, touched, holding } = spread;
    const source = sourceOf(id);
    const stretch = this.#stretches.get(source);
    if (!stretch) return;
    const own = (stretch.start + id - stretch.first) | 0;
    if (credits[own] === 1) return;
    holding.set(stretch, (holding.get(stretch) ?? 0) + 1);
    spread.holders++;
    const reach = source > 0 ? REACH : 0;
    for (let offset = -reach; offset <= reach; offset++) {
      const had = credits[own + offset] ?? 0;
      const credit = CREDITS[offset + REACH] ?? 0;
      if (had === 0) touched.push(own + offset);
      if (credit > had) credits[own + offset] = credit;
    }
  }

  /** Some of the ids are vacant. */
  scores(whole: number): Scores {
    const scores: Scores = { ids: [], values: [] };
    for (const { first, last, start, bonus } of [...this.#stretches.values()].sort((a, b) => a.first - b.first)) {
      for (let step = 0, length = last - first + 1; step < length; step++) {
        const total = this.#totals[start + step] ?? 0;
        if (total === 0) continue;
        scores.ids.push(first + step);
        scores.values.push((total + bonus) / whole);
      }
    }
    return scores;
  }
}
