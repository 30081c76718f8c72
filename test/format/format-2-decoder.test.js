import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { applyEdit, findEdit } from "../../src/format/v2/delta.ts";
import { newRecord } from "../../src/format/v2/record.ts";
import { Text } from "../../src/text/text.ts";
import { noise } from "../support/agent.js";
import { inflated, packNames, ROOT_FILE, rootIndex, sealed, wrapped } from "../support/inspect.js";
import { MemoryVault, machine } from "../support/memory-vault.js";

const seed = 20260602;
const MB = 1024 * 1024;
const NAMED = ["INTEGRITY_FAILED", "UNSUPPORTED_FORMAT"];

const start = new MemoryVault();
const text = noise(2000);
const versions = [
  { big: noise(150_000), text },
  { text: `a${text.slice(0, 900)}b${text.slice(1000)}c`, big: noise(150_000) },
];
for (const documents of versions) await machine().backup(start, documents);

const mutation = fc.record({ at: fc.nat(), cut: fc.boolean(), byte: fc.nat(255) });
function mutate(bytes, { at, cut, byte }) {
  const position = at % bytes.length;
  if (cut) return bytes.subarray(0, position);
  const copy = Buffer.from(bytes);
  copy[position] = copy[position] === byte ? byte ^ 1 : byte;
  return copy;
}

test("a mutated or truncated file gives a named error", async () => {
  const property = fc.asyncProperty(fc.constantFrom(ROOT_FILE, ...packNames(start)), mutation, async (name, change) => {
    const vault = start.clone();
    await vault.put(name, mutate(Buffer.from(start.files.get(name).content.trimEnd()), change).toString());
    assert.ok(NAMED.includes((await machine().ask(vault, { action: "restore" })).error?.code));
  });
  await fc.assert(property, { seed, numRuns: 300 });
});

test("a root that was mutated under a fresh checksum gives a named error or a true snapshot", async () => {
  const bytes = inflated(start.files.get(ROOT_FILE).content);
  const property = fc.asyncProperty(mutation, async (change) => {
    const vault = start.clone();
    await vault.put(ROOT_FILE, sealed(mutate(bytes, change)));
    const { result, error } = await machine().ask(vault, { action: "restore" });
    if (error) assert.ok(NAMED.includes(error.code), error.message);
    else assert.ok(versions.some((documents) => documents.text === result.text && documents.big === result.big));
  });
  await fc.assert(property, { seed, numRuns: 800 });
});

test("9: no stated size is allocated before it is checked", async () => {
  const index = rootIndex(start);
  const root = (changes, ...records) =>
    sealed(Buffer.concat([Buffer.from(`{}\n${JSON.stringify({ ...index, ...changes })}\n`), ...records]));
  const meta = { snapshot_id: "x", created_at: "", plaintext_sha256: "", byte_size: 1 };
  const copies = Array.from({ length: 7000 }, (_, copy) => [`c${copy}`, "copy", "big"]);
  const gigabyte = Buffer.concat(Array(64).fill(gzipSync(Buffer.alloc(16 * MB))));
  for (const [content, cause] of [
    [wrapped(gigabyte), /inflates past/],
    [root({ next: 2 ** 40, live: [[0, 2 ** 39]] }), /past the limit/],
    [root({ runs: [{ ...index.runs[0], size: 2 ** 30 }] }), /past the limits/],
    [root({}, newRecord(1, false, { meta }, copies, []).parts[0].bytes()), /would inflate past 64 MB/],
    [root({ runs: [{ ...index.runs[0], packs: [{ name: "../diary.md", sha256: "", size: 1 }] }] }), /not its packs/],
  ]) {
    const vault = start.clone();
    vault.files.set(ROOT_FILE, { content, etag: "x" });
    await machine().fails(vault, { action: "restore" }, "INTEGRITY_FAILED", cause);
  }
});

test("any run of edits replays to the same bytes", () => {
  const edit = fc.array(fc.tuple(fc.nat(), fc.nat(300), fc.string({ unit: "binary", maxLength: 40 })), {
    maxLength: 5,
  });
  const property = fc.property(fc.array(edit, { maxLength: 30, size: "max" }), (steps) => {
    let bytes = Buffer.from(noise(5000));
    let replayed = new Text([bytes]);
    for (const splices of steps) {
      const before = bytes;
      for (const [at, removed, inserted] of splices) {
        const position = at % (bytes.length + 1);
        bytes = Buffer.concat([bytes.subarray(0, position), Buffer.from(inserted), bytes.subarray(position + removed)]);
      }
      replayed = applyEdit(replayed, findEdit(new Text([before]), new Text([bytes])));
    }
    assert.ok(replayed.bytes().equals(bytes));
  });
  fc.assert(property, { seed, numRuns: 200 });
});
