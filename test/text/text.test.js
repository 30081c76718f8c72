import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { foldText } from "../../src/text/fold.ts";
import { idf } from "../../src/text/query.ts";
import { queryTerms, termsOfWord, wordsOf } from "../../src/text/terms.ts";

const terms = (text) => wordsOf(text).flatMap(termsOfWord);
const asked = (query) => [...queryTerms(query).keys()];

test("case, accents and widths are folded", () => {
  assert.equal(foldText("Café ZÜRICH Straße Łódź İstanbul ＡＢＣ１"), "cafe zurich strasse lodz istanbul abc1");
  assert.equal(foldText("Cafe\u0301 soft\u00adware"), "cafe software");
  assert.equal(foldText("ΟΔΌΣ"), foldText("οδοσ"));
  assert.equal(foldText("ｶﾞラス 한글"), "ガラス 한글");
});

test("forms of a word share a term", () => {
  assert.deepEqual(terms("Deploying deployed, deploys"), ["deploi", "deploi", "deploi"]);
  assert.deepEqual(terms("children went"), terms("child goes"));
  assert.deepEqual(terms("user.time_zone: UTC+2"), ["user", "time", "zone", "utc", "2"]);
  assert.deepEqual(terms("Anna’s café"), terms("anna's cafe"));
});

test("unspaced scripts give characters and pairs, and others whole words", () => {
  assert.deepEqual(terms("用Rust写代码。"), ["用", "rust", "写", "代", "写代", "码", "代码"]);
  assert.ok(terms("서울에서").includes("서울"));
  assert.ok(terms("コーヒーが好き").includes("ヒー"));
  assert.deepEqual(terms("हिन्दी Москва 🍕"), ["हिन्द", "москв", "🍕"]);
});

test("a query drops stop words, unless it has no others", () => {
  assert.deepEqual(asked("What is the cat's name? The cats!"), ["cat", "name"]);
  assert.deepEqual(asked("The Who"), ["the", "who"]);
  assert.deepEqual(asked('"*" (-)'), []);
});

test("any text finds itself", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      const indexed = new Set(terms(text));
      assert.ok(asked(text).every((term) => term !== "" && indexed.has(term)));
    }),
  );
});

test("a word of megabytes is no trouble", () => {
  assert.equal(terms("y".repeat(5e6)).length, 1);
  assert.ok(terms("я".repeat(5e6)).length > 0);
});

test("a rare term weighs more, and a term in every text still counts", () => {
  assert.ok(idf(1, 100) > idf(10, 100));
  assert.ok(idf(100, 100) > 0);
});
