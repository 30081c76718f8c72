// Replaces the indexes in the file that also holds the facts, once one is damaged. Their pages are never followed: a damaged one may
// point into another table, whose pages SQLite would then free and zero.
import { DamagedDatabase, type Database } from "./database.js";
import { upgradeSchema } from "./schema.js";

/** Those that SQLite made for a UNIQUE column have no `sql`. They stay, and bear witness that no fact is missing. */
const DISCARD =
  "DELETE FROM sqlite_schema WHERE tbl_name IN ('postings', 'sums', ?) OR (type = 'index' AND sql NOT NULL)";

/** Leaves the words' index empty and marked as outdated. If what remains is damaged too, it throws and changes nothing. */
export function discardIndexes(database: Database): void {
  // Before the transaction, since SQLite writes nothing more in one that has met damage.
  const damagedVectors = isWhole(database, "vectors") ? null : "vectors";
  database.writing(() => {
    const version = database.value<number>("PRAGMA schema_version") ?? 0;
    database.exec("PRAGMA writable_schema = ON");
    try {
      database.run(DISCARD, damagedVectors);
      // So that other processes read the schema again.
      database.exec(`PRAGMA schema_version = ${version + 1}`);
    } finally {
      database.exec("PRAGMA writable_schema = RESET");
    }
    const tables = database.rows<[string]>("SELECT name FROM sqlite_schema WHERE type = 'table'").flat();
    if (!tables.every((table) => isWhole(database, table))) throw new DamagedDatabase(database.path);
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
