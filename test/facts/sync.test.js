import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { generateSecret } from "../../src/crypto/age.ts";
import { Context } from "../../src/operations/context.ts";
import { repositoryOf } from "../../src/operations/stores.ts";
import { FACTS_LABEL } from "../../src/repository/label-name.ts";
import { openStore } from "../../src/repository/open.ts";
import { colonyAgent, fixture, temporaryFolder } from "../support/agent.js";
import { clock, keeper, sql } from "../support/facts.js";
import { crashingAt, intercepted, MemoryVault, machine, outage } from "../support/memory-vault.js";

const secret = await generateSecret();

function machines(count) {
  const vault = new MemoryVault();
  return [vault, ...Array.from({ length: count }, () => keeper({ secret }, vault))];
}

async function vaulted(vault) {
  const context = new Context({ home: temporaryFolder(), secret, vault: "local" }, { vault });
  return openStore(await repositoryOf(context), FACTS_LABEL);
}

/** The text of every snapshot of facts. */
async function vaultHistory(vault) {
  let text = "";
  for await (const { documents } of (await vaulted(vault)).walk()) text += [...documents.values()].join("");
  return text;
}

const contents = async (facts) =>
  (await facts.list()).memories.sort((a, b) => `${a.scope} ${a.key}`.localeCompare(`${b.scope} ${b.key}`));

async function syncInTurn(...all) {
  for (const facts of all) await facts.sync();
}

test("sync needs the secret", async () => {
  await keeper().fails("sync", {}, "MISSING_SECRET", /keygen/);
});

test("durable facts reach a new machine in their order, and the others stay", async () => {
  const [vault, a, b] = machines(2);
  assert.deepEqual(await a.sync(), { pushed: 0, pulled: 0 });
  assert.equal(vault.files.size, 0);
  const items = Array.from({ length: 12 }, (_, n) => ({ key: `k${n}`, value: `word${n}` }));
  await a.write({ items, source: "chat", scope: "s", tags: ["t"], kind: "lesson" });
  const durable = await contents(a);
  await a.write({ key: "mine", value: "hidden", private: true });
  await a.write({ key: "brief", value: "hidden", ttl: 1 });
  assert.deepEqual(await a.sync(), { pushed: 12, pulled: 0 });
  assert.deepEqual(await b.sync(), { pushed: 0, pulled: 12 });
  assert.deepEqual(await contents(b), durable);
  assert.deepEqual(await b.find("word5", { limit: 2 }), ["k5", "k6"]);
  assert.doesNotMatch(await vaultHistory(vault), /hidden|mine/);
  const before = new Map(vault.files);
  await a.forget({ key: "mine" });
  for (const facts of [a, b]) assert.deepEqual(await facts.sync(), { pushed: 0, pulled: 0 });
  assert.deepEqual(vault.files, before);
});

test("of two unsynced values the later wins, and the other stays in its machine's ledger", async (t) => {
  const setClock = clock(t);
  const [, a, b] = machines(2);
  for (const value of ["a1", "a2"]) await a.write({ key: "k", value });
  setClock(1);
  await b.write({ key: "k", value: "b" });
  await syncInTurn(b, a, b);
  assert.deepEqual([await a.value("k"), await b.value("k"), await a.history("k")], ["b", "b", ["a2", "a1"]]);
});

test("a change to what a machine has seen wins, however wrong the clocks", async (t) => {
  const setClock = clock(t);
  const [, ahead, behind] = machines(2);
  setClock(50_000);
  await ahead.write({ items: ["changed", "forgotten"].map((key) => ({ key, value: "old" })) });
  await ahead.sync();
  setClock(-50_000);
  await behind.sync();
  await behind.write({ key: "changed", value: "new" });
  await behind.forget({ key: "forgotten" });
  await syncInTurn(behind, ahead);
  assert.equal(await ahead.value("changed"), "new");
  await ahead.fails("recall", { key: "forgotten" }, "MEMORY_NOT_FOUND");
  await ahead.write({ key: "forgotten", value: "again" });
  await syncInTurn(ahead, behind);
  assert.equal(await behind.value("forgotten"), "again");
});

test("a forgotten fact leaves every machine and the vault's history, even if its key is used again", async () => {
  const [vault, a, b, stale] = machines(3);
  for (const value of ["leak one", "leak two"]) {
    await a.write({ items: ["gone", "reused"].map((key) => ({ key, value })) });
    await syncInTurn(a, b, stale);
  }
  assert.match(await vaultHistory(vault), /leak one/);
  for (const key of ["gone", "reused"]) await a.forget({ key });
  await a.write({ key: "reused", value: "clean" });
  await a.sync();
  assert.doesNotMatch(await vaultHistory(vault), /leak|gone/);
  await syncInTurn(b, stale, a);
  for (const facts of [a, b, stale]) {
    assert.deepEqual([await facts.find("leak"), await facts.value("reused")], [[], "clean"]);
    assert.deepEqual(sql(facts.home, "SELECT * FROM ledger"), []);
  }
});

test("a fact made private leaves the vault, and no other machine can change it", async () => {
  const [vault, a, b] = machines(2);
  await a.write({ key: "k", value: "salary" });
  await syncInTurn(a, b);
  await a.write({ key: "k", value: "salary", private: true });
  await syncInTurn(a, b);
  assert.doesNotMatch(await vaultHistory(vault), /salary/);
  assert.deepEqual(await contents(b), []);
  await b.write({ key: "k", value: "theirs" });
  await syncInTurn(b, a);
  await b.forget({ key: "k" });
  await syncInTurn(b, a);
  assert.equal(await a.value("k"), "salary");
});

