// Through the executable, as a user meets it.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import Database from "libsql";
import { applyWrites } from "../../src/files/apply-writes.ts";
import { planWrites } from "../../src/files/plan-writes.ts";
import { settle } from "../../src/files/sqlite.ts";
import { Text } from "../../src/text/text.ts";
import { finished, localAgent, ROOT, temporaryFolder, warningCodes } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { checkWorkspaceRoundTrip, connection, rowsOf } from "../support/workspace.js";

const NOBODY = 65534;
const isRoot = process.geteuid() === 0;

test("a workspace goes up by auto-backup, and comes back equal on a second machine", (t) =>
  checkWorkspaceRoundTrip(t, localAgent()));

test("the old plugin's command names the file types that it leaves out", async () => {
  const { env } = localAgent();
  const words = [
    join(ROOT, "bin/colony-memory-hermes.js"),
    "backup",
    "--from",
    folderOf({ "a.md": "a", "tidy.py": "" }),
  ];
  assert.deepEqual(JSON.parse((await finished(spawn(process.execPath, words, { env }))).stdout).excluded, ["tidy.py"]);
});

for (const mode of ["wal", "delete"]) {
  test(`a database is not restored under an open connection, and is whole after a killed one (${mode})`, async (t) => {
    const agent = localAgent();
    const folder = folderOf({ "a.md": "stored" });
    const path = join(folder, "facts.db");
    const database = new Database(path);
    database.exec(`PRAGMA journal_mode = ${mode}; CREATE TABLE t (v); INSERT INTO t VALUES ('good')`);
    database.close();
    await agent.ok({ action: "backup", from: [folder] });
    writeFileSync(join(folder, "a.md"), "edited");
    const writer = await connection(t, path, "UPDATE t SET v = 'bad'");
    const restore = { action: "restore", to: folder, overwrite: true };
    // Only Linux shows a connection that holds no lock.
    if (mode === "wal" || process.platform === "linux") {
      await agent.fails(restore, "CONFLICT", /"facts.db": it is a SQLite database in use/);
      assert.equal(contentOf(folder)["a.md"], "stored");
    }
    await writer.kill();
    await agent.fails({ action: "restore", to: folder }, "CONFLICT", /facts.db/);
    await agent.ok(restore);
    assert.deepEqual(readdirSync(folder), ["a.md", "facts.db"]);
    assert.deepEqual(rowsOf(path), ["good"]);
  });
}

test("sync replaces a database that a killed writer left with its journal", async (t) => {
  const first = localAgent();
  const [theirs, ours] = [temporaryFolder(), temporaryFolder()];
  for (const [folder, value] of [
    [theirs, "theirs"],
    [ours, "ours"],
  ]) {
    const sql = `PRAGMA journal_mode = wal; CREATE TABLE t (v); INSERT INTO t VALUES ('${value}')`;
    await (await connection(t, join(folder, "facts.db"), sql)).kill();
  }
  await first.ok({ action: "sync", dir: theirs });
  const reply = await first.elsewhere().ask({ action: "sync", dir: ours });
  assert.deepEqual([warningCodes(reply), readdirSync(ours)], [["MERGE_CONFLICT"], ["facts.db"]]);
  assert.deepEqual(rowsOf(join(ours, "facts.db")), ["theirs"]);
});

test("a commit that reaches only the journal after the plan is not overwritten", async (t) => {
  const path = join(temporaryFolder(), "facts.db");
  await (await connection(t, path, "PRAGMA journal_mode = wal; CREATE TABLE t (v)")).kill();
  const plan = planWrites(dirname(path), [{ name: "facts.db", bytes: new Text("other") }], { overwrite: true });
  await (await connection(t, path, "INSERT INTO t VALUES ('late')")).kill();
  assert.deepEqual([(await applyWrites(plan)).written, rowsOf(path)], [[], ["late"]]);
});

test("a lock shows a connection that the list of open files does not", async (t) => {
  const path = join(temporaryFolder(), "facts.db");
  const writer = await connection(t, path, "PRAGMA journal_mode = wal; CREATE TABLE t (v)");
  assert.equal(await settle(path), false);
  await writer.kill();
  assert.equal(await settle(path), true);
});

