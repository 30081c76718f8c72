import assert from "node:assert/strict";
import { test } from "node:test";
import { applyPatch, diffLines } from "diff";
import fc from "fast-check";
import { lineEdits, sharingLines } from "../../src/text/line-diff.ts";
import { Text } from "../../src/text/text.ts";
import { changedLines, patchText } from "../support/diff.js";

const text = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "\n", "é", "long line\n"), { size: "medium" });
const texts = text.map((pieces) => pieces.join(""));

const editsOf = (before, after) => lineEdits(new Text(before), new Text(after));

function applied(before, after) {
  const [old, now] = [Buffer.from(before), Buffer.from(after)];
  let [result, at] = ["", 0];
  for (const edit of editsOf(before, after)) {
    assert.ok(at === 0 || edit.before.start > at, "Two edits touch.");
    result += old.subarray(at, edit.before.start) + now.subarray(edit.after.start, edit.after.end);
    at = edit.before.end;
  }
  return result + old.subarray(at);
}

function noise(count, seed) {
  let state = seed;
  return Array.from({ length: count }, () => {
    state = (state * 48271) % 2147483647;
    return `${"abcdefgh"[state % 8]}\n`;
  });
}

test("a patch applies with another library, and is as short as that library's", () => {
  fc.assert(
    fc.property(texts, texts, (before, after) => {
      assert.equal(applied(before, after), after);
      if (before !== after) assert.equal(applyPatch(before, patchText("a", before, after)), after);
      const shortest = diffLines(before, after).reduce((sum, part) => sum + (part.added ? part.count : 0), 0);
      assert.equal(changedLines(before, after).added, shortest);
    }),
    { numRuns: 500 },
  );
});

test("a text that shares another's lines is the same text, and has only its new lines to itself", () => {
  fc.assert(
    fc.property(texts, texts, (like, text) => assert.equal(`${sharingLines(new Text(like), new Text(text))}`, text)),
    { numRuns: 500 },
  );
  const body = "A line that stays.\n".repeat(1000);
  const like = Buffer.from(`old\n${body}old\n`);
  const { pieces } = sharingLines(new Text([like]), new Text(`new\n${body}newer\n`));
  assert.deepEqual(pieces.filter(({ buffer }) => buffer !== like.buffer).map(String), ["new\n", "newer\n"]);
});

test("a long block that moved costs only its own lines", () => {
  const block = (name, count) => Array.from({ length: count }, (_, line) => `${name} ${line}\n\n`).join("");
  const [short, long] = [block("short", 2000), block("long", 5000)];
  const { added, removed } = changedLines(short + long, long + short);
  assert.ok(added === removed && added <= 4001, `${added} added, ${removed} removed`);
});

test("thousands of scattered edits among like lines stay small", () => {
  const lines = noise(200_000, 1);
  const after = lines.filter((_, line) => line % 50 !== 0).join("");
  assert.equal(applied(lines.join(""), after), after);
  assert.ok(changedLines(lines.join(""), after).removed < 4100);
});

test("texts with nothing in common but their letters, or with too many edits, still give a true diff", () => {
  const [before, after] = [noise(300_000, 1).join(""), noise(300_000, 2).join("")];
  assert.ok(applied(before, after) === after);
  const [old, now] = ["a\nb\n".repeat(250_000), "a\nc\n".repeat(250_000)];
  assert.equal(editsOf(old, now).length, 200_000);
  assert.ok(applied(old, now) === now);
});

test("millions of lines are aligned a part at a time, and edits far apart stay small", () => {
  const lines = Array.from({ length: 1_300_000 }, (_, line) => `${line.toString(36)}\n`);
  const inserted = Array.from({ length: 300_000 }, (_, line) => `new ${line}\n`).join("");
  const after = [
    "first\n",
    ...lines.slice(0, 400_000),
    inserted,
    ...lines.slice(400_000, 900_000),
    ...lines.slice(900_002),
    "é",
  ];
  const edits = editsOf(lines.join(""), after.join(""));
  assert.deepEqual(
    edits.map(({ before, after }) => [before.line, before.lines, after.line, after.lines]),
    [
      [0, 0, 0, 1],
      [400_000, 0, 400_001, 300_000],
      [900_000, 2, 1_200_001, 0],
      [1_300_000, 0, 1_599_999, 1],
    ],
  );
  const unrelated = lines.map((line) => `-${line}`).join("");
  assert.equal(editsOf(lines.join(""), unrelated).length, 1);
  assert.ok(applied(lines.join(""), unrelated) === unrelated);
});
