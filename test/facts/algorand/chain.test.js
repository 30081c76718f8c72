import assert from "node:assert/strict";
import { test } from "node:test";
import { noise, warningCodes } from "../../support/agent.js";
import { anyChain } from "../../support/chain.js";
import { bytesUnder, keysOf } from "../../support/facts.js";

// Nothing here bends the server, so this file also runs against a real LocalNet. See docs/tiers.md.

const listed = async (machine, more) =>
  (await machine.list(more)).memories.map(({ key, tier, value }) => [key, tier, value]).sort();

test("a mutable fact is one asset, which is updated and then destroyed", async (t) => {
  const { me, machine, fledge, address } = await anyChain(t);
  const created = await me.write({ key: "role", value: "Lead", tier: "mutable", tags: ["team"] });
  const updated = await me.write({ key: "role", value: "Reviewer", tier: "mutable" });
  assert.deepEqual([created.outcome, updated.outcome, updated.tags], ["created", "superseded", ["team"]]);
  const [{ index, params }, another] = await fledge.assets();
  assert.deepEqual([String(index), another], [updated.asset_id, undefined]);
  assert.deepEqual([params.name, params.unitName, params.total], ["mem:role", "MEM", 1n]);
  assert.deepEqual([params.manager, params.reserve, params.freeze, params.clawback], Array(4).fill(address));
  assert.deepEqual(
    (await fledge.notes()).map(({ properties }) => fledge.read(properties.value)),
    ["Lead", "Reviewer"],
  );
  assert.deepEqual(await me.history("role"), ["Lead"]);

  const other = machine();
  assert.equal(await other.value("role"), "Reviewer");
  const forgotten = await me.reply("forget", { key: "role" });
  assert.deepEqual(forgotten.result, { key: "role", tier: "mutable", erased: false });
  assert.deepEqual(warningCodes(forgotten), ["NOT_ERASED"]);
  assert.deepEqual(await fledge.assets(), []);
  for (const one of [me, other, machine()]) await one.fails("recall", { key: "role" }, "MEMORY_NOT_FOUND");
  assert.deepEqual(await other.find("reviewer"), []);
  await me.write({ key: "role", value: "Reviewer", tier: "mutable" });
  assert.equal(await other.value("role"), "Reviewer");
});

test("a permanent fact is paged in one group, and only a named tier hides it", async (t) => {
  const { me, machine, fledge } = await anyChain(t);
  const value = `${noise(399)}🌟${"語".repeat(300)}`;
  const { txid } = await me.write({ key: "story", value, tier: "permanent" });
  const pages = await fledge.notes();
  assert.deepEqual(
    pages.map(({ page, total, round }) => [page, total, round]),
    [1, 2, 3, 4].map((page) => [page, 4, pages[0].round]),
  );
  assert.equal(pages.map((page) => fledge.read(page.value)).join(""), value);
  const seen = await machine().recall({ key: "story" });
  assert.deepEqual([seen.value, seen.txid, pages[0].id], [value, txid, txid]);

  for (const one of [me, machine()]) await one.fails("forget", { key: "story" }, "IMMUTABLE", /tombstone/);
  const forgotten = await me.forget({ key: "story", tier: "permanent" });
  const tombstone = (await fledge.notes()).at(-1);
  assert.deepEqual(forgotten, { key: "story", tier: "permanent", erased: false, txid: tombstone.id });
  assert.equal(tombstone.type, "permanent-memory-tombstone");
  for (const one of [me, machine()]) await one.fails("recall", { key: "story" }, "MEMORY_NOT_FOUND");
  await me.write({ key: "story", value: "Retold", tier: "permanent" });
  assert.equal(await machine().value("story"), "Retold");
});

test("what fledge wrote is listed, then ranked, and its changes are followed", async (t) => {
  const { me, fledge } = await anyChain(t);
  await fledge.fund();
  const assetId = await fledge.create("drink", "Prefers coffee");
  await fledge.update(assetId, "drink", "Prefers water", "Prefers green tea");
  await fledge.pay(
    fledge.permanentNote("born", "wrong"),
    fledge.permanentNote("born", "Founded in Lisbon", { created: "2001-01-01T00:00:00.000Z" }),
  );
  await fledge.pay(
    fledge.permanentNote("old", noise(480)),
    "not JSON",
    { key: "x", type: "other" },
    fledge.permanentNote("gone", "x"),
  );
  await fledge.pay(fledge.tombstoneNote("gone"));
  await me.write({ key: "local", value: "Drinks tea in Lisbon" });
  assert.deepEqual(await listed(me), [
    ["born", "permanent", "Founded in Lisbon"],
    ["drink", "mutable", "Prefers green tea"],
    ["local", "durable", "Drinks tea in Lisbon"],
    ["old", "permanent", noise(480)],
  ]);
  assert.deepEqual(await me.find("green tea"), ["drink", "local"]);
  assert.deepEqual(await me.find("lisbon", { tier: "permanent" }), ["born"]);
  assert.ok(!bytesUnder(me.home).includes("Lisbon") && !bytesUnder(me.home).includes("drink"));

  await fledge.destroy(assetId);
  await fledge.pay(fledge.tombstoneNote("born"));
  assert.deepEqual(keysOf((await me.list()).memories).sort(), ["local", "old"]);
});

