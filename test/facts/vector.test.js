import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { resolveSettings } from "../../src/config/settings.ts";
import { factCorpus } from "../../src/facts/fact-corpus.ts";
import { openFacts } from "../../src/facts/open.ts";
import { recall } from "../../src/facts/ranking/recall.ts";
import { embeddingOf, fromBytes, toBytes, tokenMatches } from "../../src/facts/vector/embedding.ts";
import { fillVectors } from "../../src/facts/vector/fill.ts";
import { Nearness } from "../../src/facts/vector/nearness.ts";
import { temporaryFolder, warningCodes } from "../support/agent.js";
import { bytesUnder, keeper, keysOf, sql } from "../support/facts.js";
import { folderOf } from "../support/folders.js";

// The real model runs in test/peers. This one knows three topics.
const TOPICS = [/cat|pet/, /car|vehicle/, /./];
const isAbout = (text, topic) => /anything/.test(text) || topic === TOPICS.find((one) => one.test(text));
const model = {
  id: "topics",
  embed: async (text) =>
    embeddingOf(
      ["word"],
      Float32Array.from(TOPICS, (topic) => isAbout(text, topic)),
    ),
};

async function withVectors() {
  const facts = keeper();
  await facts.write({ items: ["a cat", "a car", "rain"].map((value, n) => ({ key: `${n}`, value })) });
  const settings = resolveSettings({ home: facts.home });
  const corpus = factCorpus(await openFacts({ settings, now: () => new Date(), warn: assert.fail }));
  const known = new Nearness(model.id);
  const find = async (query, warn = assert.fail) => {
    const vector = await model.embed(query);
    const meaning = () => known.of([corpus], vector, warn);
    return recall([corpus], { text: query, today: "2030-01-01", limit: 10, meaning }).map(({ item }) => item.key);
  };
  assert.equal(await fillVectors(corpus, model, -1), 3);
  assert.equal(await fillVectors(corpus, model, 60_000), 0);
  return { facts, corpus, find };
}

test("meaning finds what words do not, and follows a rewrite", async () => {
  const { facts, corpus, find } = await withVectors();
  assert.deepEqual(await find("pet"), ["0"]);
  assert.deepEqual((await find("pet rain")).sort(), ["0", "2"]);
  await facts.write({ key: "0", value: "another car" });
  assert.deepEqual(await find("pet"), []);
  await fillVectors(corpus, model, 60_000);
  assert.deepEqual((await find("vehicle")).sort(), ["0", "1"]);
  assert.equal(await fillVectors(corpus, { ...model, id: "another" }, -1), 3);
  await fillVectors(corpus, { ...model, id: "another" }, 60_000);
  assert.deepEqual(await find("vehicle"), [], "another model's vectors are never compared");
});

test("an entry that still lacks its vector is not passed by those that only have one", async () => {
  const { facts, find } = await withVectors();
  await facts.write({ key: "new", value: "The walrus is asleep." });
  const [first, ...others] = await find("anything on the walrus");
  assert.deepEqual([first, others.length], ["new", 3]);
});

test("a damaged vector is made anew", async () => {
  const { facts, corpus, find } = await withVectors();
  sql(facts.home, "UPDATE vectors SET sealed = randomblob(50) WHERE id = 1");
  const codes = [];
  assert.deepEqual([await find("pet", (code) => codes.push(code)), codes], [[], ["DAMAGED_FACT"]]);
  await fillVectors(corpus, model, 60_000);
  assert.deepEqual(await find("pet"), ["0"]);
});

test("each telling token of a query is matched with the nearest of an entry, also once stored", () => {
  const state = (positive) => Array.from({ length: 64 }, (_, at) => (at < positive ? 1 : -1));
  const read = (tokens) => embeddingOf(Object.keys(tokens), Float32Array.from(Object.values(tokens).flatMap(state)));
  const entry = read({ "[CLS]": 0, the: 0, dog: 64, "##gy": 40, ".": 0 });
  assert.deepEqual(fromBytes(Buffer.from(new Uint8Array(toBytes(entry)).buffer)), entry);
  assert.deepEqual(tokenMatches(read({ "▁What": 64, "▁pet": 60, cub: 40, rain: 0 }), entry), [0.875, 1, 0]);
});

test("forgetting erases the vector, also one that is being made", async () => {
  const { facts, corpus } = await withVectors();
  const [[sealed]] = sql(facts.home, "SELECT sealed FROM vectors WHERE id = 1");
  assert.ok(bytesUnder(facts.home).includes(sealed));
  await facts.forget({ key: "0" });
  assert.ok(!bytesUnder(facts.home).includes(sealed));
  await facts.write({ key: "late", value: "a cat" });
  const embed = async (text) => (await facts.forget({ key: "late" })) && model.embed(text);
  await fillVectors(corpus, { ...model, embed }, 60_000);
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

test("a BERT model that the kernel would get wrong is left to the package", async () => {
  const plain = { model_type: "bert", hidden_size: 384, intermediate_size: 1536, num_attention_heads: 12 };
  for (const [config, obstacle] of [
    [{ hidden_size: 312 }, "unusual width"],
    [{ intermediate_size: 8192 }, "unusual width"],
    [{ model_type: "mpnet" }, "no plain BERT"],
    [{}, "lacks embeddings"],
  ]) {
    const files = { "tokenizer.json": "{}", "tokenizer_config.json": "{}", "onnx/model.onnx": "" };
    const model = folderOf({ ...files, "config.json": JSON.stringify({ ...plain, ...config }) });
    const message = new RegExp(`${obstacle}.*npm install @huggingface/transformers`);
    await keeper({ model }).fails("enable", { operation: "download" }, "INVALID_CONFIG", message);
  }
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
