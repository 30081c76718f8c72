import { STOP_WORDS } from "../text/english.js";
import { foldText } from "../text/fold.js";
import { idf } from "../text/query.js";
import { queryTerms, termsOfWord, wordsOf } from "../text/terms.js";
import type { Fact } from "./fact.js";
import { factCorpus } from "./fact-corpus.js";
import { bestFirst, type Scores, sum } from "./ranking/scores.js";
import type { FactStore } from "./store.js";

const MAX_SIMILAR = 3;
const MAX_COMPARED = 20;
const MAX_TERMS = 24;
/** The share of two facts' telling words that are in both. */
const MIN_OVERLAP = 0.5;
/** A model puts unrelated facts about one person below this. */
const MIN_SIMILARITY = 0.65;

/** The facts in force in its scope that a fact may repeat or contradict. `nearness` is by a model, if there is one. */
export function similarFacts(store: FactStore, fact: Fact, nearness: Scores = { ids: [], values: [] }): Fact[] {
  const words = tellingTerms(fact.value);
  const near = new Map<number, number>();
  nearness.values.forEach((value, place) => {
    if (value >= MIN_SIMILARITY) near.set(nearness.ids[place] ?? 0, value);
  });
  return store.index.reading(() => {
    const count = store.count();
    const holders = [...queryTerms(fact.value).keys()].slice(0, MAX_TERMS).map((term) => store.index.holders(term));
    const shared = holders.map((ids) => ({ ids, values: ids.map(() => idf(ids.length, count)) }));
    const [best = []] = bestFirst(sum(shared));
    const nearest = [...near].sort((a, b) => b[1] - a[1]).slice(0, MAX_COMPARED);
    const corpus = factCorpus(store, { scope: fact.scope });
    const admitted = corpus.admit([...nearest, ...best].map(([id]) => id)).map(([, id]) => id);
    return [...corpus.read([...new Set(admitted)].slice(0, 2 * MAX_COMPARED))]
      .map(([id, { item }]) => ({
        item,
        likeness: Math.max(overlap(words, tellingTerms(item.value)), near.get(id) ?? 0),
      }))
      .filter(({ item, likeness }) => likeness >= MIN_OVERLAP && (item.key !== fact.key || fact.candidate))
      .sort((a, b) => b.likeness - a.likeness)
      .slice(0, MAX_SIMILAR)
      .map(({ item }) => item);
  });
}

function tellingTerms(text: string): Set<string> {
  return new Set(wordsOf(text).flatMap((word) => (STOP_WORDS.has(foldText(word)) ? [] : (termsOfWord(word)[0] ?? []))));
}

function overlap(one: Set<string>, other: Set<string>): number {
  return (2 * [...one].filter((term) => other.has(term)).length) / (one.size + other.size || 1);
}
