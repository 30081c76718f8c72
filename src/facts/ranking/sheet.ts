// Ids are far apart, so the stretches of them that a query touches are laid end to end, and scores add up in a flat array.
import { idf } from "../../text/query.js";
import { sourceOf } from "../ids.js";
import type { Size } from "./corpus.js";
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

/** Of one source's ids. */
interface Stretch {
  first: number;
  last: number;
  /** Where `first` lies in the sheet. */
  start: number;
  bonus: number;
}

/** Where one term is. */
interface Spread {
  /** The places that have a credit. */
  touched: number[];
  holders: number;
  holdersBySource: Map<Stretch, number>;
}

export class Sheet {
  readonly #stretches = new Map<number, Stretch>();
  readonly #totals: Float64Array;
  /** Of the term that is being added. */
  readonly #credits: Float64Array;
  readonly #found: Uint8Array;

  /** `lists` are all the ids that will be added. */
  constructor(
    lists: number[][],
    private readonly size: Size,
  ) {
    for (const ids of lists) for (const id of ids) this.#cover(id);
    let length = 0;
    for (const stretch of this.#stretches.values()) {
      stretch.start = length;
      length += stretch.last - stretch.first + 1;
    }
    this.#totals = new Float64Array(length);
    this.#credits = new Float64Array(length);
    this.#found = new Uint8Array(length);
  }

  /** Scores one term, by its holders and those of words like it. Answers what it is worth. */
  add(holders: number[], kin: number[]): number {
    const spread: Spread = { touched: [], holders: 0, holdersBySource: new Map() };
    for (const id of holders) this.#hold(spread, id);
    for (const place of spread.touched) this.#found[place] = 1;
    const own = holders.length > 0 ? this.#score(spread, kin.length > 0 ? 1 : 1 + KIN_WEIGHT) : 0;
    for (const id of kin) this.#hold(spread, id);
    const withKin = kin.length > 0 ? this.#score(spread, KIN_WEIGHT) : 0;
    for (const place of spread.touched) this.#credits[place] = 0;
    return own + withKin;
  }

  /** Whether an entry holds a term, or stands near one that does. The others only have a word like it. */
  isFound(id: number): boolean {
    const stretch = this.#stretches.get(sourceOf(id));
    if (!stretch || id < stretch.first || id > stretch.last) return false;
    return this.#found[stretch.start + id - stretch.first] === 1;
  }

  /** As shares of `whole`. Some of the ids are vacant. */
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

  #cover(id: number): void {
    const source = sourceOf(id);
    const reach = source > 0 ? REACH : 0;
    const stretch = this.#stretches.get(source);
    if (!stretch) this.#stretches.set(source, { first: id - reach, last: id + reach, start: 0, bonus: 0 });
    else if (id + reach > stretch.last) stretch.last = id + reach;
    else if (id - reach < stretch.first) stretch.first = id - reach;
  }

  #hold(spread: Spread, id: number): void {
    const credits = this.#credits;
    const source = sourceOf(id);
    const stretch = this.#stretches.get(source);
    if (!stretch) return;
    const own = (stretch.start + id - stretch.first) | 0;
    if (credits[own] === 1) return;
    spread.holders++;
    spread.holdersBySource.set(stretch, (spread.holdersBySource.get(stretch) ?? 0) + 1);
    const reach = source > 0 ? REACH : 0;
    for (let offset = -reach; offset <= reach; offset++) {
      const had = credits[own + offset] ?? 0;
      const credit = CREDITS[offset + REACH] ?? 0;
      if (had === 0) spread.touched.push(own + offset);
      if (credit > had) credits[own + offset] = credit;
    }
  }

  #score({ touched, holders, holdersBySource }: Spread, weight: number): number {
    const { entries, sources } = this.size;
    const worth = weight * idf(holders, entries);
    const near = Math.min(worth, weight * NEARNESS_CAP * idf(touched.length, entries));
    for (const place of touched) {
      const credit = this.#credits[place] ?? 0;
      this.#totals[place] = (this.#totals[place] ?? 0) + (credit === 1 ? worth : near * credit);
    }
    const bonus = weight * SOURCE_WEIGHT * idf(holdersBySource.size, sources);
    holdersBySource.forEach((count, stretch) => {
      stretch.bonus += bonus * (1 + REPEAT_GAIN - REPEAT_GAIN / count);
    });
    return worth;
  }
}
