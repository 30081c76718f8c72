// Merging keeps a twin's row, and only notes which fact stands for it. So nothing is lost, and nothing need be synced:
// every machine comes to the same merge by itself. Writing a twin's key, or losing the fact that it joined, parts them.
import type { FactStore, Row } from "./store.js";

const MERGED = "twins t JOIN facts kept ON kept.slot = t.kept";

/** A condition on `facts f`. */
export const IS_NO_TWIN = `NOT EXISTS (SELECT 1 FROM ${MERGED} WHERE t.slot = f.slot AND t.stamp = f.stamp)`;

/** Call it while writing. */
export function joinTwin({ database }: FactStore, twin: Pick<Row, "slot" | "stamp">, kept: Pick<Row, "slot">): void {
  database.run("UPDATE twins SET kept = ? WHERE kept = ?", kept.slot, twin.slot);
  database.run("DELETE FROM twins WHERE slot = ?", kept.slot);
  database.run("INSERT OR REPLACE INTO twins VALUES (?, ?, ?)", twin.slot, twin.stamp, kept.slot);
}

/** The row that stands for this one, which is mostly itself. */
export function keptFor(store: FactStore, row: Row): Row {
  return (
    store.select("WHERE slot = (SELECT kept FROM twins WHERE slot = ? AND stamp = ?)", row.slot, row.stamp)[0] ?? row
  );
}

/** All the rows that are one fact with this one, itself too. */
export function withTwins(store: FactStore, row: Row): Row[] {
  const kept = keptFor(store, row);
  return [kept, ...store.select("WHERE (slot, stamp) IN (SELECT slot, stamp FROM twins WHERE kept = ?)", kept.slot)];
}
