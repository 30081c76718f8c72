import type { FactStore } from "./store.js";

// A tombstone says that an address's versions up to a stamp are gone, so that no sync brings them back.

/** 0 if there is none. */
export function tombstoneAt(store: FactStore, slot: string): number {
  return store.database.value<number>("SELECT stamp FROM tombstones WHERE slot = ?", slot) ?? 0;
}

/** `id` is the `addressId`. */
export function raiseTombstone(store: FactStore, id: string, stamp: number): void {
  const slot = store.slotOfId(id);
  const sql = "INSERT INTO tombstones VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET stamp = max(stamp, excluded.stamp)";
  store.database.run(sql, slot, stamp, store.sealer.seal(id, `tombstone ${slot}`));
}

/** Stamps by `addressId`. */
export function allTombstones({ database, sealer, warn }: FactStore): Map<string, number> {
  const stamps = new Map<string, number>();
  for (const [slot, stamp, sealed] of database.rows<[string, number, Buffer]>("SELECT * FROM tombstones")) {
    const id = sealer.open(sealed, `tombstone ${slot}`);
    if (id) stamps.set(id.toString(), stamp);
    else warn("DAMAGED_FACT", "The record of a forgotten fact does not decrypt, so other machines may keep that fact.");
  }
  return stamps;
}
