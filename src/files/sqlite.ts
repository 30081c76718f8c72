import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  rmSync,
  type Stats,
} from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bestEffort, systemCode } from "../errors.js";
import { entriesOf, makePrivateFolder } from "../local/private-file.js";
import { SQLITE_HEADER } from "../text/binary-form.js";
import { type Stamp, stampOf, statsIfAny, UNSURE } from "./fingerprint.js";
import { clearLeftovers, stagedIn, stagedName } from "./staging.js";

const BUSY_MILLISECONDS = 2000;

/** What SQLite adds to a database's name for its working files. */
const SIDE_FILES = ["-wal", "-shm", "-journal"];

export function isDatabase(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, SQLITE_HEADER.length) === SQLITE_HEADER;
}

export function isDatabaseFile(path: string): boolean {
  const descriptor = bestEffort(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK));
  if (descriptor === undefined) return false;
  const start = Buffer.alloc(SQLITE_HEADER.length);
  bestEffort(() => readSync(descriptor, start));
  closeSync(descriptor);
  return isDatabase(start);
}

/** The database whose working file this is, if it is one. */
export function databaseOf(path: string): string | undefined {
  const suffix = SIDE_FILES.find((ending) => path.endsWith(ending));
  const database = suffix && path.slice(0, -suffix.length);
  return database && isDatabaseFile(database) ? database : undefined;
}

/** Whether the database's own file may tell only part of the story. */
export function hasJournal(path: string): boolean {
  return journalsOf(path).length > 0;
}

/** The stamp of a database together with its journals. */
export function databaseStamp(path: string, now: number): Stamp {
  // Under root, SQLite sets a journal's owner, and so its ctime, even to read it.
  const journals = journalsOf(path).map((stats) => Object.assign(stats, { ctimeMs: stats.mtimeMs }));
  const stamps = [statsIfAny(path), ...journals].map((stats) => stampOf(stats, now));
  return stamps.includes(UNSURE) ? UNSURE : stamps.join("+");
}

function journalsOf(path: string): Stats[] {
  return ["-wal", "-journal"].flatMap((suffix) => statsIfAny(path + suffix) ?? []).filter(({ size }) => size > 0);
}

/** The database as of its last commit, read under SQLite's own locks. Undefined if that cannot be had. */
export async function consistentCopy(path: string, cacheDir: string): Promise<Buffer | undefined> {
  const copy = stagedName(join(cacheDir, "database"));
  try {
    const { default: Database } = await import("libsql");
    makePrivateFolder(cacheDir);
    clearLeftovers(stagedIn(cacheDir));
    // Read-only, or closing it could checkpoint the user's database.
    const database = new Database(`${pathToFileURL(path).href}?mode=ro`);
    try {
      database.exec(`PRAGMA busy_timeout = ${BUSY_MILLISECONDS}`);
      // A prepared statement would keep the database open until it is collected, and so in use.
      database.exec(`VACUUM INTO '${copy.replaceAll("'", "''")}'`);
    } finally {
      database.close();
    }
    return readFileSync(copy);
  } catch {
    return undefined;
  } finally {
    bestEffort(() => rmSync(copy));
  }
}

/** The files that processes hold open, as far as the system shows them: on Linux, those of this user. */
export function openFiles(): Set<string> {
  const processes = process.platform === "linux" ? entriesOf("/proc").filter((name) => /^\d+$/.test(name)) : [];
  const descriptors = processes.flatMap((id) => entriesOf(`/proc/${id}/fd`).map((name) => `/proc/${id}/fd/${name}`));
  return new Set(descriptors.flatMap((descriptor) => bestEffort(() => readlinkSync(descriptor)) ?? []));
}

/**
 * Has SQLite fold in what a killed writer left, as the next connection would. False if a connection holds a lock:
 * every open one does in WAL mode, whatever its user or container.
 */
export async function settle(path: string): Promise<boolean> {
  if (!existsSync(path) || !SIDE_FILES.some((suffix) => existsSync(path + suffix))) return true;
  const { default: Database } = await import("libsql");
  // One too damaged to open has no connection either.
  const database = bestEffort(() => new Database(path));
  try {
    database?.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    return true;
  } catch (error) {
    return !/^SQLITE_(BUSY|LOCKED)/.test(systemCode(error) ?? "");
  } finally {
    database?.close();
  }
}

/** SQLite would replay them over whatever file next has the database's name. */
export function removeSideFiles(path: string): void {
  for (const suffix of SIDE_FILES) rmSync(path + suffix, { force: true });
}
