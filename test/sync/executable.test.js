// Longer: ROUNDS=100 node --import tsx --test test/sync/executable.test.js
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, localAgent, ROOT, temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { takeTurns } from "../support/sync-rounds.js";

test("two homes take turns and collide on Colony, with a secret, and end equal", async (t) => {
  const { agent } = await colonyAgent(t, { COLONY_MEMORY_SECRET: await generateSecret() });
  await takeTurns([agent, agent.elsewhere()], Number(process.env.ROUNDS ?? 4));
});

test("several syncs of one folder at once store its change once", async () => {
  const [agent, dir] = [localAgent(), folderOf({ "a.md": "1\n" })];
  await agent.ok({ action: "sync", dir });
  await agent.elsewhere().backup({ "a.md": "1\nthere\n" });
  appendFileSync(join(dir, "a.md"), "here\n");
  const results = await Promise.all([1, 2, 3].map(() => agent.ok({ action: "sync", dir })));
  assert.deepEqual(
    results.flatMap(({ merged }) => merged),
    ["a.md"],
  );
  assert.deepEqual([contentOf(dir), (await agent.ids()).length], [{ "a.md": "1\nthere\nhere\n" }, 3]);
});

async function killedAmongWrites(when) {
  const [agent, dir] = [localAgent(), folderOf({ "b.md": "b\n", "c.md": "c\n", "d.md": "d\n" })];
  await agent.ok({ action: "sync", dir });
  await agent.backup({ "a.md": "new\n", "b.md": "b\nnew\n", "c.md": "c\nnew\n", "d.md": "d\nnew\n", "z.md": "z\n" });
  const preload = `--require "${join(ROOT, "test/support/kill-at-rename.cjs")}"`;
  const { code } = await agent.with({ NODE_OPTIONS: preload, ...when }).command(["sync", dir]);
  assert.equal(code, null);
  return { agent, dir };
}

test("what arrived before a kill, and was then deleted, stays deleted", async () => {
  const { agent, dir } = await killedAmongWrites({ KILL_AFTER: "z.md" });
  rmSync(join(dir, "a.md"));
  folderOf({ "b.md": "b\n", "z.md": "rewritten\n" }, dir);
  await agent.ok({ action: "sync", dir });
  assert.deepEqual(contentOf(dir), { "b.md": "b\n", "c.md": "c\nnew\n", "d.md": "d\nnew\n", "z.md": "rewritten\n" });
});

test("what arrived before a kill, and was then renamed, is there once", async () => {
  const { agent, dir } = await killedAmongWrites({ KILL_AFTER: "a.md" });
  renameSync(join(dir, "a.md"), join(dir, "moved.md"));
  await agent.ok({ action: "sync", dir });
  assert.deepEqual(Object.keys(contentOf(dir)).sort(), ["b.md", "c.md", "d.md", "moved.md", "z.md"]);
});

test("what a kill kept from arriving comes with the next sync, though its staged file is gone", async () => {
  const { agent, dir } = await killedAmongWrites({ KILL_AT: "c.md" });
  for (const name of readdirSync(dir).filter((name) => name.endsWith("tmp"))) rmSync(join(dir, name));
  appendFileSync(join(dir, "d.md"), "here\n");
  const { pulled, merged } = await agent.ok({ action: "sync", dir });
  assert.deepEqual([pulled, merged, contentOf(dir)["d.md"]], [["a.md", "c.md", "z.md"], ["d.md"], "d\nnew\nhere\n"]);
});

test("a request can neither accept a loss nor leave COLONY_MEMORY_DIR, which is its default", async () => {
  const dir = folderOf({ "a.md": "1\n" });
  const agent = localAgent({ COLONY_MEMORY_DIR: dir });
  await agent.fails({ action: "sync", dir, accept_loss: true }, "INVALID_ARGS", /accept.loss/);
  await agent.fails({ action: "sync", dir: temporaryFolder() }, "INVALID_ARGS", /outside/);
  assert.deepEqual((await agent.ok({ action: "sync" })).pushed, ["a.md"]);
});

test("with no folder, every source is synced, even after one that fails", async () => {
  const agent = localAgent();
  const sources = [
    { label: "gone", dir: join(temporaryFolder(), "disk/memory") },
    { label: "notes", dir: folderOf({ "a.md": "1\n" }) },
  ];
  folderOf({ "config.json": JSON.stringify({ sources }) }, agent.home);
  await agent.fails({ action: "sync" }, "FILE_ERROR", /"gone"/);
  assert.deepEqual(await agent.restore({ label: "notes" }), { "a.md": "1\n" });
  await agent.ok({ action: "sync", dir: folderOf({ "other.md": "2\n" }) });
  assert.deepEqual(await agent.restore({ label: "default" }), { "other.md": "2\n" });
});

test("Hermes's file is not replaced while Hermes holds its lock", async (t) => {
  const [agent, dir] = [localAgent(), folderOf({ "MEMORY.md": "first" })];
  await agent.ok({ action: "sync", dir });
  await agent.backup({ "MEMORY.md": "first\n§\nthere" });
  // It writes, as Hermes does, only once the sync has staged its own version.
  const script = `echo locked; until ls -A | grep -q tmp$; do sleep 0.02; done; sleep 0.3; printf 'first\\n§\\nhere' >MEMORY.md`;
  const hermes = spawn("flock", ["MEMORY.md.lock", "sh", "-c", script], { cwd: dir });
  t.after(() => hermes.kill());
  await once(hermes.stdout, "data");
  assert.equal((await agent.ask({ action: "sync", dir })).warnings?.[0].code, "FILE_CHANGED");
  await agent.ok({ action: "sync", dir });
  assert.equal(readFileSync(join(dir, "MEMORY.md"), "utf8"), "first\n§\nthere\n§\nhere");
});
