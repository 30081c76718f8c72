import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { changesBetween, documentsOf, textsOf } from "../../src/format/documents.ts";
import { advanceTo, joined } from "../../src/repository/walk.ts";
import { mapOf } from "../support/stores.js";

test("differences in a row come to the difference between the first memory and the last", () => {
  const memory = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("", "x", "y")).map(mapOf);
  fc.assert(
    fc.property(memory, fc.array(memory, { minLength: 1, maxLength: 4 }), (first, later) => {
      const texts = textsOf(first);
      const held = documentsOf(texts);
      const { before, after } = later.map((next) => advanceTo(texts, next)).reduce(joined);
      assert.deepEqual(new Map(held), later.at(-1));
      assert.deepEqual(changesBetween(before, after), changesBetween(first, held));
      for (const [name, text] of before) assert.equal(text, first.get(name));
      for (const [name, text] of after) assert.equal(text, held.get(name));
    }),
  );
});
