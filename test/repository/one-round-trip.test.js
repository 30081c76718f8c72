// A backup that trusts the cache must end as one that had read the vault would.
import assert from "node:assert/strict";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, noise, warningCodes } from "../support/agent.js";
import { damage, packNames, ROOT_FILE } from "../support/inspect.js";
import { intercepted, interrupted, logged, MemoryVault, machine, outage } from "../support/memory-vault.js";
import { TaggingVault } from "../support/stores.js";

const steady = noise(150_000);
const edit = (a, more) => ({ action: "backup", documents: { steady, a }, ...more });

async function started() {
  const [vault, me] = [new TaggingVault(), machine()];
  return { vault, me, first: await me.ok(vault, edit("0")) };
}

test("every request of a small edit leaves before any answer is needed", async () => {
  const { vault, me } = await started();
  const waiting = [];
  const together = intercepted(vault, async ({ method }, perform) => {
    assert.notEqual(method, "get");
    await new Promise((go) => waiting.push(go) === 3 && waiting.splice(0).map((one) => one()));
    return perform();
  });
  for (const a of "123") await me.ok(together, edit(a, { prune_keep: 2 }));
  assert.deepEqual(await machine().restore(vault), { steady, a: "3" });
});

test("through the executable, it is one round trip where the server tells the tag of a write", async (t) => {
  const { colony, agent } = await colonyAgent(t, {}, { tagsWrites: true });
  await agent.ok(edit("0"));
  Object.assign(colony, { log: [], delay: 500 });
  await agent.ok(edit("1"));
  assert.deepEqual([colony.roundTrips, colony.log.length, colony.writes.length], [1, 3, 1]);
});

test("another machine's commit is built on, and counts for expect_latest and skip_unchanged", async () => {
  const { vault, me } = await started();
  const rival = () => machine().backup(vault, { theirs: "" }, { merge: true });
  await rival();
  const mine = await me.backup(vault, { a: "1" }, { merge: true });
  assert.deepEqual(mine.doc_names, ["a", "steady", "theirs"]);
  await rival();
  await me.fails(vault, edit("2", { expect_latest: mine.snapshot_id }), "CONFLICT");
  await me.ok(vault, edit("2"));
  await me.ok(vault, edit("3", { expect_latest: (await rival()).snapshot_id }));
  await rival();
  assert.equal((await me.ok(vault, edit("3", { skip_unchanged: true }))).unchanged, false);
});

test("a cache that is many commits or a repair behind costs no failure", async () => {
  const { vault, me } = await started();
  const rival = machine();
  for (let count = 0; count < 66; count++) await rival.ok(vault, edit(`theirs ${count}`));
  await me.ok(vault, edit("1"));
  await rival.restore(vault);
  await damage(vault, ROOT_FILE);
  await rival.ok(vault, { action: "verify", repair: true });
  await me.ok(vault, edit("2"));
  assert.deepEqual(await machine().restore(vault), { steady, a: "2" });
  assert.equal((await me.ids(vault)).length, 69);
});

test("an older root that was put back is noticed", async () => {
  for (const signed of [true, false]) {
    const [vault, me] = [new TaggingVault(), machine(signed ? { secret: await generateSecret() } : {})];
    await me.ok(vault, edit("0"));
    const old = vault.files.get(ROOT_FILE);
    await me.ok(vault, edit("1"));
    vault.files.set(ROOT_FILE, old);
    const { error, ...answer } = await me.ask(vault, edit("2"));
    assert.deepEqual(
      [error?.code, warningCodes(answer)],
      signed ? ["ROLLBACK_DETECTED", []] : [undefined, ["HISTORY_MISSING"]],
    );
  }
});

test("a lost pack is noticed, and the backup is stored whole, once", async () => {
  const { vault, me } = await started();
  await vault.remove(packNames(vault)[0]);
  const answer = await me.ask(vault, edit("1"));
  assert.deepEqual(warningCodes(answer), ["DAMAGED_SNAPSHOT"]);
  assert.deepEqual(await machine().restore(vault), { steady, a: "1" });
  assert.equal((await me.ids(vault)).length, 2);
});

test("what the Python library wrote meanwhile comes before ours", async () => {
  const { vault, me, first } = await started();
  const elsewhere = new MemoryVault();
  const theirs = await machine().backup(elsewhere, { theirs: "" }, { format: 1 });
  for (const [name, { content }] of elsewhere.files) await vault.put(name, content);
  const mine = await me.backup(vault, { a: "1" }, { merge: true });
  assert.deepEqual(mine.doc_names, ["a", "theirs"]);
  assert.deepEqual(
    await me.ids(vault),
    [mine, theirs, first].map((info) => info.snapshot_id),
  );
});

test("a damaged or missing root is not written over, and a lost reply stores nothing twice", async () => {
  for (const spoil of [(vault) => damage(vault, ROOT_FILE), (vault) => vault.remove(ROOT_FILE)]) {
    const { vault, me } = await started();
    await spoil(vault);
    const before = new Map(vault.files);
    await me.fails(vault, edit("1"), "INTEGRITY_FAILED");
    assert.deepEqual(vault.files, before);
  }
  const { vault, me } = await started();
  const loseReply = (perform) => perform().then(() => Promise.reject(outage()));
  await me.ok(
    interrupted(vault, ({ method }) => method === "put", loseReply),
    edit("1"),
  );
  assert.equal((await me.ids(vault)).length, 2);
});

test("a vault that has filled meanwhile is dealt with, and its status is asked for once", async () => {
  const { vault, me } = await started();
  for (const seed of "123") await me.ok(vault, edit(noise(5000, seed)));
  vault.quota = vault.used + 100;
  const spy = logged(vault);
  await me.fails(spy.vault, edit(noise(5000, 4)), "QuotaExceeded", /largest parts.*"steady" \(147 KB\), "a"/);
  assert.equal(spy.log.filter(({ method }) => method === "usage").length, 1);
});
