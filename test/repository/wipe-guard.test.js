import assert from "node:assert/strict";
import { test } from "node:test";
import { changesBetween } from "../../src/format/documents.ts";
import { findLoss } from "../../src/repository/wipe-guard.ts";
import { documentOf } from "../../src/text/binary-form.ts";
import { noise } from "../support/agent.js";
import { mapOf } from "../support/stores.js";

const prose = (length, seed) =>
  noise(length, seed)
    .replace(/(.{5})./g, "$1 ")
    .replace(/(.{59}) /g, "$1\n");
const notes = (count, text = (index) => prose(60, index)) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`n${index}`, text(index)]));
const [diary, rest] = [prose(6000, "diary"), prose(50_000, "rest")];

function lossOf(before, after) {
  const [was, is] = [mapOf(before), mapOf(after)];
  return findLoss(was, is, changesBetween(was, is))?.kind;
}

test("content that is destroyed at the same size is a loss", () => {
  for (const ruin of [
    noise(6000),
    "\0".repeat(6000),
    " ".repeat(6000),
    diary.slice(0, 60).repeat(100),
    prose(9000, "other"),
    documentOf(Buffer.from(noise(8000), "base64")),
  ]) {
    assert.equal(lossOf({ diary }, { diary: ruin }), "memory");
    assert.equal(lossOf({ diary, rest }, { diary: ruin, rest }), "document");
  }
  assert.equal(lossOf({ data: noise(6000) }, { data: "A".repeat(6000) }), "memory");
});

test("many small documents are a loss, though few bytes go", () => {
  assert.equal(lossOf({ ...notes(6), rest }, { rest }), "memory");
  assert.equal(lossOf({ ...notes(6), rest }, { ...notes(6, () => ""), rest }), "memory");
  assert.equal(lossOf({ ...notes(100), rest }, { ...notes(70), rest }), "document");
  assert.equal(lossOf({ ...notes(100), rest }, { ...notes(95), rest }), undefined);
});

test("text that is only laid out anew, moved or edited is no loss, nor is data that changes all over", () => {
  for (const after of [
    { diary: diary.replaceAll("\n", "\r\n  ") },
    { diary: diary.replaceAll(" ", "\n") },
    { diary: diary.split("\n").reverse().join("\n") },
    { diary: diary.replace(/^.{5}/gm, "- ") },
    { diary: documentOf(Buffer.from(`\ufeff${diary}`, "utf16le")) },
    { renamed: diary },
    { diary: prose(6000, "next"), archive: `# Old\n${diary}` },
  ]) {
    assert.equal(lossOf({ diary }, after), undefined);
  }
  assert.equal(lossOf({ ...notes(30), rest }, { all: Object.values(notes(30)).join(), rest }), undefined);
  assert.equal(lossOf({ data: noise(6000, 1) }, { data: noise(6000, 2) }), undefined);
});
