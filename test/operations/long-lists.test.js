import assert from "node:assert/strict";
import { test } from "node:test";
import { localAgent } from "../support/agent.js";
import { folderOf } from "../support/folders.js";

test("a long list of the wrong kind is refused by its name", async () => {
  await localAgent().fails({ action: "backup", from: Array(300_000).fill(1) }, "INVALID_ARGS", /from/);
});

test("more facts than the budget allows are refused by their count, before any is looked at", async () => {
  const agent = localAgent({ COLONY_MEMORY_MAX_FACTS_PER_HOUR: "2" });
  await agent.fails({ action: "memory_write", items: [1, 2, 3] }, "BUDGET_EXCEEDED", /Send fewer items/);
  await agent.fails({ action: "memory_write", items: [1, 2] }, "INVALID_ARGS", /items\.0/);
  const off = localAgent({ COLONY_MEMORY_MAX_FACTS_PER_HOUR: "2", COLONY_MEMORY_MODE: "off" });
  await off.fails({ action: "memory_write", items: [1, 2, 3] }, "MEMORY_DISABLED");
});

test("too many names or patterns are refused, and comments do not count", async () => {
  const agent = localAgent();
  const many = Array(50_001).fill("a");
  await agent.fails({ action: "restore", names: many }, "INVALID_ARGS", /names must be at most 50000 items/);
  const backup = (ignored, exclude) => ({
    action: "backup",
    from: [folderOf({ "a.md": "A", ".colony-memory-ignore": ignored.join("\n") })],
    exclude,
  });
  await agent.fails(backup([], many), "INVALID_ARGS", /exclude must be at most 50000 items/);
  await agent.fails(backup(many), "FILE_ERROR", /.colony-memory-ignore" may have at most/);
  for (const patterns of [["a".repeat(4097)], Array(1100).fill("a".repeat(4000))]) {
    await agent.fails(backup([], patterns), "INVALID_ARGS", /^exclude may have at most/);
    await agent.fails(backup(patterns), "FILE_ERROR", /.colony-memory-ignore" may have at most/);
  }
  const comments = [`#${"a".repeat(5000)}`, ...Array(50_001).fill("#"), ".colony*"];
  assert.deepEqual((await agent.ok(backup(comments))).doc_names, ["a.md"]);
});

test("the files of many sources count together, and a repeated source once", async () => {
  const agent = localAgent();
  const folder = folderOf(Object.fromEntries(Array.from({ length: 1000 }, (_, name) => [`${name}.md`, "x"])));
  const backup = (source) => ({ action: "backup", dry_run: true, from: Array.from({ length: 41 }, source) });
  assert.equal((await agent.ok(backup(() => folder))).doc_names.length, 1000);
  const respelt = backup((_, count) => folder + "/.".repeat(count));
  await agent.fails(respelt, "INPUT_TOO_LARGE", /more files than the limit.*overlap/);
});

test("an ignore file past its limits fails an automatic restore, and does not pass for a memory", async () => {
  const agent = localAgent({ COLONY_MEMORY_DIR: folderOf({ ".colony-memory-ignore": "a".repeat(4097) }) });
  await agent.backup({ "MEMORY.md": "All I know\n" });
  const { code, stderr } = await agent.command(["auto-restore"]);
  assert.equal(code, 1);
  assert.match(stderr, /FILE_ERROR.*may have at most/);
});
