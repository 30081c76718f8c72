import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { loadOperations } from "../../src/operations/list.ts";
import { Pager } from "../../src/text/pager.ts";
import { localAgent, noise } from "../support/agent.js";
import { folderOf, memory } from "../support/folders.js";

const bytesOf = (value) => Buffer.byteLength(JSON.stringify(value));
const requestIn = ({ warnings = [] }) =>
  JSON.parse(/(?:Next|More): (\{.*\})$/.exec(warnings[0]?.message)?.[1] ?? "null");

/** Every answer that the warnings lead to. */
async function follow(ask, first) {
  const parts = [];
  for (let request = { ...first, brief: true }; request; ) {
    const { action, ...args } = request;
    const reply = await ask(action, args);
    assert.equal(reply.status, "ok", reply.error?.message);
    assert.ok(bytesOf(reply) <= 8000, `${action} answered ${bytesOf(reply)} bytes`);
    parts.push(reply.result);
    request = requestIn(reply);
  }
  return parts;
}

function joined(maps) {
  const texts = new Map();
  for (const [name, text] of maps.flatMap(Object.entries)) texts.set(name, (texts.get(name) ?? "") + text);
  return Object.fromEntries(texts);
}

const notes = (count, text) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`notes/${n}.md`, text(n)]));
const documents = { ...notes(400, (n) => `note ${n}\n`), "MEMORY.md": '绿茶 😀 "q"\u0001\n'.repeat(2000), empty: "" };

test("following the warnings reaches every byte", async () => {
  const { ask, ok, store } = memory();
  await store(documents);
  assert.deepEqual(joined(await follow(ask, { action: "restore" })), documents);
  const exported = await follow(ask, { action: "to_progenly_export" });
  assert.deepEqual(joined(exported.map((part) => part.memory)), documents);
  const [whole, parts] = [await ok("diff"), await follow(ask, { action: "diff" })];
  assert.equal(parts.map(({ patch }) => patch).join(""), whole.patch);
  assert.deepEqual(
    parts.flatMap(({ added }) => added),
    whole.added,
  );
  assert.equal(parts[0].added_count, 402);
  const value = noise(30_000);
  await ok("memory_write", { key: "long", value });
  assert.equal((await follow(ask, { action: "memory_recall", key: "long" })).map((part) => part.value).join(""), value);
});

test("a write is never repeated: it gives counts, and a request that only reads", async () => {
  const { ask, ok, fails } = memory();
  const [stored, next] = await follow(ask, { action: "backup", documents });
  assert.deepEqual(
    [stored.doc_names_count, stored.changes.added_count, next.snapshot_id],
    [402, 402, stored.snapshot_id],
  );
  await fails("backup", { documents, part: "00000000.1" }, "INVALID_ARGS", /changes nothing/);
  assert.equal((await ok("list_snapshots")).length, 1);
});

test("an empty part, as models fill in for what they do not need, is no part", async () => {
  const { ask } = memory();
  await follow(ask, { action: "backup", documents, part: "" });
  assert.deepEqual(joined(await follow(ask, { action: "restore", part: "" })), documents);
});

test("a long history comes in whole entries, and parts of two answers are never joined", async () => {
  const { ask, fails, store } = memory();
  const ids = [];
  for (let n = 0; n < 30; n++) ids.unshift(await store({ ...notes(100, () => ""), a: `${n}` }));
  const parts = await follow(ask, { action: "list_snapshots" });
  assert.ok(parts.length > 1);
  assert.deepEqual(
    parts.flat().map((info) => [info.snapshot_id, info.doc_names_count]),
    ids.map((id) => [id, 101]),
  );
  const { action, ...next } = requestIn(await ask("list_snapshots", { brief: true }));
  await store({ a: "later" });
  await fails(action, next, "CONFLICT", /has changed/);
  await fails(action, { part: "x" }, "INVALID_ARGS", /TRUNCATED/);
});

test("every action takes brief, the variable is its default, and warnings count too", async () => {
  const agent = localAgent({ COLONY_MEMORY_BRIEF: "1" });
  const keys = Object.fromEntries(
    Array.from({ length: 300 }, (_, n) => [`${noise(20, n).replace(/\W/g, "")}/id_rsa`, "k"]),
  );
  assert.ok(bytesOf(await agent.ask({ action: "backup", from: [folderOf({ ...documents, ...keys })] })) <= 8000);
  for (const [action, { effect, examples }] of await loadOperations("request")) {
    if (effect !== "read") continue;
    const reply = await agent.ask({ action, ...examples[0], brief: true });
    assert.doesNotMatch(reply.error?.message ?? "", /brief/);
    assert.ok(bytesOf(reply) <= 8000, action);
  }
  assert.ok(bytesOf(await agent.restore()) < 8000);
  assert.deepEqual(await agent.restore({ brief: false }), documents);
});

test("any lists and texts are paged within the budget, with nothing lost or doubled", () => {
  const text = fc.string({ unit: "binary", maxLength: 600, size: "max" });
  const shape = fc.record({
    id: fc.nat(),
    names: fc.array(fc.string(), { maxLength: 300, size: "max" }),
    patch: text.map((end) => "p".repeat(300) + end),
  });
  fc.assert(
    fc.property(shape, (value) => {
      const parts = [];
      for (let cursor = []; cursor; ) {
        const { part, next } = new Pager().page(value, cursor, 1000);
        assert.ok(bytesOf(part) <= 1000 && part.patch.isWellFormed());
        parts.push(part);
        cursor = next;
      }
      assert.deepEqual(
        parts.flatMap(({ names }) => names),
        value.names,
      );
      assert.equal(parts.map(({ patch }) => patch).join(""), value.patch);
    }),
  );
});
