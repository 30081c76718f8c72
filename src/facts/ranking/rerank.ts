// The second step of ranking reads the best entries, and weighs what an index of words cannot know.
import { ASKS_WHEN, TELLS_WHEN } from "../../text/english.js";
import type { Query } from "../../text/query.js";
import type { Ranked } from "./corpus.js";
import { total } from "./scores.js";

/** Beside the first step's score, in which a whole query is worth about 1. */
const WEIGHTS = {
  /** The query names whom or what the entry is about. */
  subject: 0.4,
  /** It is from a day that the query names. */
  day: 0.5,
  /** The query asks when, and it tells a time. */
  time: 0.3,
  /** The query's words stand together in it. */
  phrase: 0.15,
  /** It follows a question that has the query's words. */
  answer: 0.25,
  /** It ends by asking, so it tells less. */
  question: -0.1,
};
const PHRASE_GAP = 2;
/** The words that matter are early in all but the longest. */
const MAX_READ_LENGTH = 4000;

export interface Asked {
  query: Query;
  /** Each term's share of the query. */
  shares: Map<string, number>;
  days: string[];
}

/** What to add to an entry's score. `before` is the entry before it in its source. */
export function rerank(
  { query, shares, days }: Asked,
  entry: Ranked<unknown>,
  before: Ranked<unknown> | undefined,
): number {
  const value = entry.value.slice(0, MAX_READ_LENGTH);
  const shareOf = (term: string): number => shares.get(term) ?? 0;
  const together = new Map<string, number>();
  query.occurrencesIn(value).forEach(({ term, place }, index, all) => {
    const last = all[index - 1];
    if (!last || last.term === term || place - last.place > PHRASE_GAP) return;
    together.set(term, Math.min(shareOf(term), shareOf(last.term)));
  });
  const shareIn = (text: string): number =>
    total([...new Set(query.occurrencesIn(text).map(({ term }) => term))].map(shareOf));
  const signs: Record<keyof typeof WEIGHTS, number> = {
    subject: Number(entry.subject !== undefined && query.occurrencesIn(entry.subject).length > 0),
    day: Number(days.some((day) => entry.day?.startsWith(day))),
    time: Number(ASKS_WHEN.test(query.text) && TELLS_WHEN.test(value)),
    phrase: total([...together.values()]),
    answer: before?.value.includes("?") ? shareIn(before.value.slice(0, MAX_READ_LENGTH)) : 0,
    question: Number(value.trimEnd().endsWith("?")),
  };
  return total(Object.entries(signs).map(([name, sign]) => sign * WEIGHTS[name as keyof typeof WEIGHTS]));
}
