import assert from "node:assert/strict";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, fixture, noise, warningCodes } from "../support/agent.js";
import { ROOT_FILE } from "../support/inspect.js";
import { crashingAt, intercepted, interrupted, logged, MemoryVault, machine, outage } from "../support/memory-vault.js";

const vectors = fixture("format-1.json");
const signingSeed = vectors.signing_seed_hex;
const MIGRATE = { action: "migrate" };

async function inFormat1(count, size = 100) {
  const vault = new MemoryVault();
  const made = new Map();
  for (let round = 0; round < count; round++) {
    const documents = { steady: noise(size), round: String(round) };
    made.set(
      (await machine({ signingSeed }).backup(vault, documents, { format: 1, message: `m${round}` })).snapshot_id,
      documents,
    );
  }
  return { vault, made };
}

async function assertHolds(vault, made) {
  const reader = machine({ trust: vectors.did_key });
  assert.deepEqual(await reader.ids(vault), [...made.keys()].reverse());
  assert.deepEqual(await reader.restore(vault), [...made.values()].at(-1));
  for (const [snapshot_id, documents] of made)
    assert.deepEqual(await reader.restore(vault, { snapshot_id }), documents);
}

test("the Python library's vaults keep their ids, times and signatures, and foreign files stay", async () => {
  for (const { files } of vectors.vaults.filter(({ name }) => ["history", "signed", "many-parts"].includes(name))) {
    const store = new MemoryVault();
    for (const [name, content] of Object.entries(files)) await store.put(name, content);
    const { vault, writes } = logged(store);
    const { ok, restore } = machine();
    const facts = async () =>
      (await ok(vault, { action: "list_snapshots" })).map(({ format, part_count, changes, ...others }) => others);
    const [before, documents] = [await facts(), await restore(vault)];
    assert.deepEqual(await ok(vault, MIGRATE), {
      migrated: before.filter(({ label }) => label === "default").length,
      remaining: 0,
    });
    assert.deepEqual([await facts(), await restore(vault)], [before, documents]);
    assert.equal(writes().find(({ method }) => method === "remove").name, "cmem.default.latest.json");
    assert.deepEqual(
      [...store.files.keys()],
      [...Object.keys(files).filter((name) => !name.startsWith("cmem.default.")), ROOT_FILE],
    );
    assert.deepEqual(await ok(vault, MIGRATE), { migrated: 0, remaining: 0 });
  }
});

test("a crash at any request leaves every snapshot readable, once, and a second run finishes", async () => {
  const { vault: start, made } = await inFormat1(10);
  await machine().ok(start, { action: "pin", snapshot_id: [...made.keys()][9] });
  for (let step = 0, crashed = true; crashed; step++) {
    const [vault, me] = [start.clone(), machine({ signingSeed })];
    const crash = crashingAt(vault, step, step % 2 === 1);
    await me.ask(crash.vault, MIGRATE);
    crashed = crash.happened;
    assert.deepEqual(await me.ids(vault), [...made.keys()].reverse());
    assert.equal((await me.restore(vault)).round, "9");
    assert.equal((await me.ok(vault, MIGRATE)).remaining, 0);
    assert.deepEqual([...vault.files.keys()], [ROOT_FILE]);
    assert.equal((await me.ok(vault, { action: "latest" })).pinned, true);
    if (step % 10 === 0) await assertHolds(vault, made);
  }
});

test("stopped by Colony's limits, it says what remains, and goes on the next hour", async (t) => {
  const { vault, made } = await inFormat1(43);
  const { colony, agent } = await colonyAgent(t, {}, { limited: true });
  for (const [name, { content }] of vault.files) colony.store(name, content);
  let remaining = made.size + 1;
  for (let hour = 0; remaining > 0; hour++) {
    colony.newHour();
    const answer = await agent.ask(MIGRATE);
    assert.ok(answer.result.remaining < remaining || answer.result.migrated > 0, JSON.stringify(answer));
    ({ remaining } = answer.result);
    assert.deepEqual(warningCodes(answer), remaining > 0 ? ["MIGRATE_INCOMPLETE"] : []);
    assert.ok(hour > 0 || remaining > 0);
  }
  colony.newHour();
  assert.deepEqual(await agent.ids(), [...made.keys()].reverse());
});

test("on a full vault it says how much to prune, and then gets through", async () => {
  const { vault, made } = await inFormat1(10, 150_000);
  const me = machine();
  vault.quota = vault.used + 5000;
  await me.fails(vault, MIGRATE, "QuotaExceeded", /Free \d+ bytes first: prune/);
  assert.equal(vault.files.has(ROOT_FILE), false);
  await me.ok(vault, { action: "prune", keep: 9 });
  made.delete([...made.keys()][0]);
  assert.deepEqual(await machine({ signingSeed }).ok(vault, MIGRATE), { migrated: 9, remaining: 0 });
  await assertHolds(vault, made);
});

