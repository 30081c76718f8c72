import assert from "node:assert/strict";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PackCache } from "../../src/repository/local/pack-cache.ts";
import { colonyAgent, filesUnder, localAgent, noise, temporaryFolder, warningCodes } from "../support/agent.js";
import { packNames, ROOT_FILE, rootIndex } from "../support/inspect.js";
import { logged, MemoryVault, machine } from "../support/memory-vault.js";

const large = noise(300_000);

test("once signed in, a backup with pruning is one write, and it, a cold restore and a list take two round trips", async (t) => {
  const { colony, agent } = await colonyAgent(t);
  const other = agent.elsewhere();
  for (const a of "123") await agent.backup({ large, a });
  await other.ok({ action: "status" });
  colony.delay = 250;
  for (const [who, request, writes] of [
    [agent, { action: "backup", documents: { large, a: "4" }, prune_keep: 2 }, 1],
    [other, { action: "restore" }, 0],
    [agent, { action: "list_snapshots" }, 0],
  ]) {
    colony.log = [];
    await who.ok(request);
    assert.equal(colony.writes.length, writes);
    assert.ok(colony.roundTrips <= 2, `${request.action} took ${colony.roundTrips}`);
  }
  assert.equal((await agent.ids()).length, 2);
});

for (const format of [1, 2]) {
  test(`skip_unchanged writes nothing in format ${format}, if the newest is present and signed alike`, async () => {
    const store = new MemoryVault();
    const { vault, log, writes } = logged(store);
    const { backup, ids, home } = machine({ format });
    const again = { skip_unchanged: true };
    await backup(vault, { large });
    const newest = await backup(vault, { large });
    log.length = 0;
    assert.deepEqual(await backup(vault, { large }, again), { ...newest, unchanged: true });
    assert.deepEqual(writes(), []);
    await backup(vault, { large }, { ...again, prune_keep: 1 });
    assert.deepEqual(await ids(vault), [newest.snapshot_id]);
    store.files.delete([...store.files.keys()].findLast((name) => store.files.get(name).content.length > 100_000));
    assert.equal((await backup(vault, { large }, again)).unchanged, false);
    assert.deepEqual(await machine().restore(vault), { large });
    assert.equal(
      (await machine({ home, signingSeed: "07".repeat(32) }).backup(vault, { large }, again)).unchanged,
      false,
    );
  });

  test(`pins, calendar rules and dry runs in format ${format}`, async (t) => {
    const vault = new MemoryVault();
    const { backup, ok, ids } = machine({ format });
    t.mock.timers.enable({ apis: ["Date"] });
    const made = [];
    for (const time of ["01-10T09", "02-27T09", "02-28T09", "03-01T09", "03-02T09", "03-03T08", "03-03T09"]) {
      t.mock.timers.setTime(Date.parse(`2026-${time}:00Z`));
      made.push((await backup(vault, { time })).snapshot_id);
    }
    const count = (rules) => ok(vault, { action: "prune", keep: 1, dry_run: true, ...rules });
    assert.deepEqual(
      [await count({ keep_daily: 3 }), await count({ keep_weekly: 2 }), await count({ keep_monthly: 9 })],
      [4, 5, 4],
    );
    assert.equal((await ok(vault, { action: "pin", snapshot_id: made[1] })).pinned, true);
    assert.equal(await ok(vault, { action: "prune", keep: 1, keep_weekly: 2, keep_monthly: 3 }), 2);
    assert.deepEqual(
      await ids(vault),
      [6, 3, 2, 1, 0].map((index) => made[index]),
    );
    await ok(vault, { action: "prune", keep: 0 });
    assert.deepEqual(await ids(vault), [made[6], made[1]]);
    await ok(vault, { action: "pin", snapshot_id: made[1], pinned: false });
    assert.equal(await ok(vault, { action: "prune", keep: 0 }), 1);
  });

  test(`the guard keeps 5 pins for wipes and 20 for documents in format ${format}, and only prune_keep spares them`, async () => {
    const vault = new MemoryVault();
    const { backup, ok, ids } = machine({ format });
    const whole = { steady: noise(9000), diary: noise(4096) };
    for (let round = 0; round < 30; round++) {
      await backup(vault, whole, { prune_keep: 1 });
      await backup(vault, round < 7 ? { steady: "" } : { ...whole, diary: "" }, { prune_keep: 1 });
    }
    assert.equal((await ids(vault)).length, 1 + 5 + 20);
    assert.equal(await ok(vault, { action: "prune", keep: 1 }), 25);
  });

  test(`the guard's pins give way before a format ${format} vault is full, and the user's do not`, async () => {
    const vault = new MemoryVault(800_000);
    const { backup, ask, ok, fails } = machine({ format });
    const first = await backup(vault, { large });
    await backup(vault, { large: "stub" }, { prune_keep: 1 });
    const request = { action: "backup", documents: { other: noise(600_000, 2) }, prune_keep: 1 };
    const pinned = vault.clone();
    await ok(pinned, { action: "pin", snapshot_id: first.snapshot_id });
    await fails(pinned, request, "QuotaExceeded");
    assert.ok(warningCodes(await ask(vault, request)).includes("PINS_RELEASED"));
    assert.deepEqual(await machine().restore(vault), request.documents);
  });
}

