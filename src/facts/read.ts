import { ColonyMemoryError, invalidArguments, quote } from "../errors.js";
import { candidateAt, eachCandidate, passes } from "./candidates.js";
import { type Address, type Fact, GLOBAL_SCOPE } from "./fact.js";
import { conditionOf, type Filter } from "./filter.js";
import type { FactStore, Row } from "./store.js";
import { keptFor } from "./twins.js";

interface Page {
  facts: Fact[];
  /** Continues the list. */
  next: string | null;
}

/** The row at exactly this address, unless it has expired or fails the filter. */
export function findRow(store: FactStore, address: Address, filter: Omit<Filter, "scope"> = {}): Row | undefined {
  const { sql, parameters } = conditionOf(store, filter, { twins: true });
  return store.select(`WHERE slot = ? AND ${sql}`, store.slotOf(address), ...parameters)[0];
}

/** The scope's own row, else the global one. */
export function rowInForce(store: FactStore, address: Address): Row | undefined {
  return findRow(store, address) ?? findRow(store, { ...address, scope: GLOBAL_SCOPE });
}

/** As `findRow`, or `MEMORY_NOT_FOUND`. */
export function requireRow(store: FactStore, address: Address, filter: Omit<Filter, "scope"> = {}): Row {
  const row = findRow(store, address, filter);
  if (row) return row;
  throw new ColonyMemoryError("MEMORY_NOT_FOUND", `There is no fact ${quote(address.key)}${whyNot(store, address)}`);
}

/** The scope's own fact, else the global one. A key that was merged away leads to the fact that it joined. */
export function resolveRow(store: FactStore, key: string, { scope = GLOBAL_SCOPE, ...filter }: Filter): Row {
  const global = { key, scope: GLOBAL_SCOPE };
  const fallsBack = !findRow(store, { key, scope }) && findRow(store, global);
  return keptFor(store, requireRow(store, fallsBack ? global : { key, scope }, filter));
}

export function factOf(row: Row, key: string): Fact {
  if (row.fact) return row.fact;
  const problem = `The stored fact ${quote(key)} is damaged. Run memory_sync if it was synced, or write it again.`;
  throw new ColonyMemoryError("INTEGRITY_FAILED", problem);
}

/** Last written first. */
export function listFacts(store: FactStore, filter: Filter, limit: number, cursor: string | undefined): Page {
  const { sql, parameters } = conditionOf(store, filter);
  const clause = `WHERE (updated_at, id) < (?, ?) AND ${sql} ORDER BY updated_at DESC, id DESC LIMIT ?`;
  return store.index.reading(() => {
    const rows = [...store.each(clause, ...positionOf(cursor), ...parameters, limit + 1)];
    const last = rows.length > limit ? rows[limit - 1] : undefined;
    const next =
      last && store.database.value<string>("SELECT updated_at || '_' || id FROM facts WHERE id = ?", last.id);
    return { facts: store.readable(rows.slice(0, limit)), next: next ?? null };
  });
}

/** The same for candidates. Their cursor is a time, and how many of that time were listed. */
export function listCandidates(store: FactStore, filter: Filter, limit: number, cursor: string | undefined): Page {
  const [before = 0, passed = 0] = positionOf(cursor);
  return store.index.reading(() => {
    const facts: Fact[] = [];
    let [time, ofThatTime] = [before, 0];
    for (const guess of eachCandidate(store, before)) {
      if (!passes(guess, filter)) continue;
      if (guess.updatedAt !== time) [time, ofThatTime] = [guess.updatedAt, 0];
      if (facts.length === limit) return { facts, next: `${time}_${ofThatTime}` };
      if (++ofThatTime > passed || time < before) facts.push(guess);
    }
    return { facts, next: null };
  });
}

function positionOf(cursor: string | undefined): number[] {
  if (!cursor) return [Number.MAX_SAFE_INTEGER, 0];
  if (/^-?\d{1,16}_\d{1,16}$/.test(cursor)) return cursor.split("_").map(Number);
  throw invalidArguments("cursor must be the next_cursor of an earlier memory_list.");
}

function whyNot(store: FactStore, { key, scope }: Address): string {
  const { sql, parameters } = conditionOf(store, {});
  const rows = store.select(`WHERE name = ? AND ${sql} LIMIT 5`, store.sealer.hash("name", key), ...parameters);
  const scopes = rows.flatMap((row) => row.fact?.scope ?? []);
  if (findRow(store, { key, scope })) return " of that tier, kind and tags. Ask without them.";
  if (candidateAt(store, { key, scope })) return ", only a candidate. memory_list with candidates shows it.";
  if (scopes.length === 0) return ". memory_list shows what there is.";
  const named = (name: string): string => (name === GLOBAL_SCOPE ? "without a scope" : `in scope ${quote(name)}`);
  return ` ${named(scope)}. There is one ${scopes.map(named).join(", and one ")}.`;
}
