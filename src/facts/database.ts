import { statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { bestEffort, ColonyMemoryError, contended, fileError, onFile, systemCode } from "../errors.js";
import { createPrivateFile, makePrivateFolder } from "../local/private-file.js";
import { Connection, type Parameter } from "./driver.js";

/** How long to wait for a process that holds the file and shows no sign of work. Under Hermes's 30 seconds for a tool. */
const BUSY_TIMEOUT_MS = 25_000;
const SIGN_OF_WORK_MS = 100;
const MAX_KEPT_CONNECTIONS = 8;

/*
 * The journal is SQLite's default, not a write-ahead log. libsql closes a connection only once its statements are
 * collected, so a short process would never fold the log back in, and erased rows would linger there.
 */
const PRAGMAS =
  "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768";

const connections = new Map<string, Database>();

export class DamagedDatabase extends ColonyMemoryError {
  constructor(readonly path: string) {
    const advice = "It was left as it is. Restore it, or move its folder aside and run memory_sync.";
    super("INTEGRITY_FAILED", `The facts database ${JSON.stringify(path)} is damaged. ${advice}`);
  }
}

/** One SQLite file. Transactions are synchronous, so all of a process's actions can share a connection. */
export class Database {
  #lastSignOfWork = 0;

  static open(path: string): Database {
    return onFile("open", path, () => {
      const inode = ensureFile(path);
      const kept = connections.get(path);
      if (kept?.inode === inode) return kept;
      const database = new Database(path, inode, new Connection(path, BUSY_TIMEOUT_MS));
      database.exec(PRAGMAS);
      if (connections.size >= MAX_KEPT_CONNECTIONS) connections.clear();
      connections.set(path, database);
      return database;
    });
  }

  private constructor(
    readonly path: string,
    private readonly inode: bigint,
    private readonly connection: Connection,
  ) {}

  get inTransaction(): boolean {
    return this.connection.inTransaction;
  }

  exec(sql: string): void {
    this.#guarded(() => this.connection.exec(sql));
  }

  /** How many rows changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#guarded(() => this.connection.run(sql, parameters));
  }

  /** Not for a long loop: libsql keeps 1 KB of each call until the event loop turns. */
  rows<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#guarded(() => this.connection.rows(sql, parameters) as Row[]);
  }

  /**
   * The rows that `clause` finds after `FROM table f`, read one at a time, so that any number fits in memory.
   * Call it within a transaction. The caller may change the table as it goes.
   */
  *each<Row extends unknown[]>(
    columns: string,
    table: string,
    clause: string,
    ...parameters: Parameter[]
  ): Generator<Row> {
    const ids = this.value<string>(
      `SELECT json_group_array(id) FROM (SELECT f.rowid AS id FROM ${table} f ${clause})`,
      ...parameters,
    );
    yield* this.withIds<Row>(columns, table, JSON.parse(ids ?? "[]"));
  }

  /** The same for the rows that have these ids, in their order. */
  *withIds<Row extends unknown[]>(columns: string, table: string, ids: number[]): Generator<Row> {
    const sql = `SELECT ${columns} FROM ${table} WHERE rowid = ?`;
    for (const id of ids) {
      const row = this.row<Row>(sql, id);
      if (row) yield row;
    }
  }

  row<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#guarded(() => this.connection.row(sql, parameters) as Row | undefined);
  }

  value<Value>(sql: string, ...parameters: Parameter[]): Value | undefined {
    return this.row<[Value | null]>(sql, ...parameters)?.[0] ?? undefined;
  }

  /** All of `work` sees one state of the file. */
  reading<T>(work: () => T): T {
    return this.#transaction("DEFERRED", work);
  }

  /** All of `work` is on the disk when this returns, or none of it. It may be nested in another `writing`. */
  writing<T>(work: () => T): T {
    return this.#transaction("IMMEDIATE", work);
  }

  #transaction<T>(kind: string, work: () => T): T {
    if (this.inTransaction) return work();
    this.exec(`BEGIN ${kind}`);
    this.#lastSignOfWork = performance.now();
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } finally {
      if (this.inTransaction) this.exec("ROLLBACK");
    }
  }

  /** A long transaction may leave the file as it is until its end, so it moves the file's time for those who wait. */
  #showWork(): void {
    if (performance.now() - this.#lastSignOfWork < SIGN_OF_WORK_MS) return;
    this.#lastSignOfWork = performance.now();
    if (this.inTransaction) bestEffort(() => utimesSync(this.path, new Date(), new Date()));
  }

  /** Waits for a lock as long as its holder is at work. */
  #guarded<T>(work: () => T): T {
    this.#showWork();
    for (;;) {
      const began = Date.now();
      try {
        return work();
      } catch (error) {
        this.connection.dropStatements();
        if (systemCode(error) !== "SQLITE_BUSY" || !changedSince(this.path, began)) throw explained(error, this.path);
      }
    }
  }
}

/** A time still to come is from a clock that has since been put back. */
function changedSince(path: string, time: number): boolean {
  const changed = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return changed > time + SIGN_OF_WORK_MS && changed < Date.now() + SIGN_OF_WORK_MS;
}

function explained(error: unknown, path: string): unknown {
  const code = systemCode(error) ?? "";
  const file = JSON.stringify(path);
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) {
    return contended(`Another process keeps ${file} locked.`);
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return new DamagedDatabase(path);
  if (code === "SQLITE_FULL") return new ColonyMemoryError("FILE_ERROR", `Cannot write ${file}. Free some disk space.`);
  return /^SQLITE_(IOERR|CANTOPEN|READONLY|PERM)/.test(code) ? fileError("use", path, error) : error;
}

/** Makes the file private from the start. One that exists is not opened: closing it would drop SQLite's locks. */
function ensureFile(path: string): bigint {
  const found = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (found) return found.ino;
  makePrivateFolder(dirname(path));
  try {
    createPrivateFile(path, "");
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  }
  return statSync(path, { bigint: true }).ino;
}
