import assert from "node:assert/strict";
import { test } from "node:test";
import { applyPatch, diffLines } from "diff";
import fc from "fast-check";
import { lineEdits } from "../../src/text/line-diff.ts";
import { countChangedLines, patchOf } from "../../src/text/patch.ts";

const text = fc.array(fc.constantFrom("a\n", "b\n", "c\n", "\n", "é", "long line\n"), { size: "medium" });
const texts = text.map((pieces) => pieces.join(""));

function applied(before, after) {
  let [result, at] = ["", 0];
  for (const edit of lineEdits(before, after)) {
    result += before.slice(at, edit.before.start) + after.slice(edit.after.start, edit.after.end);
    at = edit.before.end;
  }
  return result + before.slice(at);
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
      if (before !== after) assert.equal(applyPatch(before, patchOf("a", before, after)), after);
      const shortest = diffLines(before, after).reduce((sum, part) => sum + (part.added ? part.count : 0), 0);
      assert.equal(countChangedLines(before, after).added, shortest);
    }),
    { numRuns: 500 },
  );
});

test("a long block that moved costs only its own lines", () => {
  const block = (name, count) => Array.from({ length: count }, (_, line) => `${name} ${line}\n\n`).join("");
  const [short, long] = [block("short", 2000), block("long", 5000)];
  const { added, removed } = countChangedLines(short + long, long + short);
  assert.ok(added === removed && added <= 4001, `${added} added, ${removed} removed`);
});

test("thousands of scattered edits among like lines stay small", () => {
  const lines = noise(200_000, 1);
  const after = lines.filter((_, line) => line % 50 !== 0).join("");
  assert.equal(applied(lines.join(""), after), after);
  assert.ok(countChangedLines(lines.join(""), after).removed < 4100);
});

test("texts with nothing in common but their letters, or with too many edits, still give a true diff", () => {
  const [before, after] = [noise(300_000, 1).join(""), noise(300_000, 2).join("")];
  assert.ok(applied(before, after) === after);
  const [old, now] = ["a\nb\n".repeat(250_000), "a\nc\n".repeat(250_000)];
  assert.equal(lineEdits(old, now).length, 200_000);
  assert.ok(applied(old, now) === now);
});
