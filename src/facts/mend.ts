// Replaces a damaged index in the file that also holds the facts. The index's pages are never followed: a damaged one may
// point into another table, whose pages SQLite would then free and zero.
import { DamagedDatabase, type Database } from "./database.js";
import { upgradeSchema } from "./schema.js";

const INDEX = ["postings", "sums"];

/** Leaves the index empty and marked as outdated. If the facts' own tables are damaged, it throws and changes nothing. */
export function discardIndex(database: Database): void {
  // Before the transaction, since SQLite writes nothing more in one that has met damage.
  const tables = database.rows<[string]>("SELECT name FROM sqlite_schema WHERE type = 'table'").flat();
  const damaged = tables.filter((table) => !INDEX.includes(table) && !isWhole(database, table));
  if (damaged.some((table) => table !== "vectors")) throw new DamagedDatabase(database.path);
  database.writing(() => {
    const version = database.value<number>("PRAGMA schema_version") ?? 0;
    database.exec("PRAGMA writable_schema = ON");
    try {
      for (const table of [...INDEX, ...damaged]) database.run("DELETE FROM sqlite_schema WHERE tbl_name = ?", table);
      // So that other processes read the schema again.
      database.exec(`PRAGMA schema_version = ${version + 1}`);
    } finally {
      database.exec("PRAGMA writable_schema = RESET");
    }
  });
  upgradeSchema(database);
}

function isWhole(database: Database, table: string): boolean {
  try {
    return database.value("SELECT group_concat(integrity_check) FROM pragma_integrity_check(?)", table) === "ok";
  } catch (error) {
    if (error instanceof DamagedDatabase) return false;
    throw error;
  }
}
