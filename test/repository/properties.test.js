import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import fc from "fast-check";
import { digestOf } from "../../src/format/canonical.ts";
import { documentsOf } from "../../src/format/documents.ts";
import { canonicalJson } from "../../src/format/json.ts";
import { newSnapshotId } from "../../src/format/names.ts";
import { Text } from "../../src/text/text.ts";
import { canonicalText } from "../support/canonical.js";
import { MemoryVault, machine } from "../support/memory-vault.js";

const seed = 20260601;
const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom("__proto__", "9", "10", "", "～", "🧠", "\ufeff\r\n", '"\\\0\x1f\x7f\b\f\t/'),
);
const entries = fc.uniqueArray(fc.tuple(text, text), { minLength: 1, selector: ([name]) => name });

test("canonical JSON parses back, and is in UTF-8 byte order whatever the order given", () => {
  const property = fc.property(entries, (pairs) => {
    const sorted = pairs.toSorted(([left], [right]) => Buffer.compare(Buffer.from(left), Buffer.from(right)));
    const expected = `{${sorted.map((pair) => pair.map((part) => JSON.stringify(part)).join(":")).join(",")}}`;
    assert.equal(canonicalText(new Map(pairs)), expected);
    const asBytes = pairs.map(([name, value]) => [name, new Text([Buffer.from(value)])]);
    assert.equal(canonicalText(documentsOf(new Map(asBytes))), expected);
    assert.equal(canonicalJson(Object.fromEntries(pairs)), expected);
    assert.deepEqual(JSON.parse(expected), Object.fromEntries(pairs));
  });
  fc.assert(property, { seed, numRuns: 1000 });
});

test("a long text is hashed whole, wherever its characters fall", () => {
  for (const a of ["🧠".repeat(600_000), `x${"🧠".repeat(600_000)}`]) {
    const expected = createHash("sha256").update(JSON.stringify({ a })).digest("hex");
    assert.equal(digestOf(new Map([["a", a]])).plaintext_sha256, `sha256:${expected}`);
  }
});

test("ids sort in the order of commits under any clock", () => {
  const time = fc.date({ min: new Date(0), max: new Date("2999"), noInvalidDate: true });
  const property = fc.property(fc.array(time), (times) => {
    let previous = "20261231T235959999998Z-ffffff";
    for (const now of times) {
      const id = newSnapshotId(now, previous);
      assert.ok(id > previous && /^\d{8}T\d{12}Z-[0-9a-f]{6}$/.test(id));
      previous = id;
    }
  });
  fc.assert(property, { seed });
});

for (const format of [1, 2]) {
  test(`any history comes back exactly in format ${format}`, async () => {
    const property = fc.asyncProperty(fc.array(entries, { minLength: 1, maxLength: 4 }), async (versions) => {
      const vault = new MemoryVault();
      const { ok } = machine({ format, signingSeed: "07".repeat(32) });
      const stored = new Map();
      for (const documents of versions.map(Object.fromEntries)) {
        stored.set((await ok(vault, { action: "backup", documents })).snapshot_id, documents);
      }
      for (const [snapshot_id, documents] of stored) {
        assert.deepEqual(await machine().ok(vault, { action: "restore", snapshot_id }), documents);
      }
    });
    await fc.assert(property, { seed, numRuns: 60 });
  });
}
