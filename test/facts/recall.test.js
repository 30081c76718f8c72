import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { bestFirst } from "../../src/facts/ranking/scores.ts";
import { warningCodes } from "../support/agent.js";
import { keeper, keysOf, sql } from "../support/facts.js";

async function holding(values, more) {
  const facts = keeper();
  await facts.write({ items: Object.entries(values).map(([key, value]) => ({ key, value })), ...more });
  return facts;
}

test("case, accents and word forms are ignored, and keys and tags are searched", async () => {
  const facts = await holding({
    1: "Zoë runs a CAFÉ in Zürich",
    2: "We bought new servers",
    "user.time_zone": "UTC+2",
  });
  await facts.write({ key: "3", value: "Never on Fridays", tags: ["deployment"] });
  assert.deepEqual(await facts.find("cafe zurich"), ["1"]);
  assert.deepEqual(await facts.find("Did they buy anything?"), ["2"]);
  assert.deepEqual(await facts.find("time zone"), ["user.time_zone"]);
  assert.deepEqual(await facts.find("deployments"), ["3"]);
  assert.deepEqual(await facts.find("giraffe"), []);
});

test("Chinese, Japanese and Korean are found", async () => {
  const facts = await holding({
    1: "用户喜欢喝绿茶，不喝咖啡",
    2: "数据库每天凌晨备份",
    3: "ユーザーは東京に住んでいます",
    4: "好きな食べ物はラーメンです",
    5: "사용자는 서울에서 일합니다",
    6: "고양이의 이름은 나비입니다",
  });
  const queries = { 1: "茶", 2: "什么时候备份数据库？", 3: "東京", 4: "ﾗｰﾒﾝ", 5: "서울", 6: "고양이 이름" };
  for (const [key, query] of Object.entries(queries)) assert.equal((await facts.find(query))[0], key, query);
});

test("any text is a valid query", async () => {
  const facts = await holding({ 1: "cats AND dogs" });
  for (const query of ['"cats', "cats* NEAR(", "-cats OR", "'; cats --", "\0cats%", "and"]) {
    assert.deepEqual(await facts.find(query), ["1"], query);
  }
  for (const query of ["", " ", "?!"]) assert.deepEqual(await facts.find(query), []);
  assert.deepEqual(await facts.find(Array.from({ length: 5000 }, (_, n) => `w${n} dog`).join(" ")), ["1"]);
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: "binary" }), async (query) => (await facts.find(query)).length <= 1),
  );
});

test("a rare word counts for more, and a very long fact for less", async () => {
  const long = `kayak river ${Array.from({ length: 3000 }, (_, n) => `w${n}`).join(" ")}`;
  const facts = await holding({ both: "kayak river", rare: "kayak", 1: "river", 2: "river", 3: "river", long });
  assert.deepEqual((await facts.find("kayak river")).slice(0, 2), ["both", "rare"]);
});

test("a word that only begins alike breaks a tie, but finds nothing alone", async () => {
  const facts = await holding({ 1: "Ann likes photography", 2: "Ann likes cooking" });
  assert.deepEqual(await facts.find("Ann's photos"), ["1", "2"]);
  assert.deepEqual(await facts.find("photon"), []);
});

test("neighbours help within a source, however writes interleave, and nowhere else", async () => {
  const facts = keeper();
  await facts.write({ key: "question", value: "What is your dog called?", source: "chat" });
  await facts.write({ key: "other", value: "Standup is at ten", source: "mail" });
  await facts.write({ key: "loose1", value: "Buy milk" });
  await facts.write({ key: "loose2", value: "Pay rent" });
  await facts.write({ key: "answer", value: "Biscuit!", source: "chat" });
  assert.deepEqual(await facts.find("dog"), ["question", "answer"]);
  assert.deepEqual(await facts.find("milk"), ["loose1"]);
});

test("filters reach past hundreds of better matches", async () => {
  const facts = await holding(Object.fromEntries(Array.from({ length: 700 }, (_, n) => [n, "red apple"])));
  await facts.write({ key: "it", value: "apple", kind: "lesson", tags: ["a", "b"], ttl: 1 });
  for (const filter of [{ kind: "lesson" }, { tags: ["a", "b"] }, { tier: "ephemeral" }]) {
    assert.deepEqual(await facts.find("red apple", filter), ["it"]);
  }
  assert.deepEqual(await facts.find("apple", { tags: ["a", "c"] }), []);
  assert.equal((await facts.find("apple")).length, 10);
  assert.equal((await facts.find("red apple", { limit: 5000 })).length, 701);
});

test("batches hold every score once, best first", () => {
  fc.assert(
    fc.property(fc.array(fc.nat(40), { maxLength: 1500, size: "max" }), (values) => {
      const expected = values.map((value, id) => [id, value]).sort((a, b) => b[1] - a[1] || b[0] - a[0]);
      assert.deepEqual([...bestFirst({ ids: [...values.keys()], values })].flat(), expected);
    }),
  );
});

test("max_bytes gives the best whole facts that fit", async () => {
  const facts = await holding({ big: `red apple pie ${"é".repeat(300)}`, good: "red apple", weak: "red" });
  const size = (value) => Buffer.byteLength(JSON.stringify(value));
  const all = await facts.recall({ query: "red apple pie" });
  const within = (max_bytes) => facts.reply("recall", { query: "red apple pie", max_bytes });
  assert.deepEqual(await within(size(all)), { status: "ok", result: all });
  assert.deepEqual(keysOf((await within(size(all) - 1)).result), ["big", "good"]);
  const tight = await within(400);
  assert.deepEqual([keysOf(tight.result), warningCodes(tight)], [["good", "weak"], ["TRUNCATED"]]);
  await facts.fails("recall", { key: "big", max_bytes: 400 }, "INVALID_ARGS", /Raise max_bytes/);
  await facts.write({ key: "big", value: "small" });
  const trimmed = await facts.reply("recall", { key: "big", history: true, max_bytes: 400 });
  assert.deepEqual([trimmed.result.history, warningCodes(trimmed)], [[], ["TRUNCATED"]]);
});

test("an index made under other rules is rebuilt", async () => {
  const facts = await holding({ 1: "walrus" });
  const postings = sql(facts.home, "SELECT * FROM postings");
  sql(facts.home, "INSERT INTO postings VALUES (7, 1)");
  sql(facts.home, "UPDATE meta SET value = '1' WHERE name = 'terms'");
  assert.deepEqual(await facts.find("walrus"), ["1"]);
  assert.deepEqual(sql(facts.home, "SELECT * FROM postings"), postings);
});

test("a missing or damaged index is rebuilt, rather than find nothing", async () => {
  const facts = await holding({ 1: "walrus" });
  for (const damage of ["UPDATE postings SET term = -term", "DELETE FROM postings", "DROP TABLE postings"]) {
    sql(facts.home, damage);
    assert.deepEqual(await facts.find("walrus"), ["1"], damage);
  }
});