test("pages sent one by one count once they are all there", async (t) => {
  const { me, fledge } = await anyChain(t);
  await fledge.fund();
  await fledge.pay(fledge.permanentNote("k", "before", { page: 1, total: 1 }));
  const page = (number) =>
    fledge.permanentNote("k", `page ${number}.`, { created: "2026-01-01T00:00:00.000Z", page: number, total: 2 });
  await fledge.pay(page(1));
  assert.equal(await me.value("k"), "before");
  await fledge.pay(page(2));
  assert.equal(await me.value("k"), "page 1.page 2.");
});

test("values that fledge's reader would alter come back whole on both sides", async (t) => {
  const { me, machine, fledge } = await anyChain(t);
  const values = [
    '{"text":"inner","lost":true}',
    '{"type":"key-publish"}',
    "\ufeffhello",
    "'; DROP TABLE facts; $(x) \0",
  ];
  await me.write({
    items: values.map((value, index) => ({ key: `k${index}`, value, tier: index % 2 ? "mutable" : "permanent" })),
  });
  assert.deepEqual(
    (await fledge.notes()).map((note) => fledge.read(note.value ?? note.properties.value)),
    values,
  );
  assert.deepEqual(
    (await listed(machine())).map(([, , value]) => value),
    values,
  );
});

test("a note counts only if the wallet itself sent it", async (t) => {
  const { me, fledge } = await anyChain(t);
  await me.write({ key: "k", value: "ours", tier: "permanent" });
  await fledge.fund(0, fledge.permanentNote("k", "theirs"));
  await fledge.fund(0, fledge.tombstoneNote("k"));
  assert.equal(await me.value("k"), "ours");
});

test("promotion climbs every tier and leaves one copy", async (t) => {
  const { me, machine, fledge } = await anyChain(t);
  await me.write({ key: "k", value: "v", ttl: 1, kind: "lesson", source: "chat" });
  const { from, to, asset_id } = await me.promote({ key: "k", tier: "mutable" });
  assert.deepEqual([from, to, asset_id], ["ephemeral", "mutable", String((await fledge.assets())[0].index)]);
  assert.equal((await me.promote({ key: "k", tier: "permanent" })).from, "mutable");
  assert.deepEqual(await fledge.assets(), []);
  const { tier, kind, source, expires_at, asset_id: left } = await me.recall({ key: "k" });
  assert.deepEqual([tier, kind, source, expires_at, left], ["permanent", "lesson", "chat", undefined, undefined]);
  assert.deepEqual(await listed(machine()), [["k", "permanent", "v"]]);
  await me.fails("promote", { key: "k", tier: "mutable" }, "INVALID_ARGS", /below permanent/);
  await me.fails("promote", { key: "none", tier: "mutable" }, "MEMORY_NOT_FOUND");
});

test("nothing that is refused, absent or already there costs a fee", async (t) => {
  const { me, machine, fledge } = await anyChain(t);
  await me.write({
    items: [
      { key: "m", tier: "mutable", value: "v" },
      { key: "p", tier: "permanent", value: "v" },
    ],
  });
  await me.write({ key: "secret", value: "v", private: true });
  const balance = await fledge.balance();
  const many = Array.from({ length: 17 }, (_, index) => ({ value: `v${index}` }));
  for (const [args, code, message] of [
    [{ key: "k".repeat(29), value: "v", tier: "mutable" }, "INVALID_ARGS", /may have 28/],
    [{ key: "k", value: noise(500), tier: "mutable" }, "INPUT_TOO_LARGE", /476 fit/],
    [{ key: "k", value: noise(6401), tier: "permanent" }, "INPUT_TOO_LARGE", /6400 fit/],
    [{ items: many, tier: "permanent" }, "INPUT_TOO_LARGE", /16 transactions/],
    [{ items: [{ value: "local" }, { value: "v", tier: "permanent", private: true }] }, "INVALID_ARGS", /private/],
    [
      {
        items: [
          { key: "k", value: "a" },
          { key: "k", value: "b" },
        ],
        tier: "mutable",
      },
      "INVALID_ARGS",
      /more than once/,
    ],
    [{ key: "secret", value: "w", tier: "mutable" }, "INVALID_ARGS", /private/],
    [{ value: "v", tier: "mutable", scope: "work" }, "INVALID_ARGS", /scope/],
    [{ value: "v", tier: "mutable", ttl: 1 }, "INVALID_ARGS", /ttl/],
  ]) {
    await me.fails("write", args, code, message);
  }
  await me.fails("promote", { key: "secret", tier: "permanent" }, "INVALID_ARGS", /private/);
  await me.fails("forget", { key: "never", tier: "permanent" }, "MEMORY_NOT_FOUND");
  await me.fails("forget", { key: "m", tier: "permanent" }, "MEMORY_NOT_FOUND");
  await me.with({ maxFactsPerHour: 3 }).fails("write", { value: "v", tier: "permanent" }, "BUDGET_EXCEEDED");
  assert.equal((await me.write({ key: "m", value: "v", tier: "mutable" })).outcome, "unchanged");
  assert.equal((await me.write({ key: "p", value: "v", tier: "permanent" })).outcome, "unchanged");
  await machine().promote({ key: "p", tier: "permanent" });
  assert.equal(await fledge.balance(), balance);
  assert.deepEqual(keysOf((await me.list()).memories).sort(), ["m", "p", "secret"]);
});

