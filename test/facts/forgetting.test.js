import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { temporaryFolder, warningCodes } from "../support/agent.js";
import { bytesUnder, clock, keeper, keysOf, sql, storeFile } from "../support/facts.js";
import { MemoryVault, run } from "../support/memory-vault.js";

const secret = await generateSecret();
const listed = async (facts, more) => keysOf((await facts.list(more)).memories).sort();
const command = async (facts, name, args) => (await run(name, args, { home: facts.home, secret })).result;
const exported = async (facts) => (await command(facts, "memory_export", { private: true })).text;

function imported(facts, text) {
  const file = join(temporaryFolder(), "facts.jsonl");
  writeFileSync(file, text);
  return command(facts, "memory_import", { file });
}

function twoMachines() {
  const vault = new MemoryVault();
  return [keeper({ secret }, vault), keeper({ secret }, vault)];
}

const EVERY_KIND = [
  { key: "shared", value: "walrus 1" },
  { key: "private", value: "walrus 2", private: true },
  { key: "brief", value: "walrus 3", ttl: 100 },
];

test("an import brings back nothing that was forgotten, here or through another machine", async (t) => {
  const setClock = clock(t);
  const [a, b] = twoMachines();
  await a.write({ items: EVERY_KIND });
  const old = await exported(a);
  setClock(1);
  for (const { key } of EVERY_KIND) await a.forget({ key });
  assert.equal((await imported(a, old)).forgotten, 3);
  assert.equal((await imported(a, '{"key":"shared","value":"walrus 1"}')).forgotten, 1);
  setClock(2);
  await imported(b, old);
  for (const facts of [b, a, b]) await facts.sync();
  assert.deepEqual([await listed(a), await listed(b)], [[], ["brief", "private"]]);
  await a.write({ key: "shared", value: "walrus 1" });
  assert.deepEqual(await listed(a), ["shared"]);
});

test("a forgotten value does not come back as the history of a later one", async (t) => {
  const setClock = clock(t);
  const [a, b] = twoMachines();
  for (const facts of [a, b]) await facts.write({ key: "k", value: "walrus" });
  setClock(1);
  await a.forget({ key: "k" });
  setClock(2);
  await b.write({ key: "k", value: "seal" });
  await imported(a, await exported(b));
  assert.deepEqual([await a.value("k"), await a.history("k")], ["seal", []]);
});

test("a database that is put back forgets again", async () => {
  const facts = keeper();
  await facts.write({ items: [...EVERY_KIND, { key: "kept", value: "seal" }] });
  await facts.write({ key: "guess", value: "walrus 4", candidate: true });
  const copy = readFileSync(storeFile(facts.home, "facts.db"));
  const [[sealed]] = sql(facts.home, "SELECT sealed FROM facts WHERE id = 1");
  for (const { key } of [...EVERY_KIND, { key: "guess" }]) await facts.forget({ key });
  writeFileSync(storeFile(facts.home, "facts.db"), copy);
  assert.deepEqual([await listed(facts), await listed(facts, { candidates: true })], [["kept"], []]);
  assert.ok(!bytesUnder(facts.home).includes(sealed));
});

test("a source is forgotten with its candidates and its earlier values, on every machine", async () => {
  const [a, b] = twoMachines();
  await a.write({ source: "page", items: ["one", "two"].map((key) => ({ key, value: `lie ${key}` })) });
  await a.write({ source: "page", key: "three", value: "lie", scope: "shop", candidate: true });
  for (const facts of [a, b]) await facts.sync();
  await a.write({ source: "user", key: "two", value: "truth" });
  const plan = { source: "page", keys: ["one", "three"], erased: false };
  assert.deepEqual(await a.forget({ source: "page", dry_run: true }), plan);
  assert.deepEqual(await a.forget({ key: "one", dry_run: true }), { key: "one", tier: "durable", erased: false });
  assert.deepEqual(await a.forget({ source: "page" }), { ...plan, erased: true });
  for (const facts of [a, b]) {
    await facts.sync();
    assert.deepEqual([await listed(facts), await facts.history("two")], [["two"], []]);
  }
  assert.deepEqual(warningCodes(await a.reply("forget", { source: "page" })), ["NO_MATCH"]);
});

async function told(...all) {
  const codes = [];
  for (const facts of all) codes.push(warningCodes(await facts.reply("sync")).join());
  return codes;
}

test("a value in the vault that loses to a forget is told of, unless it was the one forgotten", async (t) => {
  const setClock = clock(t);
  const [writer, other] = twoMachines();
  setClock(0);
  await writer.write({ items: ["seen", "withdrawn"].map((key) => ({ key, value: "first" })) });
  await told(writer, other);
  setClock(1);
  await other.forget({ key: "seen" });
  await other.write({ key: "withdrawn", value: "first", private: true });
  assert.deepEqual(await told(other, writer), ["", ""]);
  // One byte tells an erased value from another, so of three changes at least one is all but sure to be told apart.
  const keys = ["a", "b", "c"];
  await writer.write({ items: keys.map((key) => ({ key, value: "first" })) });
  await told(writer, other);
  await writer.write({ items: keys.map((key) => ({ key, value: `second ${key}` })) });
  await writer.sync();
  setClock(2);
  for (const key of keys) await other.forget({ key });
  assert.deepEqual(await told(other, writer, other, writer), ["", "CONFLICT", "", ""]);
});

test("the machine whose value loses is told once, whichever syncs first", async (t) => {
  const setClock = clock(t);
  for (const loserFirst of [true, false]) {
    const [loser, winner] = twoMachines();
    for (const [hour, facts] of [loser, winner].entries()) {
      setClock(hour);
      await facts.write({ key: "k", value: `at ${hour}` });
    }
    if (loserFirst) await loser.sync();
    assert.deepEqual(await told(winner, loser, winner, loser), ["", "CONFLICT", "", ""]);
    assert.deepEqual(await loser.history("k"), ["at 0"]);
    await loser.write({ key: "k", value: "an ordinary change" });
    assert.deepEqual(await told(loser, winner), ["", ""]);
  }
});
