import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { changed, changesInParts } from "../../src/sync/changes.ts";
import { filesOf } from "../../src/sync/files.ts";

/** Returns how many parts it took. */
function assertCarried(old, text) {
  const [before, after] = [old, text].map((a) => filesOf({ documents: new Map([["a", a]]) }));
  const parts = JSON.parse(JSON.stringify([...changesInParts(before, after)]));
  assert.ok(parts.reduce((files, part) => changed(files, part), before).documents.get("a") === text);
  return parts.length;
}

test("changes give the text back, where characters share their first or last bytes", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "è", "ũ", "🧠", "🧡", "\ufeff"), maxLength: 6 });
  fc.assert(
    fc.property(text, text, (old, now) => void assertCarried(old, now)),
    { seed: 1, numRuns: 2000 },
  );
});

test("a long text is cut between characters", () => {
  assert.ok(assertCarried("start end", `start x${"🧠".repeat(2_000_000)} end`) > 1);
});
