import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { makePrivateFolder } from "../local/private-file.js";

const HEADER = "SQLite format 3\0";
const BUSY_MILLISECONDS = 2000;

/** What SQLite adds to a database's name for its working files. */
export const SIDE_FILE = /-(wal|shm|journal)$/;

export function isDatabase(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, HEADER.length) === HEADER;
}

/** Whether the database's own file may tell only part of the story. */
export function hasJournal(path: string): boolean {
  return ["-wal", "-journal"].some((suffix) => statSync(path + suffix, { throwIfNoEntry: false })?.size);
}

/** The database as of its last commit, read under SQLite's own locks. Undefined if that cannot be had. */
export async function consistentCopy(path: string, cacheDir: string): Promise<Buffer | undefined> {
  let scratch: string | undefined;
  try {
    const { default: Database } = await import("libsql");
    makePrivateFolder(cacheDir);
    scratch = mkdtempSync(join(cacheDir, "database-"));
    const copy = join(scratch, "copy");
    // Read-only, or closing it could checkpoint the user's database.
    const database = new Database(`${pathToFileURL(path).href}?mode=ro`);
    try {
      database.exec(`PRAGMA busy_timeout = ${BUSY_MILLISECONDS}`);
      database.prepare("VACUUM INTO ?").run([copy]);
    } finally {
      database.close();
    }
    return readFileSync(copy);
  } catch {
    return undefined;
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}
