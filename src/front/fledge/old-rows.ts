import { chmodSync, copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { bestEffort, ColonyMemoryError, contended, fileError, quoteSome, systemCode } from "../../errors.js";
import { Connection } from "../../facts/driver.js";
import { GLOBAL_SCOPE, KEY_PATTERN } from "../../facts/fact.js";
import { type ForgottenTest, forgottenTest } from "../../facts/forgotten.js";
import { addToHistory } from "../../facts/ledger.js";
import { readMeta, writeMeta } from "../../facts/schema.js";
import { writeFact } from "../../facts/write.js";
import { makePrivateFolder } from "../../local/private-file.js";
import type { Project } from "./project.js";

/** The source of the facts that came from fledge's own database. */
export const OLD_SOURCE = ".fledge/data.db";

export const TAKEN_FILE = "fledge file";
const TAKEN_ROW = "fledge row ";
const PARTS = ["", "-wal", "-journal"];
const MAX_COPIES = 5;

type OldRow = [key: string, envelope: string, created: string, updated: string, expires: string | null];

/** Takes in each row of fledge's database once, so that one that was changed or deleted here does not come back. */
export function takeInOldRows(project: Project): void {
  const { store, identity, folder, context } = project;
  const path = join(folder, "data.db");
  if (!existsSync(path) || versionOf(path) === readMeta(store.database, TAKEN_FILE)) return;
  const { rows, version } = readRows(path, identity.address, context.settings.cacheDir);
  const skipped = store.index.writing(() => {
    writeMeta(store.database, TAKEN_FILE, version);
    const isForgotten = forgottenTest(store);
    return rows.filter((row) => !takeIn(project, row, isForgotten)).map(([key]) => String(key));
  });
  if (skipped.length === 0) return;
  store.warn("UNREADABLE_ROW", `Rows of ${OLD_SOURCE} that cannot be read were left there: ${quoteSome(skipped)}.`);
}

/** False if the row cannot be read. */
function takeIn(
  { store, identity }: Project,
  [key, envelope, created, updated, expires]: OldRow,
  isForgotten: ForgottenTest,
): boolean {
  const taken = TAKEN_ROW + store.sealer.hash("check", `${key} ${envelope}`);
  if (readMeta(store.database, taken) !== undefined) return true;
  const expiresAt = expires === null ? undefined : timeOf(expires);
  if (expiresAt !== undefined && expiresAt <= store.now()) return true;
  const value = identity.envelopes.openValue(envelope);
  const updatedAt = Math.min(timeOf(updated), store.now());
  if (value === null || !KEY_PATTERN.test(key) || Number.isNaN(updatedAt) || Number.isNaN(expiresAt)) return false;
  writeMeta(store.database, taken, "");
  const slot = store.slotOf({ key, scope: GLOBAL_SCOPE });
  // fledge's times are whole seconds, so within a second the row that has just appeared is taken for the later one,
  // unless it has a value that was forgotten.
  const latest = updatedAt + 999;
  const copy = { key, scope: GLOBAL_SCOPE, value };
  if (isForgotten({ ...copy, updatedAt: latest + 1 }) || (isForgotten({ ...copy, updatedAt }) && isForgotten(copy)))
    return true;
  const current = store.at(slot)?.fact;
  const tier = expiresAt === undefined ? "durable" : "ephemeral";
  const draft = { key, value, tier, source: OLD_SOURCE, updatedAt, expiresAt, extra: undefined } as const;
  if (current && current.updatedAt > latest) {
    addToHistory(store, { fact: { ...current, ...draft, stamp: updatedAt }, supersededAt: current.updatedAt });
  } else {
    writeFact(store, { ...draft, createdAt: timeOf(created) || updatedAt });
  }
  return true;
}

/** From a copy, since even a reader makes SQLite write beside a database in WAL mode. */
function readRows(path: string, address: string, cacheDir: string): { rows: OldRow[]; version: string } {
  let scratch: string | undefined;
  try {
    makePrivateFolder(cacheDir);
    scratch = mkdtempSync(join(cacheDir, "fledge-"));
    for (let attempt = 1; attempt <= MAX_COPIES; attempt++) {
      const copy = join(scratch, String(attempt));
      const version = versionOf(path);
      for (const part of PARTS.filter((one) => existsSync(path + one))) {
        copyFileSync(path + part, copy + part);
        chmodSync(copy + part, 0o600);
      }
      if (version === versionOf(path)) return { rows: rowsIn(copy, address), version };
    }
    throw contended(`Another program keeps changing ${OLD_SOURCE}.`);
  } catch (error) {
    if (!systemCode(error)?.startsWith("SQLITE")) throw fileError("read", path, error);
    const problem = `${JSON.stringify(path)} is damaged, or is not fledge's database (${systemCode(error)}).`;
    throw new ColonyMemoryError(
      "INTEGRITY_FAILED",
      `${problem} Restore it, or move it aside to go on without its rows.`,
    );
  } finally {
    bestEffort(() => scratch && rmSync(scratch, { recursive: true }));
  }
}

function rowsIn(path: string, address: string): OldRow[] {
  const database = new Connection(path);
  try {
    // Other plugins share this file, and before fledge's second migration a row had no owner.
    const owned = "SELECT 1 FROM pragma_table_info('memories') WHERE name = 'user_address'";
    if (database.rows(owned).length === 0) return [];
    const columns = ["key", "value", "created_at", "updated_at", "expires_at"].map((name) => `CAST(${name} AS TEXT)`);
    const sql = `SELECT ${columns.join()} FROM memories WHERE user_address = ? ORDER BY updated_at, rowid`;
    return database.rows(sql, [address]) as OldRow[];
  } finally {
    database.close();
  }
}

function versionOf(path: string): string {
  const stats = PARTS.map((part) => statSync(path + part, { bigint: true, throwIfNoEntry: false }));
  return stats.map((stat) => (stat ? `${stat.ino}:${stat.size}:${stat.mtimeNs}` : "")).join();
}

/** SQLite's UTC time, or an ISO time. */
function timeOf(text: string): number {
  const iso = String(text).trim().replace(" ", "T");
  return Date.parse(/T[\d:.]+$/.test(iso) ? `${iso}Z` : iso);
}
