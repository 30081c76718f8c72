import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { loadOperation, loadOperations } from "../../src/operations/list.ts";
import { warningCodes } from "../support/agent.js";
import { clock, keeper, keysOf, sql } from "../support/facts.js";

test("a fact comes back exactly as written", async (t) => {
  clock(t);
  const facts = keeper();
  const value = '\ufeff{"text":"a\0b"}\r\n\'; DROP TABLE facts; -- 🍕 ';
  const fact = { key: "A-z_0.9:", kind: "lesson", tags: ["x\0y", "é"], scope: "/my\0project", source: "chat 1" };
  const shown = { ...fact, tier: "durable", updated_at: "2030-01-01T00:00:00.000Z" };
  assert.deepEqual(await facts.write({ ...fact, value }), { ...shown, outcome: "created", similar: [] });
  assert.deepEqual(await facts.recall({ key: fact.key, scope: fact.scope }), { ...shown, value });
  await facts.fails("recall", { key: fact.key, scope: "/my\0other" }, "MEMORY_NOT_FOUND");
});

test("writing a key again supersedes its value, and the ledger keeps the earlier ones", async (t) => {
  const setClock = clock(t);
  const facts = keeper();
  await facts.write({ key: "editor", value: "vim", kind: "preference", tags: ["tools"], private: true, source: "a" });
  setClock(1);
  assert.equal((await facts.write({ key: "editor", value: "emacs" })).outcome, "superseded");
  assert.equal((await facts.write({ key: "editor", value: "emacs" })).outcome, "unchanged");
  setClock(-5);
  await facts.write({ key: "editor", value: "helix" });
  const fact = await facts.recall({ key: "editor", history: true });
  assert.deepEqual([fact.value, fact.kind, fact.tags, fact.private], ["helix", "preference", ["tools"], true]);
  assert.equal(fact.source, undefined);
  assert.deepEqual(await facts.history("editor"), ["emacs", "vim"]);
  const { updated_at, superseded_at } = fact.history[1];
  assert.deepEqual([updated_at, superseded_at], ["2030-01-01T00:00:00.000Z", "2030-01-01T01:00:00.000Z"]);
  assert.deepEqual(await facts.find("vim"), []);
});

test("the same value without a key makes no duplicate", async () => {
  const facts = keeper();
  const [first, second, other] = await facts.write({ items: [{ value: "tea" }, { value: "tea" }, { value: "Tea" }] });
  assert.equal(first.key, second.key);
  assert.equal((await facts.write({ value: "tea" })).key, first.key);
  assert.deepEqual(keysOf((await facts.list()).memories).sort(), [first.key, other.key].sort());
});

test("bad arguments are named, and store nothing", async () => {
  const facts = keeper();
  const cases = [
    [{}, /value is required/],
    [{ value: " \n" }, /value must not be empty/],
    [{ value: "\ud800" }, /value/],
    ...["", "a b", "a/b", "é", "a\n", "k".repeat(257)].map((key) => [{ key, value: "v" }, /key must be 1 to 256/]),
    ...[0, 1.5, 8761, "2"].map((ttl) => [{ value: "v", ttl }, /ttl must be/]),
    [{ value: "v", tier: "durable", ttl: 2 }, /ttl is for the ephemeral tier/],
    [{ value: "v", tier: "forever" }, /tier must be one of/],
    [{ value: "v", items: [{ value: "w" }] }, /go in each item/],
    [{ items: [{ value: "fine" }, { value: "v", key: "a b" }] }, /items\.1\.key/],
    [{ items: [{ value: "v", tag: "x" }] }, /items\.0 has no member "tag"/],
  ];
  for (const [args, message] of cases) await facts.fails("write", args, "INVALID_ARGS", message);
  for (const args of [{}, { key: "a", query: "b" }, { query: "b", history: true }]) {
    await facts.fails("recall", args, "INVALID_ARGS");
  }
  await facts.fails("list", { cursor: "nonsense" }, "INVALID_ARGS", /cursor/);
  assert.deepEqual(await facts.list(), { memories: [], next_cursor: null });
  await facts.write({ key: "k".repeat(256), value: "v", ttl: 8760 });
});

test("items take the request's other arguments as defaults", async () => {
  const items = [
    { value: "a", key: null, tags: null },
    { value: "b", scope: "own", tier: "durable" },
  ];
  const written = await keeper().write({ items, scope: "shared", ttl: 2 });
  assert.deepEqual(
    written.map(({ scope, tier }) => `${scope} ${tier}`),
    ["shared ephemeral", "own durable"],
  );
});

test("an expired fact is never returned, and is swept with its history", async (t) => {
  const setClock = clock(t);
  const facts = keeper();
  await facts.write({ key: "week", value: "old note", tier: "ephemeral" });
  assert.equal(
    (await facts.write({ key: "week", value: "note", tier: "ephemeral" })).expires_at,
    "2030-01-08T00:00:00.000Z",
  );
  await facts.write({ key: "hour", value: "note", ttl: 1 });
  setClock(1);
  assert.deepEqual(await facts.find("note"), ["week"]);
  await facts.fails("promote", { key: "hour" }, "MEMORY_NOT_FOUND");
  setClock(168);
  await facts.fails("recall", { key: "week" }, "MEMORY_NOT_FOUND");
  for (const table of ["facts", "ledger", "postings"]) assert.deepEqual(sql(facts.home, `SELECT * FROM ${table}`), []);
});