test("the next run clears away what a killed restore staged", async () => {
  const agent = localAgent();
  const files = { "a.md": "a", "deep/b.md": "b", "deep/c.md": "c" };
  await agent.backup(files);
  const source = (name) => JSON.stringify(pathToFileURL(join(ROOT, "src/files", name)).href);
  const script = `
    import { restoreFolder } from ${source("restore-folder.ts")};
    const progress = (step) => step.includes("3 of") && process.kill(process.pid, "SIGKILL");
    const documents = new Map(Object.entries(${JSON.stringify(files)}));
    await restoreFolder(process.argv[1], { documents }, { ownPaths: [], progress });`;
  const killed = temporaryFolder();
  await once(
    spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script, killed], { cwd: ROOT }),
    "exit",
  );
  assert.equal(Object.keys(contentOf(killed)).filter((name) => name.endsWith(".colony-memory-tmp")).length, 2);
  // The name that release 0.2.0 gave, that of a restore still at work, and one that we never give.
  const busy = { [`.${process.pid}-other-0.colony-memory-tmp`]: "", "mine.colony-memory-tmp": "kept" };
  folderOf({ "a.md": "a", "old/.0a1b2c3d4e5f.colony-memory-tmp": "text", ...busy }, killed);
  for (const request of [
    (to) => ({ action: "restore", to, names: ["a.md"] }),
    (from) => ({ action: "backup", from: [from] }),
  ]) {
    const folder = temporaryFolder();
    cpSync(killed, folder, { recursive: true });
    await agent.ok(request(folder));
    assert.deepEqual(contentOf(folder), { "a.md": "a", ...busy });
  }
});

/** Root reads anything, so then the agent is another user, with a copy of the executable that it can reach. */
function ordinaryUser(files) {
  const base = folderOf(Object.fromEntries(Object.entries(files).map(([name, text]) => [`memory/${name}`, text])));
  for (const part of ["bin", "dist", "package.json"])
    cpSync(join(ROOT, part), join(base, "program", part), { recursive: true });
  if (isRoot) {
    chmodSync(dirname(base), 0o711);
    execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, base]);
  }
  const env = { HOME: base, COLONY_MEMORY_VAULT: join(base, "vault") };
  const ask = async (request) => {
    const user = isRoot ? { uid: NOBODY, gid: NOBODY } : {};
    const child = spawn(process.execPath, [join(base, "program/bin/colony-memory.js")], { env, cwd: base, ...user });
    child.stdin.end(JSON.stringify(request));
    return JSON.parse((await finished(child)).stdout);
  };
  return { folder: join(base, "memory"), ask };
}

test("what cannot be read or written is named, is no deletion, and costs nothing else", async (t) => {
  const files = { "a.md": "1", "locked.md": "kept", "closed/b.md": "kept too" };
  const { folder, ask } = ordinaryUser(files);
  assert.equal((await ask({ action: "backup", from: [folder] })).status, "ok");
  writeFileSync(join(folder, "a.md"), "2");
  mkdirSync(join(folder, "lost+found"));
  for (const name of ["locked.md", "closed", "lost+found"]) {
    chmodSync(join(folder, name), 0);
    t.after(() => chmodSync(join(folder, name), 0o700));
  }
  const reply = await ask({ action: "backup", from: [folder] });
  assert.deepEqual(reply.result.changes, { added: [], modified: ["a.md"], removed: [] });
  assert.deepEqual(
    reply.result.skipped.map(({ name }) => name),
    ["closed/", "locked.md", "lost+found/"],
  );
  assert.deepEqual(warningCodes(reply), Array(3).fill("SKIPPED_FILE"));
  assert.deepEqual((await ask({ action: "diff", from: [folder] })).result.removed, []);
  assert.deepEqual((await ask({ action: "restore" })).result, { ...files, "a.md": "2" });

  rmSync(join(folder, "a.md"));
  const { error } = await ask({ action: "restore", to: folder });
  assert.equal(error.code, "FILE_ERROR");
  assert.match(error.message, /incomplete.*"closed\/b.md".*EACCES/);
  assert.equal(readFileSync(join(folder, "a.md"), "utf8"), "2");
});

test("restored files belong to whoever owns the folder that they go in", async () => {
  const agent = localAgent();
  const source = folderOf({ "deep/a.md": "a" });
  symlinkSync("deep/a.md", join(source, "link.md"));
  await agent.ok({ action: "backup", from: [source] });
  const home = temporaryFolder();
  if (isRoot) chownSync(home, NOBODY, NOBODY);
  await agent.restore({ to: join(home, "new/memory") });
  const owners = readdirSync(home, { recursive: true }).map((name) => lstatSync(join(home, name)).uid);
  assert.deepEqual(owners, Array(5).fill(lstatSync(home).uid));
});
