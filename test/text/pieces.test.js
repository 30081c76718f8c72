// A text must behave the same however its bytes are cut into pieces.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { changedRegion, sharedEnds } from "../../src/text/shared-ends.ts";
import { Text } from "../../src/text/text.ts";
import { linesOf, startOf, stringsOf, windowsOf, withoutLines } from "../../src/text/utf8.ts";

const strings = fc
  .array(fc.constantFrom("a", "b", " ", "\n", "é", "—", "😀"), { size: "medium" })
  .map((all) => all.join(""));
const cuts = fc.array(fc.nat(40), { maxLength: 80 });

function inPieces(string, lengths) {
  let rest = Buffer.from(string);
  const pieces = lengths.map((length) => {
    const piece = rest.subarray(0, length);
    rest = rest.subarray(length);
    return piece;
  });
  return new Text([...pieces, rest]);
}

test("parts, lines and bytes are those of one buffer", () => {
  fc.assert(
    fc.property(strings, cuts, fc.nat(), fc.nat(), (string, lengths, one, other) => {
      const [text, bytes] = [inPieces(string, lengths), Buffer.from(string)];
      const [start, end] = [one, other].map((at) => at % (bytes.length + 1)).sort((left, right) => left - right);
      const lines = string.split("\n").filter((line, at, all) => line !== "" || at < all.length - 1);
      assert.equal(String(text), string);
      assert.deepEqual(text.part(start, end).bytes(), bytes.subarray(start, end));
      assert.equal(text.at(start), bytes[start]);
      assert.equal(text.lineStart(start), bytes.subarray(0, start).lastIndexOf("\n") + 1);
      assert.equal(text.lineEnd(start), bytes.indexOf("\n", start) + 1 || bytes.length);
      assert.deepEqual([...linesOf(text)].map(String), lines);
      assert.equal(text.countLines(), lines.length);
      assert.equal(String(withoutLines(text, (line) => line.size === 0)), string.replace(/(?<![^\n])\n/g, ""));
      assert.ok(string.startsWith(startOf(text, start).replace(/…$/, "")));
    }),
    { numRuns: 1000 },
  );
});

test("two texts compare as their bytes do", () => {
  fc.assert(
    fc.property(strings, strings, strings, strings, cuts, cuts, (head, old, now, tail, lengths, others) => {
      const [before, after] = [head + old + tail, head + now + tail];
      const [left, right] = [inPieces(before, lengths), inPieces(after, others)];
      assert.equal(left.equals(right), before === after);
      assert.ok(left.equals(inPieces(before, others)));
      const [was, is] = [left.bytes(), right.bytes()];
      const shortest = Math.min(was.length, is.length);
      const shared = { head: 0, tail: 0 };
      while (shared.head < shortest && was[shared.head] === is[shared.head]) shared.head++;
      while (shared.head + shared.tail < shortest && was.at(-1 - shared.tail) === is.at(-1 - shared.tail))
        shared.tail++;
      assert.deepEqual(sharedEnds(left, right), shared);
      const { start, beforeEnd, afterEnd } = changedRegion(left, right);
      assert.equal(`${left.part(0, start)}${right.part(start, afterEnd)}${left.part(beforeEnd)}`, after);
    }),
    { numRuns: 1000 },
  );
});

test("a long line is decoded in short strings, and no character is cut", () => {
  for (const string of ["😀é".repeat(70_000), "a 😀 ".repeat(70_000), `short\n${"—".repeat(70_000)}\nshort\n`]) {
    const text = inPieces(string, [100_001, 3, 70_000]);
    const pieces = [...stringsOf(text)];
    assert.ok(pieces.join("") === string && pieces.every((piece) => piece.length < 70_000));
    assert.ok([...windowsOf(text, 50_000, 0)].join("") === string);
    const edited = new Text([...text.part(0, 150_000).pieces, Buffer.from("\0"), ...text.part(150_000).pieces]);
    assert.deepEqual(sharedEnds(text, edited), { head: 150_000, tail: text.size - 150_000 });
  }
});
