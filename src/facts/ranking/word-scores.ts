import type { Query } from "../../text/query.js";
import { termsOfWord } from "../../text/terms.js";
import type { Corpus } from "./corpus.js";
import { type Scores, total } from "./scores.js";
import { Sheet } from "./sheet.js";

export interface WordScores {
  /** How much of the query each entry covers, where 1 is about all of it. */
  scores: Scores;
  isFound: Sheet["isFound"];
  /** Each term's share of the query. */
  shares: Map<string, number>;
}

/** The first step of ranking, from the indexes alone. An entry's neighbours and the rest of its source count too. */
export function wordScores(corpora: Corpus[], { terms, alternates }: Query): WordScores {
  const joined = (lists: number[][]): number[] => ([] as number[]).concat(...lists);
  const holdersOf = (term: string): number[] => joined(corpora.map(({ index }) => index.holders(term)));
  const lists = terms.map((term) => {
    const others = [...alternates].flatMap(([form, own]) => (own === term ? termsOfWord(form) : []));
    const kin = joined([...corpora.map(({ index }) => index.holdersOfKin(term)), ...others.map(holdersOf)]);
    return { term, holders: holdersOf(term), kin };
  });
  const sizes = corpora.map((corpus) => corpus.size());
  const sheet = new Sheet(
    lists.flatMap(({ holders, kin }) => [holders, kin]),
    { entries: total(sizes.map(({ entries }) => entries)), sources: total(sizes.map(({ sources }) => sources)) },
  );
  const worths = lists.map(({ term, holders, kin }) => ({ term, worth: sheet.add(holders, kin) }));
  const whole = total(worths.map(({ worth }) => worth)) || 1;
  return {
    scores: sheet.scores(whole),
    isFound: (id) => sheet.isFound(id),
    shares: new Map(worths.map(({ term, worth }) => [term, worth / whole])),
  };
}
