import assert from "node:assert/strict";
import { test } from "node:test";
import { byLikeness } from "../../src/format/v2/likeness.ts";
import { Text } from "../../src/text/text.ts";
import { noise } from "../support/agent.js";
import { memory } from "../support/folders.js";

const words = (seed) => noise(6000, seed).replace(/.{8}/g, "$& ");
const documents = { a: words(1), b: words(2), c: "", d: words(1), e: "x".repeat(1e6), f: words(2) };

test("texts that share phrases come to stand together, and none is lost", () => {
  const names = byLikeness(Object.entries(documents).map(([name, text]) => [name, new Text(text)])).map(
    ([name]) => name,
  );
  assert.equal(names.join(""), "adbfce");
});

test("a restore gives its documents by name all the same", async () => {
  const { store, ok } = memory();
  await store(documents);
  assert.deepEqual(Object.entries(await ok("restore")), Object.entries(documents));
});
