// libsql's native part, without the package's JavaScript. To pick the binary, that loads child_process and asks for a
// whole process report, which together take an eighth of a recall. These functions are private, so the version is pinned.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { bestEffort, ColonyMemoryError, systemCode } from "../errors.js";

/** libsql cuts a string at its first NUL, so users' text goes in only sealed or hashed. */
export type Parameter = string | number | Buffer | null;
type Handle<Kind extends "connection" | "statement" | "rows"> = { readonly kind: Kind };

interface Driver {
  databaseOpen(
    path: string,
    token: "",
    cipher: "aes256cbc",
    key: "",
    timeoutMs: number,
    remoteKey: "",
  ): Handle<"connection">;
  databaseInTransaction(connection: Handle<"connection">): boolean;
  databaseExecSync(this: Handle<"connection">, sql: string): void;
  databasePrepareSync(this: Handle<"connection">, sql: string): Handle<"statement">;
  databaseClose(this: Handle<"connection">): void;
  /** Rows then come as arrays. */
  statementRaw(this: Handle<"statement">, raw: true): void;
  statementRun(this: Handle<"statement">, parameters: Parameter[]): { changes: number };
  statementGet(this: Handle<"statement">, parameters: Parameter[]): unknown[] | undefined;
  statementRowsSync(this: Handle<"statement">, parameters: Parameter[]): Handle<"rows">;
  /** Fills as many of the array's places as there are rows left. */
  rowsNext(this: Handle<"rows">, rows: (unknown[] | undefined)[]): void;
}

const ROWS_AT_ONCE = 100;

/** Prepares each statement once. Its errors are SQLite's, with a `code`. */
export class Connection {
  readonly #handle: Handle<"connection">;
  readonly #statements = new Map<string, Handle<"statement">>();

  constructor(path: string, busyTimeoutMs = 0) {
    this.#handle = driver().databaseOpen(path, "", "aes256cbc", "", busyTimeoutMs, "");
  }

  get inTransaction(): boolean {
    return driver().databaseInTransaction(this.#handle);
  }

  exec(sql: string): void {
    driver().databaseExecSync.call(this.#handle, sql);
  }

  /** How many rows changed. */
  run(sql: string, parameters: Parameter[]): number {
    return driver().statementRun.call(this.#prepared(sql), parameters).changes;
  }

  row(sql: string, parameters: Parameter[]): unknown[] | undefined {
    return driver().statementGet.call(this.#prepared(sql, true), parameters);
  }

  rows(sql: string, parameters: Parameter[] = []): unknown[][] {
    const cursor = driver().statementRowsSync.call(this.#prepared(sql, true), parameters);
    for (const rows: unknown[][] = []; ; ) {
      const batch = new Array<unknown[] | undefined>(ROWS_AT_ONCE);
      driver().rowsNext.call(cursor, batch);
      for (const row of batch) {
        if (!row) return rows;
        rows.push(row);
      }
    }
  }

  /** A statement that failed may not have been reset. */
  dropStatements(): void {
    this.#statements.clear();
  }

  close(): void {
    driver().databaseClose.call(this.#handle);
  }

  #prepared(sql: string, givesRows = false): Handle<"statement"> {
    const known = this.#statements.get(sql);
    if (known) return known;
    const statement = driver().databasePrepareSync.call(this.#handle, sql);
    if (givesRows) driver().statementRaw.call(statement, true);
    this.#statements.set(sql, statement);
    return statement;
  }
}

let loaded: Driver | undefined;

function driver(): Driver {
  if (loaded) return loaded;
  const { platform, arch } = process;
  const isMusl = bestEffort(() => readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-")) ?? false;
  const binary = binaryFor(platform, arch, isMusl);
  try {
    // From libsql's own folder, since some package managers show a package only its direct dependencies.
    loaded = createRequire(createRequire(import.meta.url).resolve("libsql"))(binary) as Driver;
    return loaded;
  } catch (error) {
    const problem = `Facts need the libsql package and its ${binary}, which cannot be loaded (${systemCode(error) ?? "unknown cause"}).`;
    const advice = "If libsql has one for this system, install colony-memory again, with optional dependencies.";
    throw new ColonyMemoryError("INVALID_CONFIG", `${problem} ${advice}`);
  }
}

/** The package that holds libsql's binary for a system. */
export function binaryFor(platform: string, arch: string, isMusl: boolean): string {
  if (platform !== "linux") return `@libsql/${platform}-${arch}${platform === "win32" ? "-msvc" : ""}`;
  return `@libsql/linux-${arch}-${isMusl ? "musl" : "gnu"}${arch === "arm" ? "eabihf" : ""}`;
}
