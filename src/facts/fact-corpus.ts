import { dayIn } from "../text/days.js";
import { chosenKey } from "./address.js";
import { type Fact, GLOBAL_SCOPE } from "./fact.js";
import { conditionOf, type Filter } from "./filter.js";
import { FIRST_SOURCED_ID } from "./ids.js";
import { isoTime } from "./present.js";
import type { Corpus, Ranked } from "./ranking/corpus.js";
import { entryOf, type FactStore } from "./store.js";

/** A few words and a colon, perhaps after a time in brackets. */
const SUBJECT = /^(?:[[(][^\])\n]{1,40}[\])] ?)?([^\s:]{1,24}(?: [^\s:]{1,24}){0,2}): /;

/** The facts that pass a filter. In a scope, its own fact stands in for a global one of that key. */
export function factCorpus(store: FactStore, { scope, ...filter }: Filter = {}): Corpus<Fact> {
  const { database, sealer, index } = store;
  const count = (sql: string): number => database.value<number>(sql) ?? 0;
  return {
    database,
    sealer,
    index,
    table: "facts",

    size() {
      // From one source's range of ids to the next, without reading those within.
      const sources = count(`WITH RECURSIVE firsts (id) AS (SELECT 0 UNION ALL
        SELECT (SELECT min(f.id) FROM facts f WHERE f.id >= (firsts.id / ${FIRST_SOURCED_ID} + 1) * ${FIRST_SOURCED_ID})
        FROM firsts WHERE id IS NOT NULL) SELECT count(id) - 1 FROM firsts`);
      const entries = store.count();
      const loose = sources === 0 ? entries : count(`SELECT count(*) FROM facts WHERE id < ${FIRST_SOURCED_ID}`);
      return { entries, sources: sources + loose };
    },

    admit(ids) {
      const { sql, parameters } = conditionOf(store, filter);
      const scopes = scope === undefined ? [] : [scope, GLOBAL_SCOPE].map((name) => sealer.hash("scope", name));
      const own = "SELECT id FROM facts WHERE name = hit.name AND scope = ?";
      const shown = scope === undefined ? "hit.id" : `coalesce((${own}), hit.id) AND hit.scope IN (?, ?)`;
      return database.rows(
        `SELECT batch.key, f.id, length(f.sealed) FROM json_each(?) batch
         CROSS JOIN facts hit ON hit.id = batch.value CROSS JOIN facts f ON f.id = ${shown}
         WHERE ${sql} ORDER BY batch.key`,
        JSON.stringify(ids),
        ...scopes.slice(0, 1),
        ...scopes,
        ...parameters,
      );
    },

    read(ids) {
      const rows = [...store.withIds(ids)];
      store.readable(rows);
      return new Map(rows.flatMap(({ id, fact }) => (fact ? [[id, rankedOf(fact)]] : [])));
    },
  };
}

function rankedOf(fact: Fact): Ranked<Fact> {
  return {
    ...entryOf(fact),
    item: fact,
    // The words of a key such as `user.time_zone` are often all that says what its value is.
    title:
      chosenKey(fact)
        ?.match(/[a-z]{3,}/gi)
        ?.join(" ") ?? "",
    subject: SUBJECT.exec(fact.value)?.[1],
    day: dayIn(fact.source ?? "") ?? isoTime(fact.updatedAt).slice(0, 10),
  };
}
