import { daysNamed } from "../../text/days.js";
import { Query } from "../../text/query.js";
import { hasSource } from "../ids.js";
import type { Corpus, Ranked } from "./corpus.js";
import { type Meaning, meaningScores, tokenScore, WORD_WEIGHT } from "./meaning-scores.js";
import { rerank } from "./rerank.js";
import { bestFirst, type Hit, type Scores, scoreOf, sum } from "./scores.js";
import { wordScores } from "./word-scores.js";

export interface Recalled<Item> {
  item: Item;
  score: number;
}

export interface Question {
  text: string;
  /** The ISO date here. */
  today: string;
  limit: number;
  /** By a model, if there is one. It reads the corpora. */
  meaning?: (() => Meaning) | undefined;
}

/** So many beyond the limit are read, and may overtake in the second step. */
const SPARE_ENTRIES = 40;
/** An entry longer than this holds many words by chance, so its score is lowered. */
const LONG_BYTES = 1024;
const LENGTH_PENALTY = 0.25;
/** The second step may lower a score by no more than this share. */
const MAX_LOSS = 0.5;

/** The best entries of all the corpora, which come in the order of their ids. */
export function recall<Item>(corpora: Corpus<Item>[], question: Question): Recalled<Item>[] {
  const withinAll = corpora.reduce(
    (work, { index }) =>
      () =>
        index.reading(work),
    () => ranked(corpora, question),
  );
  return withinAll();
}

function ranked<Item>(corpora: Corpus<Item>[], question: Question): Recalled<Item>[] {
  const { text, today, limit } = question;
  const days = daysNamed(text, today);
  const query = new Query([text, ...days].join(" "));
  const { scores, isFound, shares } = wordScores(corpora, query);
  const meaning = question.meaning?.();
  const near = meaning && meaningScores(meaning.whole);
  const first = near
    ? sum([{ ids: scores.ids, values: scores.values.map((value) => WORD_WEIGHT * value) }, near])
    : scores;
  const pool = bestAdmitted(corpora, first, limit + SPARE_ENTRIES);
  const wanted = [...new Set(pool.flatMap(({ id }) => (hasSource(id) ? [id, id - 1] : id)))];
  const entries = new Map<number, Ranked<Item>>(corpora.flatMap((corpus) => [...corpus.read(wanted)]));
  const best = pool.flatMap(({ id, hit: [hitId, score] }) => {
    const entry = entries.get(id);
    if (!entry) return [];
    // A word that begins alike finds an entry only if it is a form of the query's word.
    const isSure = isFound(hitId) || (near && scoreOf(near, hitId) > 0);
    if (!isSure && query.termsIn(`${entry.about}\n${entry.value}`).length === 0) return [];
    const gain = rerank({ query, shares, days }, entry, hasSource(id) ? entries.get(id - 1) : undefined);
    const matched = meaning ? tokenScore(meaning, hitId, scoreOf(scores, hitId)) : 0;
    return { item: entry.item, score: score + matched + Math.max(gain, -MAX_LOSS * score) };
  });
  return best.sort((a, b) => b.score - a.score).slice(0, limit);
}

/** `id` is the entry to show for the hit. */
function bestAdmitted(corpora: Corpus[], scores: Scores, count: number): { id: number; hit: Hit }[] {
  const admitted = new Map<number, Hit>();
  let best: [number, Hit][] = [];
  for (const batch of bestFirst(scores)) {
    const ids = batch.map(([id]) => id);
    for (const [place, id, bytes] of corpora.flatMap((corpus) => corpus.admit(ids))) {
      const [hitId = id, whole = 0] = batch[place] ?? [];
      const score = whole / (1 + LENGTH_PENALTY * Math.log(Math.max(bytes / LONG_BYTES, 1)));
      if (score > (admitted.get(id)?.[1] ?? 0)) admitted.set(id, [hitId, score]);
    }
    best = [...admitted].sort(([, a], [, b]) => b[1] - a[1]).slice(0, count);
    // Scores are only ever lowered, so nothing further down can overtake.
    if ((best[count - 1]?.[1][1] ?? -1) >= (batch.at(-1)?.[1] ?? 0)) break;
  }
  return best.map(([id, hit]) => ({ id, hit }));
}
