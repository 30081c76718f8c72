import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { LineQuery } from "../../../src/text/line-query.ts";
import { Query } from "../../../src/text/query.ts";
import { Text } from "../../../src/text/text.ts";
import { filesUnder, ROOT } from "../../support/agent.js";
import { folderOf, inBothFormats, memory } from "../../support/folders.js";

const places = (hits) => hits.map(({ name, line }) => `${name}:${line}`);

inBothFormats("search ranks lines, in any script and with any punctuation", async (format) => {
  const { ask, ok, fails, store } = memory({ format });
  await fails("search", { query: "x", history: true }, "SnapshotNotFound", /no snapshot/);
  const snapshot_id = await store({
    "a.md": "The database is slow.\n\n\n\n  We bought two staging databases.\nC is old.\nC++ (v2.*) is not.\nx => y",
    "b.md": `用户喜欢喝绿茶。\n红茶也可以\nCafé Zürich\nkey: tok_9f8e7d6c5b4a\n${"pad 🧠 ".repeat(200)}needle${" pad".repeat(200)}`,
  });
  const find = (query, more) => ok("search", { query, ...more });
  const [{ score, ...best }, second] = await find("who buys a staging database?");
  assert.deepEqual(best, {
    name: "a.md",
    snapshot_id,
    line: 5,
    excerpt: "We bought two staging databases.",
    removed: false,
  });
  assert.ok(score > second.score && second.line === 1);
  for (const [query, expected] of [
    ["绿茶", ["b.md:1", "b.md:2"]],
    ["ZURICH cafe", ["b.md:3"]],
    ["c++", ["a.md:7"]],
    ['"(v2.*)', ["a.md:7"]],
    ["=>", ["a.md:8"]],
    ["9f8e7d6c", ["b.md:4"]],
    [".* [ \\", []],
    ["base", []],
  ]) {
    assert.deepEqual(places(await find(query)), expected, query);
  }
  const [{ excerpt }] = await find("needles");
  assert.ok(excerpt.length <= 302 && excerpt.includes("needle") && excerpt.isWellFormed());
  assert.equal((await find("database", { limit: 1 })).length, 1);
  const { result, warnings } = await ask("search", { query: "database", max_bytes: 200 });
  assert.deepEqual([result.length, warnings[0].code], [1, "TRUNCATED"]);
  await fails("search", { query: " " }, "INVALID_ARGS", /blank/);
});

inBothFormats("history reports each line once, where it was last seen", async (format) => {
  const { ok, store } = memory({ format });
  await store({ a: "otter one\notter two\n", b: "otter three" });
  const second = await store({ a: "title\notter one\notter two\n", b: "otter three" });
  await store({ a: "title\notter one\n" });
  await store({ a: "title\n" });
  const newest = await store({ a: "otter one\ntitle\n" });
  const found = async (history) =>
    (await ok("search", { query: "otters", history }))
      .map((hit) => [hit.excerpt, hit.snapshot_id, hit.line, hit.removed])
      .sort();
  assert.deepEqual(await found(false), [["otter one", newest, 1, false]]);
  assert.deepEqual(await found(true), [
    ["otter one", newest, 1, false],
    ["otter three", second, 1, true],
    ["otter two", second, 3, true],
  ]);
});

test("a file is found however it was saved, and a binary one is not", async () => {
  const { ok } = memory();
  const text = "first\nthe café opens\n";
  const files = {
    plain: text,
    windows: `\ufeff${text.replaceAll("\n", "\r\n")}`,
    mac: text.replaceAll("\n", "\r"),
    latin1: Buffer.from(text, "latin1"),
    utf16: Buffer.from(`\ufeff${text}`, "utf16le"),
    utf16be: Buffer.from(text, "utf16le").swap16(),
  };
  await ok("backup", { from: [folderOf({ ...files, binary: Buffer.from(`\x89PNG\0\0${text}`, "latin1") })] });
  const hits = await ok("search", { query: "cafe" });
  assert.deepEqual(hits.map(({ name }) => name).sort(), Object.keys(files).sort());
  assert.ok(hits.every(({ line, excerpt }) => line === 2 && excerpt === "the café opens"));
});

test("the prefilter finds all that tokenising would", () => {
  const agrees = (query, line) => {
    const held = new Query(query).termsIn(line);
    const [match] = new LineQuery(query).linesIn(new Text(line));
    assert.deepEqual(match?.terms ?? [], held, `${query} in ${line}`);
  };
  const prose = filesUnder(join(ROOT, "src")).map((path) => readFileSync(path, "utf8"));
  const tricky = "happy hoping possibility capabilities dying flies went wives sized relational ably ie";
  for (const word of new Set(`${prose} ${tricky}`.match(/[a-z]+/gi))) agrees(word, word);
  const parts = [
    "run",
    "ran",
    "ning",
    "É",
    "e",
    "ß",
    "ss",
    "绿",
    "茶",
    "чай",
    "ｒ",
    "\u00ad",
    " ",
    " ",
    "_",
    "7",
    "🧠",
  ];
  const text = fc.array(fc.constantFrom(...parts), { minLength: 1 }).map((chosen) => chosen.join(""));
  fc.assert(fc.property(text, text, agrees), { numRuns: 3000 });
});

test("a huge line is one hit, wherever in it the query stands", () => {
  for (const place of [0, 99_995, 150_000, 299_000]) {
    const line = `${"pad ".repeat(75_000).slice(0, place)} green tea 绿茶 ${"pad ".repeat(75_000).slice(place)}`;
    const hits = [...new LineQuery("green tea 绿茶").linesIn(new Text(`first\n${line}\n`))];
    assert.deepEqual(
      hits.map(({ line, exact, text }) => [line, exact, text.length < 110_000]),
      [[1, true, true]],
    );
  }
});