test("a value that another machine changed is written again", async (t) => {
  const { me, machine } = await anyChain(t);
  await me.write({ key: "k", value: "mine", tier: "mutable" });
  await machine().write({ key: "k", value: "theirs", tier: "mutable" });
  assert.equal((await me.write({ key: "k", value: "mine", tier: "mutable" })).outcome, "superseded");
  assert.equal(await machine().value("k"), "mine");
});

test("of two assets with one name the lower counts, and forgetting destroys both", async (t) => {
  const { me, fledge } = await anyChain(t);
  await fledge.fund();
  const lower = await fledge.create("k", "first");
  await fledge.create("k", "second");
  assert.equal(await me.value("k"), "first");
  assert.equal((await me.write({ key: "k", value: "third", tier: "mutable" })).asset_id, lower);
  await me.forget({ key: "k" });
  assert.deepEqual(await fledge.assets(), []);
});

test("the newest value wins across tiers, and forgetting uncovers no older one", async (t) => {
  const { me, machine, fledge } = await anyChain(t);
  await fledge.fund();
  await me.write({ key: "a", value: "stale" });
  await fledge.create("a", "older");
  await fledge.pay(fledge.permanentNote("a", "newest"));
  assert.deepEqual(await listed(me), [["a", "permanent", "newest"]]);
  await me.forget({ key: "a", tier: "permanent" });
  assert.deepEqual(await listed(machine()), []);

  await me.write({ key: "b", value: "older", tier: "mutable" });
  assert.deepEqual(warningCodes(await me.reply("write", { key: "b", value: "newest" })), ["STILL_ON_CHAIN"]);
  assert.deepEqual(await listed(me), [["b", "durable", "newest"]]);
  assert.deepEqual(await me.forget({ key: "b" }), { key: "b", tier: "durable", erased: false });
  assert.deepEqual(await fledge.assets(), []);

  await me.write({ key: "c", value: "older", tier: "permanent" });
  await me.write({ key: "c", value: "newer", tier: "mutable" });
  assert.equal(await machine().value("c"), "newer");
  await me.fails("forget", { key: "c" }, "IMMUTABLE", /older value/);
  await me.write({ key: "c", value: "newest", private: true });
  assert.deepEqual(warningCodes(await me.reply("forget", { key: "c" })), ["STILL_ON_CHAIN"]);
  assert.deepEqual(await listed(me), []);
  await me.forget({ key: "c", tier: "permanent" });
  assert.deepEqual(await listed(machine()), []);
});

test("writers that start together make one asset", async (t) => {
  const { me, fledge } = await anyChain(t);
  await Promise.all(["a", "b", "c", "d"].map((value) => me.write({ key: "k", value, tier: "mutable" })));
  assert.equal((await fledge.assets()).length, 1);
  assert.equal((await fledge.notes()).length, 4);
});

test("funding goes by what can be spent, so the 99th asset is made", async (t) => {
  const { me, fledge } = await anyChain(t);
  for (let batch = 0; batch < 7; batch++) {
    await me.write({
      tier: "mutable",
      items: Array.from({ length: 15 }, (_, index) => ({ value: `${batch} ${index}` })),
    });
  }
  assert.equal((await fledge.assets()).length, 105);
  assert.equal(await fledge.balance(), 20_000_000 - 105_000);
});

test("2,500 permanent notes list completely, and an asset with 1,008 updates has its last", async (t) => {
  const { me, fledge } = await anyChain(t);
  await fledge.fund();
  const assetId = await fledge.create("busy", "0");
  const keys = Array.from({ length: 2500 }, (_, index) => `k${index}`);
  for (let start = 0; start < keys.length; start += 16) {
    const some = keys.slice(start, start + 16);
    await fledge.pay(...some.map((key) => fledge.permanentNote(key, `value of ${key}`)));
    if (start < 1008) await fledge.update(assetId, "busy", ...some);
  }
  const found = [];
  for (let cursor; cursor !== null; ) {
    const page = await me.list({ tier: "permanent", limit: 1000, cursor });
    found.push(...page.memories.map(({ key, value }) => `${key}: ${value}`));
    cursor = page.next_cursor;
  }
  assert.deepEqual(found.sort(), keys.map((key) => `${key}: value of ${key}`).sort());
  assert.equal(await me.value("busy"), "k1007");
});
