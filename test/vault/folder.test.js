import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { FolderVault } from "../../src/vault/folder.ts";
import { withStagedFile } from "../../src/vault/folder-lock.ts";
import { Agent, filesUnder, finished, ROOT, temporaryFolder } from "../support/agent.js";

const countUp = (folder, times) =>
  spawn(process.execPath, ["--import", "tsx", "test/support/count-up.js", folder, times], { cwd: ROOT });
const counter = async (folder) => (await new FolderVault(folder).get("counter.json")).content;

test("processes that race lose no update", async () => {
  const folder = temporaryFolder();
  await Promise.all([1, 2, 3, 4].map(() => finished(countUp(folder, 50))));
  assert.equal(Number(await counter(folder)), 200);
});

test("kill -9 loses no acknowledged write, tears no file and leaves no lock", async () => {
  const folder = temporaryFolder();
  let acknowledged = 0;
  for (let round = 1; round <= 5; round++) {
    const child = countUp(folder, 1e9);
    child.stdout.on("data", (dots) => (acknowledged += dots.length));
    await once(child.stdout, "data");
    await sleep(round * 7);
    child.kill("SIGKILL");
    await once(child, "close");
    const content = await counter(folder);
    assert.equal(content.length, 50_000);
    assert.ok(Number(content) >= acknowledged && Number(content) <= acknowledged + round);
  }
  await finished(countUp(folder, 1));
  assert.deepEqual(readdirSync(folder), ["counter.json"]);
});

test("a lock whose owner's process id lives on is broken", async () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, ".lock"));
  writeFileSync(join(folder, ".lock", `${process.pid}-stale`), "");
  assert.equal(await new FolderVault(folder).put("a.json", "text"), true);
});

test("a writer whose lock was broken does not commit on its stale check, but checks again", async () => {
  const folder = temporaryFolder();
  let checks = 0;
  await withStagedFile(folder, "text", (staged) => {
    if (++checks === 1) rmSync(staged);
    renameSync(staged, join(folder, "a.json"));
  });
  assert.equal(checks, 2);
});

test("local, a path, ~ and a file: URL all reach the same private folder", async () => {
  const agent = new Agent({ COLONY_MEMORY_VAULT: "local" });
  await agent.backup({ a: "text" });
  const folder = join(agent.home, "vault");
  for (const COLONY_MEMORY_VAULT of [folder, "./vault", "~/vault", pathToFileURL(folder).href]) {
    assert.deepEqual(await agent.with({ COLONY_MEMORY_VAULT }).restore(), { a: "text" });
  }
  assert.ok(filesUnder(folder).every((path) => (statSync(path).mode & 0o777) === 0o600));
  const usage = await agent.ok({ action: "status" });
  assert.deepEqual([usage.quota_bytes, usage.available_bytes], [null, null]);
});

test("a vault path that is a file is an error, not an empty vault", async () => {
  const path = join(temporaryFolder(), "file");
  writeFileSync(path, "");
  const agent = new Agent({ COLONY_MEMORY_VAULT: path });
  for (const action of ["latest", "list_snapshots", "restore"]) await agent.fails({ action }, "FILE_ERROR", /ENOTDIR/);
});