test("a damaged snapshot stays in format 1, is reported, and never outranks later backups", async () => {
  const { vault, made } = await inFormat1(2);
  const me = machine();
  const snapshot_id = [...made.keys()][1];
  await vault.remove(`cmem.default.${snapshot_id}.p0.json`);
  const answer = await me.ask(vault, MIGRATE);
  assert.deepEqual(answer.result, { migrated: 1, remaining: 1 });
  assert.ok(warningCodes(answer).includes("MIGRATE_INCOMPLETE"));
  await me.backup(vault, { a: "new" });
  assert.deepEqual(await me.restore(vault), { a: "new" });
  await me.ok(vault, { action: "delete_snapshot", snapshot_id });
  assert.deepEqual(await me.ok(vault, MIGRATE), { migrated: 0, remaining: 0 });
});

test("a format 1 snapshot that appears later is the newest, and the next write imports it", async () => {
  const vault = new MemoryVault();
  const me = machine();
  await me.backup(vault, { a: "ours" });
  const { vault: python, made } = await inFormat1(1);
  for (const [name, { content }] of python.files) await vault.put(name, content);
  assert.deepEqual(await me.restore(vault), [...made.values()][0]);
  const answer = await me.ask(vault, { action: "backup", documents: { b: "" }, merge: true });
  assert.deepEqual([warningCodes(answer), answer.result.doc_names], [["FORMAT_1_IMPORTED"], ["b", "round", "steady"]]);
  assert.deepEqual([(await me.ids(vault)).length, [...vault.files.keys()]], [3, [ROOT_FILE]]);
});

test("a migration that finds no room halfway can be pruned, and then finishes", async () => {
  const vault = new MemoryVault();
  const me = machine();
  for (const size of [10, 150_000, 150_001, 150_002]) await me.backup(vault, { a: noise(size, size) }, { format: 1 });
  vault.quota = vault.used + 5000;
  await me.fails(vault, MIGRATE, "QuotaExceeded", /prune/);
  assert.equal(await me.ok(vault, { action: "prune", keep: 2 }), 2);
  assert.equal((await me.ok(vault, MIGRATE)).remaining, 0);
  assert.deepEqual([(await me.ids(vault)).length, await me.restore(vault)], [2, { a: noise(150_002, 150_002) }]);
});

test("while an adoption is unfinished, an older snapshot is never served or built on as the newest", async () => {
  const vault = new MemoryVault();
  for (let round = 0; round < 10; round++) await machine().backup(vault, { round: `${round}` }, { format: 1 });
  const me = machine({ secret: await generateSecret() }, { caller: "command" });
  const adopt = { action: "migrate", adopt: true };
  let roots = 0;
  const stopping = intercepted(vault, ({ method, name }, perform) => {
    if (method === "put" && name === ROOT_FILE && ++roots > 3) throw outage();
    return perform();
  });
  await me.fails(stopping, adopt, "VAULT_UNAVAILABLE", /8 snapshots were migrated.*--adopt again/);
  for (const request of [
    { action: "restore" },
    { action: "backup", documents: { a: "" } },
    { action: "prune" },
    MIGRATE,
  ]) {
    await me.fails(vault, request, "UNTRUSTED_SIGNER", /--adopt/);
  }
  await me.ok(vault, adopt);
  assert.deepEqual(await me.restore(vault), { round: "9" });
});

test("day-old parts of an interrupted format 1 backup are reclaimed beside a root too", async () => {
  const vault = new MemoryVault();
  await machine().backup(vault, { a: "" });
  vault.files.set("cmem.default.20200101T000000000000Z-aaaaaa.p0.json", { content: "{}", modifiedAt: 1 });
  await machine().ok(vault, { action: "prune" });
  assert.deepEqual([...vault.files.keys()], [ROOT_FILE]);
});

test("a merge builds on the migrated label, whichever of its requests the migration precedes", async () => {
  for (let step = 0, isMigrated = true; isMigrated; step++) {
    const [vault, other] = [new MemoryVault(), machine()];
    await other.backup(vault, { old: "kept" }, { format: 1 });
    let count = 0;
    const migrate = () => other.ok(vault, { action: "migrate" });
    const raced = interrupted(vault, () => count++ === step, migrate);
    await machine().backup(raced, { new: "added" }, { merge: true });
    assert.deepEqual(await machine().restore(vault), { new: "added", old: "kept" }, `before request ${step}`);
    isMigrated = count > step;
  }
});