test("a missing, damaged or unwritable cache changes no answer", async () => {
  const vault = new MemoryVault();
  const { backup, ask, home } = machine();
  const cache = join(home, "cache");
  await backup(vault, { large });
  const files = filesUnder(join(cache, "packs"));
  assert.ok(files.length > 1 && files.every((path) => (statSync(path).mode & 0o777) === 0o600));
  const spoilers = [
    () => files.map((path) => writeFileSync(path, readFileSync(path).reverse())),
    () => rmSync(cache, { recursive: true }),
    () => [rmSync(cache, { recursive: true }), writeFileSync(cache, "")],
  ];
  for (const [round, spoil] of spoilers.entries()) {
    spoil();
    const documents = { large, round: String(round) };
    assert.deepEqual(warningCodes(await ask(vault, { action: "backup", documents })), []);
    assert.deepEqual(await ask(vault, { action: "restore" }), { status: "ok", result: documents });
  }
});

test("the cache stays within its bound, over all labels", () => {
  const repository = { cacheDir: temporaryFolder(), vault: { id: "v" } };
  for (const label of "abcde") {
    const cache = new PackCache(repository, label, 250);
    cache.put("pack", "x".repeat(100));
    cache.evict();
  }
  assert.equal(filesUnder(repository.cacheDir).length, 2);
});

test("a chain ends in a new base before reading it costs 1.7 times a fresh one, and old chains are collected", async () => {
  const vault = new MemoryVault();
  const { backup } = machine();
  for (let round = 0; round < 40; round++) {
    const documents = { large, churn: noise(20_000, round) };
    await backup(vault, documents, { prune_keep: 3 });
    const reader = logged(vault);
    assert.deepEqual(await machine().restore(reader.vault), documents);
    const fetched = reader.log
      .filter(({ method }) => method === "get")
      .map(({ name }) => vault.files.get(name).content.length);
    assert.ok(fetched.reduce((total, size) => total + size) < 1.7 * 322_000);
  }
  assert.ok(rootIndex(vault).runs.filter((run) => run.base).length <= 2);
});

test("a rename, and edits at both ends of a large document, cost only their own bytes", async () => {
  const vault = new MemoryVault();
  const { backup } = machine();
  await backup(vault, { large });
  const before = vault.used;
  await backup(vault, { moved: large });
  const documents = { moved: `🧠${large.slice(5, 9000)}é${large.slice(9100)}记` };
  await backup(vault, documents);
  assert.ok(vault.used - before < 1000);
  assert.deepEqual(await machine().restore(vault), documents);
});

test("eight processes with separate homes back up one label at once, within Colony's limits", async (t) => {
  const { agent: remote } = await colonyAgent(t, {}, { limited: true });
  for (const agent of [remote, localAgent()]) {
    const made = await Promise.all([..."01234567"].map((writer) => agent.elsewhere().backup({ writer })));
    assert.deepEqual((await agent.ids()).sort(), made.map((info) => info.snapshot_id).sort());
  }
});

test("a server that ignores conditions gets format 1, with a warning", async (t) => {
  const { colony, agent } = await colonyAgent(t, {}, { honoursConditions: false });
  const answer = await agent.ask({ action: "backup", documents: { a: "1" } });
  assert.deepEqual([answer.result.format, warningCodes(answer), colony.files.has(ROOT_FILE)], [1, ["FORMAT_1"], false]);
  assert.deepEqual(await agent.restore(), { a: "1" });
});

test("conditions are proven once a vault, and a root comes before its first pack", async () => {
  const { vault, writes } = logged(new MemoryVault());
  const { backup } = machine();
  await backup(vault, { large });
  await backup(vault, { a: "" }, { label: "second" });
  assert.deepEqual([writes()[0].name, writes()[0].condition], [ROOT_FILE, { ifAbsent: true }]);
  assert.equal(writes().filter(({ condition }) => condition?.ifMatch?.includes("never")).length, 1);
});

test("a label keeps its format, and status tells of each", async () => {
  const vault = new MemoryVault();
  const { backup, ok, fails } = machine();
  await backup(vault, { a: "1" }, { label: "old", format: 1 });
  const old = await backup(vault, { a: "2" }, { label: "old" });
  const fresh = await backup(vault, { large });
  await fails(vault, { action: "backup", documents: { a: "" }, format: 1 }, "INVALID_ARGS", /is in format 2/);
  const { labels, used_bytes } = await ok(vault, { action: "status", detail: true });
  assert.deepEqual(
    labels.map(({ label, format, snapshots, last_backup_at }) => [label, format, snapshots, last_backup_at]),
    [
      ["default", 2, 1, fresh.created_at],
      ["old", 1, 2, old.created_at],
    ],
  );
  assert.equal(labels[0].bytes + labels[1].bytes, used_bytes);
  assert.equal(packNames(vault).length, 1);
});
