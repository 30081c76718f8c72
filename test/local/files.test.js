import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs, { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { withCourtesyLock } from "../../src/local/courtesy-lock.ts";
import { withFileLock } from "../../src/local/file-lock.ts";
import { flushFolder, writeIfChanged } from "../../src/local/private-file.ts";
import { EXECUTABLE, temporaryFolder } from "../support/agent.js";

test("a private file is replaced only if it differs, and a failure leaves nothing behind", () => {
  const folder = join(temporaryFolder(), "new");
  const path = join(folder, "a");
  writeIfChanged(path, "1");
  const { ino, mode } = statSync(path);
  assert.deepEqual([mode & 0o777, statSync(folder).mode & 0o777], [0o600, 0o700]);
  writeIfChanged(path, "1");
  assert.equal(statSync(path).ino, ino);
  writeIfChanged(path, "2");
  assert.equal(readFileSync(path, "utf8"), "2");
  mkdirSync(join(folder, "b"));
  assert.throws(() => writeIfChanged(join(folder, "b"), "3"), { code: "FILE_ERROR" });
  assert.deepEqual(readdirSync(folder).sort(), ["a", "b"]);
});

test("a key that cannot be written leaves no file, which would pass for one", () => {
  const home = temporaryFolder();
  const words = [process.execPath, EXECUTABLE, "keygen", "--out", join(home, "key")];
  const { stderr } = spawnSync("/bin/sh", ["-c", 'ulimit -f 0; exec "$@"', "sh", ...words], { env: { HOME: home } });
  assert.match(String(stderr), /FILE_ERROR.*EFBIG/);
  assert.deepEqual(readdirSync(home), []);
});

for (const withLock of [withCourtesyLock, withFileLock]) {
  test(`${withLock.name} lets writers take turns, also after one fails`, async () => {
    const [path, events] = [join(temporaryFolder(), "lock"), []];
    const work = async () => {
      events.push("in");
      await nextTurn();
      events.push("out");
      throw new Error("failed");
    };
    await Promise.all([1, 2].map(() => assert.rejects(withLock(path, work), /failed/)));
    assert.deepEqual(events, ["in", "out", "in", "out"]);
  });
}

test("a courtesy lock whose owner has died is taken over", async () => {
  const path = join(temporaryFolder(), "lock");
  writeFileSync(path, String(spawnSync(process.execPath, ["-e", "0"]).pid));
  assert.equal(await withCourtesyLock(path, async () => readFileSync(path, "utf8")), String(process.pid));
  assert.ok(!existsSync(path));
});

test("a file system that cannot flush a folder is no failure, and a disk that fails to is", (t) => {
  const flushFailingWith = (code) => {
    t.mock.method(fs, "fsyncSync", () => {
      throw Object.assign(new Error(code), { code });
    });
    syncBuiltinESMExports();
    try {
      flushFolder(temporaryFolder());
    } finally {
      t.mock.restoreAll();
      syncBuiltinESMExports();
    }
  };
  assert.doesNotThrow(() => flushFailingWith("EINVAL"));
  assert.throws(() => flushFailingWith("EIO"), { code: "EIO" });
});