test("a key is in one tier, and promoting ends its expiry", async (t) => {
  const setClock = clock(t);
  const facts = keeper();
  await facts.write({ key: "k", value: "v", ttl: 1, tags: ["t"] });
  assert.deepEqual(await facts.promote({ key: "k", tier: "durable" }), { key: "k", from: "ephemeral", to: "durable" });
  assert.equal((await facts.promote({ key: "k" })).from, "durable");
  await facts.fails("promote", { key: "k", tier: "ephemeral" }, "INVALID_ARGS", /below durable/);
  setClock(9000);
  const { tier, tags, expires_at } = await facts.recall({ key: "k" });
  assert.deepEqual([tier, tags, expires_at], ["durable", ["t"], undefined]);
  assert.deepEqual(warningCodes(await facts.reply("write", { key: "k", value: "w", ttl: 1 })), ["TIER_LOWERED"]);
  assert.deepEqual((await facts.list({ tier: "durable" })).memories, []);
});

test("a scope's own fact wins over the global one", async () => {
  const facts = keeper();
  await facts.write({
    kind: "preference",
    items: [
      { key: "indent", value: "Use tabs" },
      { key: "indent", value: "Use two spaces", scope: "web" },
      { key: "quotes", value: "Use double quotes" },
      { key: "lint", value: "Use clippy", scope: "cli" },
    ],
  });
  const values = async (query, scope) => (await facts.recall({ query, scope })).map((fact) => fact.value).sort();
  assert.deepEqual(await values("use", "web"), ["Use double quotes", "Use two spaces"]);
  assert.deepEqual(await values("tabs", "web"), ["Use two spaces"]);
  assert.deepEqual(await values("use", ""), ["Use double quotes", "Use tabs"]);
  assert.equal((await values("use")).length, 4);
  assert.equal(await facts.value("indent", { scope: "web" }), "Use two spaces");
  assert.equal(await facts.value("indent", { scope: "cli" }), "Use tabs");
  await facts.fails("recall", { key: "lint" }, "MEMORY_NOT_FOUND", /There is one in scope "cli"/);
  await facts.fails("forget", { key: "quotes", scope: "web" }, "MEMORY_NOT_FOUND", /There is one without a scope/);
  await facts.forget({ key: "indent", scope: "web" });
  assert.equal(await facts.value("indent", { scope: "web" }), "Use tabs");
});

test("a list pages through every fact once, and filters", async () => {
  const facts = keeper();
  const items = Array.from({ length: 25 }, (_, n) => ({
    key: `k${n}`,
    value: `v${n}`,
    tags: [`two${n % 2}`, `three${n % 3}`],
    kind: n === 7 ? "lesson" : "fact",
    scope: n === 8 ? "s" : null,
  }));
  await facts.write({ items });
  const seen = [];
  for (let cursor; cursor !== null; ) {
    const page = await facts.list({ limit: 5, cursor });
    assert.equal(page.memories.length, 5);
    seen.push(...keysOf(page.memories));
    await facts.forget({ key: seen.at(-1) });
    cursor = page.next_cursor;
  }
  assert.deepEqual(seen, keysOf(items).reverse());
  const listed = async (filter) => keysOf((await facts.list(filter)).memories);
  assert.deepEqual(await listed({ tags: ["two0", "three0"] }), ["k24", "k18", "k12", "k6"]);
  assert.deepEqual(await listed({ kind: "lesson" }), ["k7"]);
  assert.deepEqual(await listed({ scope: "s" }), ["k8"]);
});

test("the budget stops a loop, all or nothing, and says when to come back", async (t) => {
  const setClock = clock(t);
  const facts = keeper({ maxFactsPerHour: 3 });
  const items = (...values) => ({ items: values.map((value) => ({ value })) });
  await facts.write({ value: "é".repeat(32_768) });
  await facts.fails("write", items("a", "é".repeat(32_769)), "BUDGET_EXCEEDED", /items\.1\.value has 65538 bytes/);
  await facts.with({ maxFactBytes: 2 }).fails("write", { value: "abc" }, "BUDGET_EXCEEDED");
  setClock(0.5);
  assert.equal((await facts.fails("write", items("a", "b", "c"), "BUDGET_EXCEEDED")).retry_after, 1800);
  assert.equal((await facts.fails("write", items("a", "b", "c", "d"), "BUDGET_EXCEEDED")).retryable, false);
  assert.equal((await facts.list()).memories.length, 1);
  await facts.write(items("a", "b"));
  await facts.fails("write", { value: "c" }, "BUDGET_EXCEEDED");
  setClock(1);
  await facts.write({ value: "c" });
  setClock(-100);
  await facts.write(items("d", "e", "f"));
});

test("off, or an invalid mode, refuses every action and touches no file", async () => {
  for (const mode of ["off", "heavy"]) {
    const facts = keeper({ mode });
    for (const [name, { examples }] of await loadOperations("request")) {
      if (!name.startsWith("memory_")) continue;
      await facts.fails(name.replace("memory_", ""), examples[0], "MEMORY_DISABLED", /COLONY_MEMORY_MODE/);
    }
    assert.deepEqual(readdirSync(facts.home), []);
  }
});

test("results are what the operations declare", async () => {
  const facts = keeper();
  for (const name of ["write", "recall", "list", "promote", "enable", "forget"]) {
    const { examples, result } = await loadOperation(`memory_${name}`);
    const answer = await facts[name](examples[0]);
    assert.deepEqual(result.parse(answer), answer);
  }
});
