import { type Fact, isLocal } from "./fact.js";
import { conditionOf, type Filter } from "./filter.js";
import { historyOf } from "./ledger.js";
import { isoTime, show, showSuperseded } from "./present.js";
import type { FactStore } from "./store.js";

/**
 * Gives `use` JSON Lines in pieces: a line for each local fact, with its history, in the order that recall relies on.
 * Answers how many facts there were. If the index needs mending, `use` is called again.
 */
export function exportFacts(
  store: FactStore,
  filter: Filter,
  withPrivate: boolean,
  use: (pieces: Iterable<string>) => void,
): number {
  const { sql, parameters } = conditionOf(store, filter, { twins: true });
  return store.index.reading(() => {
    let [exported, withheld] = [0, 0];
    function* pieces(): Generator<string> {
      for (const row of store.each(`WHERE ${sql} ORDER BY id`, ...parameters)) {
        if (!isLocal(row.tier)) continue;
        const isWithheld = row.private && !withPrivate;
        if (isWithheld) withheld++;
        for (const fact of isWithheld ? [] : store.readable([row])) {
          yield* lineOf(store, fact, row.slot, withPrivate);
          exported++;
        }
      }
    }
    use(pieces());
    if (withheld > 0) store.warn("PRIVATE_LEFT_OUT", `Private facts left out: ${withheld}. --private includes them.`);
    return exported;
  });
}

/** In pieces, since a history may be of any length. */
function* lineOf(store: FactStore, fact: Fact, slot: string, withPrivate: boolean): Generator<string> {
  const unclosed = JSON.stringify({ ...show(fact), created_at: isoTime(fact.createdAt) }).slice(0, -1);
  let hasHistory = false;
  for (const earlier of historyOf(store, slot)) {
    if (earlier.fact.private && !withPrivate) continue;
    yield `${hasHistory ? "," : `${unclosed},"history":[`}${JSON.stringify(showSuperseded(earlier))}`;
    hasHistory = true;
  }
  yield hasHistory ? "]}\n" : `${unclosed}}\n`;
}
