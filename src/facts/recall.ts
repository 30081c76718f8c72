import { type Fact, GLOBAL_SCOPE } from "./fact.js";
import { conditionOf, type Filter } from "./filter.js";
import { bestFirst, type Hit, type Scores, sum } from "./scores.js";
import type { FactStore } from "./store.js";
import { wordScores } from "./word-scores.js";

export interface Recalled {
  fact: Fact;
  score: number;
}

/** A fact longer than this holds many words by chance, so its score is lowered. */
const LONG_BYTES = 1024;
const LENGTH_PENALTY = 0.25;

/** The best facts for a query. `meaning` adds the scores of a model. */
export function recall(
  store: FactStore,
  query: string,
  filter: Filter,
  limit: number,
  meaning?: () => Scores,
): Recalled[] {
  return store.database.reading(() => {
    const words = wordScores(store, query);
    return best(store, meaning ? sum([words, meaning()]) : words, filter, limit).flatMap(([id, score]) =>
      store.readable(store.select("WHERE id = ?", id)).map((fact) => ({ fact, score })),
    );
  });
}

function best(store: FactStore, scores: Scores, filter: Filter, limit: number): Hit[] {
  const found = new Map<number, number>();
  let ranked: Hit[] = [];
  for (const batch of bestFirst(scores)) {
    for (const [place, id, bytes] of admitted(store, batch, filter)) {
      const score = (batch[place]?.[1] ?? 0) / (1 + LENGTH_PENALTY * Math.log(Math.max(bytes / LONG_BYTES, 1)));
      found.set(id, Math.max(score, found.get(id) ?? 0));
    }
    ranked = [...found].sort((a, b) => b[1] - a[1]).slice(0, limit);
    // Scores are only ever lowered, so nothing further down can overtake.
    if ((ranked[limit - 1]?.[1] ?? -1) >= (batch.at(-1)?.[1] ?? 0)) break;
  }
  return ranked;
}

/** Those of a batch that exist and pass the filter. In a scope, its own fact stands in for a global one of that key. */
function admitted(
  store: FactStore,
  batch: Hit[],
  { scope, ...filter }: Filter,
): [place: number, id: number, bytes: number][] {
  const { sql, parameters } = conditionOf(store, filter);
  const scopes = scope === undefined ? [] : [scope, GLOBAL_SCOPE].map((name) => store.sealer.hash("scope", name));
  const own = "SELECT id FROM facts WHERE name = hit.name AND scope = ?";
  const shown = scope === undefined ? "hit.id" : `coalesce((${own}), hit.id) AND hit.scope IN (?, ?)`;
  return store.database.rows(
    `SELECT batch.key, f.id, length(f.sealed) FROM json_each(?) batch
     CROSS JOIN facts hit ON hit.id = batch.value CROSS JOIN facts f ON f.id = ${shown}
     WHERE ${sql} ORDER BY batch.key`,
    JSON.stringify(batch.map(([id]) => id)),
    ...scopes.slice(0, 1),
    ...scopes,
    ...parameters,
  );
}
