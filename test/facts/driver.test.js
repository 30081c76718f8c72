// The driver calls functions that libsql does not publish. These are what a new version of it must still pass.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binaryFor, Connection } from "../../src/facts/driver.ts";
import { ROOT, temporaryFolder } from "../support/agent.js";

const packageIn = (folder) => JSON.parse(readFileSync(join(ROOT, folder, "package.json"), "utf8"));

test("libsql is pinned, and each of its binaries is found on its system", () => {
  const { version, optionalDependencies } = packageIn("node_modules/libsql");
  assert.equal(packageIn(".").dependencies.libsql, version);
  const systems = [
    ["darwin", "arm64"],
    ["darwin", "x64"],
    ["win32", "x64"],
    ...["x64", "arm64", "arm"].flatMap((arch) => [false, true].map((isMusl) => ["linux", arch, isMusl])),
  ];
  assert.deepEqual(systems.map((system) => binaryFor(...system)).sort(), Object.keys(optionalDependencies).sort());
});

test("values and any number of rows come back as they went in", () => {
  const connection = new Connection(":memory:");
  const values = [2 ** 51 + 1, -0.5, "é😀", Buffer.from([0, 255]), null];
  assert.deepEqual(connection.row("SELECT ?, ?, ?, ?, ?", values), values);
  for (const count of [0, 100, 201]) {
    const rows = Array.from({ length: count }, (_, place) => [place]);
    assert.deepEqual(connection.rows("SELECT value FROM json_each(?)", [JSON.stringify(rows.flat())]), rows);
  }
});

test("every call throws SQLite's code, and a failure among the rows is not taken for their end", () => {
  const path = join(temporaryFolder(), "é.db");
  new Connection(path).exec(`CREATE TABLE t (n INTEGER PRIMARY KEY, filler);
    WITH RECURSIVE ns (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ns LIMIT 1000) INSERT INTO t SELECT n, zeroblob(99) FROM ns`);
  const calls = (connection) => [
    () => connection.exec("UPDATE t SET filler = 1"),
    () => connection.run("UPDATE t SET filler = ?", [1]),
    () => connection.row("SELECT sum(length(filler)) FROM t", []),
    () => connection.rows("SELECT * FROM t"),
  ];
  const holder = new Connection(path);
  holder.exec("BEGIN EXCLUSIVE");
  for (const call of calls(new Connection(path))) assert.throws(call, { code: "SQLITE_BUSY" });
  holder.exec("ROLLBACK");
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.fill(0, bytes.length - 4096));
  for (const call of calls(new Connection(path))) assert.throws(call, { code: "SQLITE_CORRUPT" });
});
