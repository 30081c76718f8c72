// A candidate is a guess. It lies apart from the facts, so that no query, sync or export meets it, and no fact gives way.
import { plainForm } from "../text/sameness.js";
import { type Address, type Fact, HOUR_MS } from "./fact.js";
import type { Filter } from "./filter.js";
import type { FactStore } from "./store.js";

type Columns = [slot: string, sealed: Buffer];

const COLUMNS = "slot, sealed";
const LIFETIME_MS = 30 * 24 * HOUR_MS;

export function hasCandidates({ database }: FactStore): boolean {
  return database.value("SELECT 1 FROM candidates LIMIT 1") === 1;
}

/** Takes the place of the one at its address. */
export function putCandidate(store: FactStore, guess: Fact): Fact {
  const expiresAt = guess.updatedAt + LIFETIME_MS;
  const candidate: Fact = { ...guess, tier: "ephemeral", candidate: true, expiresAt };
  const slot = store.slotOf(guess);
  const sealed = store.sealer.seal(JSON.stringify(candidate), `candidate ${slot}`);
  const sql = "INSERT OR REPLACE INTO candidates VALUES (?, ?, ?, ?, ?)";
  store.database.run(sql, slot, claimOf(store, guess), guess.updatedAt, expiresAt, sealed);
  return candidate;
}

/** Answers whether there was one. */
export function removeCandidate(store: FactStore, address: Address): boolean {
  return store.database.run("DELETE FROM candidates WHERE slot = ?", store.slotOf(address)) > 0;
}

export function candidateAt(store: FactStore, address: Address): Fact | undefined {
  const row = store.database.row<Columns>(`SELECT ${COLUMNS} FROM candidates WHERE slot = ?`, store.slotOf(address));
  return row && opened(store, row)[0];
}

/** Those of a scope that say the same, under any key. Call it within a transaction. */
export function candidatesSaying(store: FactStore, claim: Pick<Fact, "scope" | "value">): Fact[] {
  return [...each(store, "WHERE claim = ?", claimOf(store, claim))];
}

/** Last written first. Call it within a transaction. */
export function eachCandidate(store: FactStore, before = Number.MAX_SAFE_INTEGER): Generator<Fact> {
  return each(store, "WHERE updated_at <= ? ORDER BY updated_at DESC, rowid DESC", before);
}

export function passes(guess: Fact, { tier, kind, scope, tags = [] }: Filter): boolean {
  return (
    (tier ?? guess.tier) === guess.tier &&
    (kind ?? guess.kind) === guess.kind &&
    (scope ?? guess.scope) === guess.scope &&
    tags.every((tag) => guess.tags.includes(tag))
  );
}

function claimOf({ sealer }: FactStore, { scope, value }: Pick<Fact, "scope" | "value">): string {
  return sealer.hash("claim", JSON.stringify([scope, plainForm(value)]));
}

function* each(store: FactStore, clause: string, parameter: string | number): Generator<Fact> {
  for (const row of store.database.each<Columns>(COLUMNS, "candidates", clause, parameter)) yield* opened(store, row);
}

function opened(store: FactStore, [slot, sealed]: Columns): Fact[] {
  return store.readable([{ fact: store.sealer.openJson<Fact>(sealed, `candidate ${slot}`) }]);
}
