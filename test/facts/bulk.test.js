// Work on many facts takes paths of its own, which must come to what the plain ones do.
import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { generateSecret } from "../../src/crypto/age.ts";
import { Batch } from "../../src/facts/batch.ts";
import { Sealer } from "../../src/facts/sealer.ts";
import { MB } from "../../src/limits.ts";
import { factsIn } from "../../src/operations/facts/import-lines.ts";
import { wordsOf } from "../../src/text/terms.ts";
import { localAgent, temporaryFolder } from "../support/agent.js";
import { clock, keeper, keysOf, sql } from "../support/facts.js";
import { MemoryVault } from "../support/memory-vault.js";

const repeated = (count, piece) => Array.from({ length: count }, (_, index) => piece(index));

test("a batch gives each term once, in order, with the entries that hold it", () => {
  const termsOf = (word) => [...word].map((letter) => letter.charCodeAt(0) - 99);
  const entry = fc.tuple(fc.stringMatching(/^[a-f ]{0,30}$/), fc.array(fc.integer({ min: -5, max: 5 })));
  fc.assert(
    fc.property(fc.array(entry), (entries) => {
      const batch = new Batch(termsOf);
      const expected = new Map();
      for (const [place, [text, tags]] of entries.entries()) {
        batch.add(1000 - place, text, tags);
        for (const term of new Set([...tags, ...wordsOf(text).flatMap(termsOf)])) {
          expected.set(term, [...(expected.get(term) ?? []), place]);
        }
      }
      assert.deepEqual(
        [...batch.byTerm()],
        [...expected].sort(([a], [b]) => a - b),
      );
    }),
  );
});

test("new facts that are written together are stored as if written one by one", async (t) => {
  clock(t);
  const together = keeper();
  await together.write({ key: "first", value: "Opens the store.", source: "b" });
  const home = temporaryFolder();
  cpSync(together.home, home, { recursive: true });
  const singly = together.with({ home });
  const sources = ["a", "a", "b", "b", undefined, undefined, "a", undefined, "c"];
  const items = sources.map((source, at) => ({ key: `k${at}`, value: `Note ${at % 2}`, source, tags: ["t"] }));
  await together.write({ items });
  for (const item of items) await singly.write(item);
  for (const query of [
    "SELECT id, slot, name, source, stamp FROM facts",
    "SELECT * FROM postings",
    "SELECT * FROM sums",
  ]) {
    assert.deepEqual(sql(together.home, query), sql(home, query));
  }
});

test("an import counts lines across the pieces that it decodes, whatever ends them", () => {
  const lines = repeated(9000, (at) => (at % 7 === 3 ? "" : JSON.stringify({ value: `é ${at + 1}` })));
  for (const end of ["\n", "\r\n", "\r"]) {
    const facts = [...factsIn(Buffer.from(`\ufeff${lines.join(end)}`))];
    assert.deepEqual(
      facts.map(({ line }) => `{"value":"é ${line}"}`),
      lines.filter(Boolean),
    );
    assert.ok(facts.every(({ line, draft }) => draft.value === `é ${line}`));
    assert.throws(() => [...factsIn(Buffer.from([...lines, "{"].join(end)))], /Line 9001: /);
  }
});

test("an import knows a list of facts by its beginning", () => {
  const read = (text) => [...factsIn(Buffer.from(text))];
  assert.throws(() => read('[{"value":"a"}]'), { code: "INVALID_JSON", message: /jq -c/ });
  assert.throws(() => read('{"facts": [{"value":"a"'), { code: "INVALID_ARGS", message: /no argument "facts"/ });
  const history = [{ value: "a", updated_at: "2030-01-01T00:00:00Z", superseded_at: "2030-01-02T00:00:00Z" }];
  assert.equal(read(JSON.stringify({ history, value: "b" }))[0].history[0].value, "a");
});

test("pages of candidates miss and repeat none, within one time and across several", async (t) => {
  const [setClock, facts] = [clock(t), keeper()];
  for (const hour of [0, 1, 2]) {
    setClock(hour);
    const items = repeated(5, (at) => ({ key: `k${hour}.${at}`, value: `${hour} ${at}`, scope: at === 2 ? "x" : "y" }));
    await facts.write({ candidate: true, items });
  }
  const expected = [2, 1, 0].flatMap((hour) => [4, 3, 1, 0].map((at) => `k${hour}.${at}`));
  for (const limit of [1, 3, 4, 5, 12]) {
    const keys = [];
    for (let cursor; cursor !== null; ) {
      const page = await facts.list({ candidates: true, scope: "y", limit, cursor });
      keys.push(...keysOf(page.memories));
      cursor = page.next_cursor;
    }
    assert.deepEqual(keys, expected);
  }
});

test("facts past the limit of a sync are refused, and those of other machines still arrive", async () => {
  const [secret, vault] = [await generateSecret(), new MemoryVault()];
  const [small, large] = [keeper({ secret }, vault), keeper({ secret, maxFactBytes: 2 * MB }, vault)];
  await small.write({ key: "theirs", value: "Arrives." });
  await small.sync();
  // Each of these takes six bytes as JSON.
  await large.write({ items: repeated(22, (at) => ({ key: `k${at}`, value: "\x01".repeat(MB / 2) })) });
  await large.fails("sync", {}, "INPUT_TOO_LARGE", /64 MB.*private/);
  assert.equal(await large.value("theirs"), "Arrives.");
  assert.deepEqual(await small.sync(), { pushed: 0, pulled: 0 });
});

test("an anchor holds anywhere in a long file", async () => {
  const dir = temporaryFolder();
  const path = join(dir, "long.md");
  const words = repeated(40_000, (at) => `w${at}`);
  writeFileSync(path, words.join(" \n\t"));
  const items = repeated(8, (at) => ({
    value: `${at}`,
    anchor: { path, text: words.slice(at * 4990, at * 4990 + 5000).join(" ") },
  }));
  const facts = keeper({ dir });
  await facts.write({ items });
  assert.deepEqual((await facts.curate()).stale, []);
});

test("a text has one keyed hash, whole or in chunks, so that an index of files stays valid", () => {
  const [sealer, bytes] = [new Sealer("key"), Buffer.from("aé—")];
  assert.equal(sealer.hashOfChunks("check", [bytes.subarray(0, 2), bytes.subarray(2)]), sealer.hash("check", "aé—"));
});

test("more items than the heap can hold are refused, and nothing is written", async () => {
  const agent = localAgent({ NODE_OPTIONS: "--max-old-space-size=100", COLONY_MEMORY_MAX_FACTS_PER_HOUR: "1000000" });
  const items = Array.from({ length: 200_000 }, (_, at) => ({ value: `Fact ${at}` }));
  await agent.fails({ action: "memory_write", items }, "INPUT_TOO_LARGE", /200000 items.*memory-import/);
  assert.equal((await agent.ok({ action: "memory_write", items: items.slice(0, 1) }))[0].outcome, "created");
});