test("machines converge in any order", async (t) => {
  const setClock = clock(t);
  const step = fc.record({
    who: fc.nat(2),
    what: fc.constantFrom("write", "write", "forget", "sync"),
    key: fc.constantFrom("x", "y"),
    hour: fc.nat(2),
  });
  const order = fc.shuffledSubarray([0, 1, 2], { minLength: 3 });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), order, order, async (steps, first, second) => {
      const [, ...all] = machines(3);
      for (const [n, { who, what, key, hour }] of steps.entries()) {
        setClock(hour);
        const { error } = await all[who].reply(what, { write: { key, value: `v${n}` }, forget: { key } }[what]);
        assert.ok(!error || error.code === "MEMORY_NOT_FOUND", error?.message);
      }
      await syncInTurn(...[...first, ...second].map((who) => all[who]));
      for (const facts of all) assert.deepEqual(await contents(facts), await contents(all[0]));
      assert.deepEqual(await all[0].sync(), { pushed: 0, pulled: 0 });
    }),
    { numRuns: 15 },
  );
});

test("machines that sync at once lose nothing", async () => {
  const [, fresh, ...all] = machines(5);
  for (const round of [1, 2]) {
    for (const [n, facts] of all.entries()) await facts.write({ value: `${round} ${n}` });
    await Promise.all(all.map((facts) => facts.sync()));
  }
  assert.equal((await fresh.sync()).pulled, 8);
});

test("a sync cut at any request finishes erasing the next time", async () => {
  for (let step = 0, cut = true; cut; step++) {
    const [vault, a] = machines(1);
    await a.write({ items: ["leak", "kept"].map((key) => ({ key, value: key })) });
    await a.sync();
    await a.forget({ key: "leak" });
    const crash = crashingAt(vault, step, true);
    const { status } = await a.with({}, crash.vault).reply("sync");
    cut = crash.happened;
    if (status === "error") await a.sync();
    assert.match(await vaultHistory(vault), /^(?!.*leak).*kept/s, `request ${step}`);
  }
});

test("the vault mends a damaged fact, and a machine refills an empty vault", async () => {
  const [, a] = machines(1);
  await a.write({ key: "k", value: "v" });
  await a.sync();
  sql(a.home, "UPDATE facts SET sealed = randomblob(60)");
  assert.equal((await a.sync()).pulled, 1);
  assert.equal(await a.value("k"), "v");
  assert.equal((await a.with({}, Object.assign(new MemoryVault(), { id: "another" })).sync()).pushed, 1);
});

test("synced facts of version 1 still open, and a newer form is left alone", async () => {
  const [vault, a] = machines(1);
  const { documents, fact } = fixture("facts-1/expected.json");
  const put = async (more) =>
    (await vaulted(vault)).backup({ documents: new Map(Object.entries({ ...documents, ...more })), format: 2 });
  await put({});
  assert.equal((await a.sync()).pulled, 3);
  assert.deepEqual({ ...(await a.recall({ key: fact.key, scope: fact.scope })), history: fact.history }, fact);
  await put({ "facts-2/00": "{}" });
  await a.fails("sync", {}, "UNSUPPORTED_FORMAT");
});

test("through Colony, a sync costs one write, is encrypted and lists no label", async (t) => {
  const { colony, agent } = await colonyAgent(t, { COLONY_MEMORY_SECRET: secret });
  let writes;
  for (const value of ["barnacle", "capybara"]) {
    await agent.ok({ action: "memory_write", value });
    writes = colony.writes.length;
    await agent.ok({ action: "memory_sync" });
  }
  assert.equal(colony.writes.length - writes, 1);
  assert.deepEqual(await agent.elsewhere().ok({ action: "memory_sync" }), { pushed: 0, pulled: 2 });
  assert.deepEqual(await agent.ok({ action: "list_snapshots" }), []);
  await agent
    .elsewhere({ COLONY_MEMORY_SECRET: await generateSecret() })
    .fails({ action: "memory_sync" }, "DECRYPTION_FAILED");
});

test("another machine finishes an erasure that was cut short, and history stays bounded", async () => {
  const [vault, a, b] = machines(2);
  await a.write({ key: "leak", value: "leak" });
  await a.sync();
  await a.forget({ key: "leak" });
  let puts = 0;
  const oneWrite = intercepted(vault, ({ method }, perform) => {
    if (method === "put" && ++puts > 1) throw outage();
    return perform();
  });
  await a.with({}, oneWrite).fails("sync", {}, "VAULT_UNAVAILABLE", /history keeps old ones/);
  assert.match(await vaultHistory(vault), /leak/);
  await b.sync();
  assert.doesNotMatch(await vaultHistory(vault), /leak/);
  for (let n = 0; n < 33; n++) {
    await b.write({ key: "count", value: `${n}` });
    await b.sync();
  }
  assert.equal((await (await vaulted(vault)).list()).length, 2);
});

test("forgetting a scratch note does not cost another machine its durable fact of that key", async () => {
  const vault = new MemoryVault();
  const [a, b] = [machine({ secret }), machine({ secret })];
  await a.ok(vault, { action: "memory_write", key: "task", value: "durable" });
  await a.ok(vault, { action: "memory_sync" });
  await b.ok(vault, { action: "memory_write", key: "task", value: "scratch", tier: "ephemeral" });
  await b.ok(vault, { action: "memory_forget", key: "task" });
  for (const side of [b, a]) await side.ok(vault, { action: "memory_sync" });
  assert.equal((await a.ok(vault, { action: "memory_recall", key: "task" })).value, "durable");
});
