// The earlier values of facts.
import type { Fact, Superseded } from "./fact.js";
import type { FactStore } from "./store.js";

type Columns = [entry: number, slot: string, supersededAt: number, sealed: Buffer];

const COLUMNS = "entry, slot, superseded_at, sealed";

/** Newest first. Call it within a transaction. */
export function* historyOf(store: FactStore, slot: string, limit = -1): Generator<Superseded> {
  const rows = store.database.each<Columns>(
    COLUMNS,
    "ledger",
    "WHERE slot = ? ORDER BY entry DESC LIMIT ?",
    slot,
    limit,
  );
  for (const [, , supersededAt, sealed] of rows) {
    for (const fact of store.readable([{ fact: store.unseal(sealed, slot) }])) yield { fact, supersededAt };
  }
}

/** Those of every fact, but for the damaged ones. Call it within a transaction. */
export function* wholeLedger(store: FactStore): Generator<{ entry: number; fact: Fact }> {
  for (const [entry, slot, , sealed] of store.database.each<Columns>(COLUMNS, "ledger", "ORDER BY entry")) {
    const fact = store.unseal(sealed, slot);
    if (fact) yield { entry, fact };
  }
}

export function addToHistory(store: FactStore, { fact, supersededAt }: Superseded): void {
  const slot = store.slotOf(fact);
  const sql = "INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?)";
  store.database.run(sql, slot, Number(fact.private), fact.stamp, supersededAt, store.seal(fact, slot));
}

export function removeEntry({ database }: FactStore, entry: number): void {
  database.run("DELETE FROM ledger WHERE entry = ?", entry);
}
