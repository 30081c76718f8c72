import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { resolveSettings } from "../../src/config/settings.ts";
import { openFacts } from "../../src/facts/open.ts";
import { recall } from "../../src/facts/recall.ts";
import { fillVectors, meaningScores } from "../../src/facts/vector/vectors.ts";
import { temporaryFolder, warningCodes } from "../support/agent.js";
import { bytesUnder, keeper, keysOf, sql } from "../support/facts.js";

// The real model runs in test/peers. This one knows three topics.
const TOPICS = [/cat|pet/, /car|vehicle/, /./];
const model = {
  id: "topics",
  embed: async (text) => Float32Array.from(TOPICS, (topic) => topic === TOPICS.find((one) => one.test(text))),
};

async function withVectors() {
  const facts = keeper();
  await facts.write({ items: ["a cat", "a car", "rain"].map((value, n) => ({ key: `${n}`, value })) });
  const settings = resolveSettings({ home: facts.home });
  const store = await openFacts({ settings, now: () => new Date(), warn: assert.fail });
  const find = async (query) => {
    const vector = await model.embed(query);
    return recall(store, query, {}, 10, () => meaningScores(store, vector)).map(({ fact }) => fact.key);
  };
  assert.equal(await fillVectors(store, model, -1), 3);
  assert.equal(await fillVectors(store, model, 60_000), 0);
  return { facts, store, find };
}

test("meaning finds what words do not, and follows a rewrite", async () => {
  const { facts, store, find } = await withVectors();
  assert.deepEqual(await find("pet"), ["0"]);
  assert.deepEqual((await find("pet rain")).sort(), ["0", "2"]);
  await facts.write({ key: "0", value: "another car" });
  assert.deepEqual(await find("pet"), []);
  await fillVectors(store, model, 60_000);
  assert.deepEqual((await find("vehicle")).sort(), ["0", "1"]);
  assert.equal(await fillVectors(store, { ...model, id: "another" }, -1), 3);
});

test("forgetting erases the vector, also one that is being made", async () => {
  const { facts, store } = await withVectors();
  const [[sealed]] = sql(facts.home, "SELECT sealed FROM vectors WHERE id = 1");
  assert.ok(bytesUnder(facts.home).includes(sealed));
  await facts.forget({ key: "0" });
  assert.ok(!bytesUnder(facts.home).includes(sealed));
  await facts.write({ key: "late", value: "a cat" });
  const embed = async (text) => (await facts.forget({ key: "late" })) && model.embed(text);
  await fillVectors(store, { ...model, embed }, 60_000);
  assert.deepEqual(sql(facts.home, "SELECT id FROM vectors"), [[2], [3]]);
});

test("without consent nothing is fetched, and a refusal is remembered", async () => {
  const facts = keeper({ mode: "full" });
  await facts.write({ key: "k", value: "walrus" });
  const reply = await facts.reply("recall", { query: "walrus" });
  assert.deepEqual([keysOf(reply.result), warningCodes(reply)], [["k"], ["CONSENT_NEEDED"]]);
  assert.deepEqual(await facts.enable(), { mode: "full", consent: "unasked", vector: false, facts: 1, forgotten: 0 });
  await facts.enable({ operation: "decline" });
  assert.equal((await facts.reply("recall", { query: "walrus" })).warnings, undefined);
  assert.equal((await facts.enable({ operation: "status" })).consent, "declined");
  assert.ok(!existsSync(join(facts.home, "cache/models")));
});

test("if the model cannot load, facts are stored and recalled by words, with a warning", async () => {
  const facts = keeper({ mode: "full", model: temporaryFolder() });
  assert.deepEqual(warningCodes(await facts.reply("write", { key: "k", value: "walrus" })), ["MODEL_UNAVAILABLE"]);
  await facts.fails("enable", { operation: "download" }, "INVALID_CONFIG", /COLONY_MEMORY_MODEL must name/);
  const reply = await facts.reply("recall", { query: "walrus" });
  assert.deepEqual([keysOf(reply.result), warningCodes(reply)], [["k"], ["MODEL_UNAVAILABLE"]]);
  const { consent, vector } = await facts.enable({ operation: "disable" });
  assert.deepEqual([consent, vector], ["granted", false]);
  assert.equal((await facts.reply("recall", { query: "walrus" })).warnings, undefined);
});
