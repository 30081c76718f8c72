import assert from "node:assert/strict";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { callTool, toolsFor } from "../../src/front/mcp/tools.ts";
import { ACTIONS } from "../../src/operations/table.ts";
import { localAgent, noise, temporaryFolder } from "../support/agent.js";
import { folderOf } from "../support/folders.js";

test("at most eight tools show by default, with hints", () => {
  const hints = Object.fromEntries(toolsFor(false).map(({ name, annotations }) => [name, annotations]));
  assert.ok(Object.keys(hints).length <= 8);
  assert.deepEqual(hints.search, { readOnlyHint: true, destructiveHint: false });
  assert.deepEqual(hints.backup, { readOnlyHint: false, destructiveHint: false });
  assert.deepEqual(hints.memory_forget, { readOnlyHint: false, destructiveHint: true });
  assert.deepEqual(
    toolsFor(true).map(({ name }) => name),
    Object.keys(ACTIONS),
  );
});

test("a call reaches no file outside the memory folder, no other action, and cannot lower trust", async () => {
  const [memoryDir, outside] = [folderOf({ "a.md": "text" }), folderOf({ "b.md": "other" })];
  const options = { vault: "local", home: temporaryFolder(), secret: await generateSecret() };
  for (const [name, args, settings, message] of [
    ["backup", { from: [memoryDir] }, {}, /needs COLONY_MEMORY_DIR/],
    ["diff", { from: memoryDir }, {}, /needs COLONY_MEMORY_DIR/],
    ["restore", { to: memoryDir }, {}, /needs COLONY_MEMORY_DIR/],
    ["backup", { from: [outside] }, { memoryDir }, /outside COLONY_MEMORY_DIR/],
    ["search", { action: "prune" }, {}, /no argument "action"/],
    ["restore", { verify: false }, {}, /refused in a request/],
  ]) {
    const { isError, content } = await callTool(name, args, { ...options, ...settings });
    assert.equal(isError, true);
    assert.match(JSON.parse(content[0].text).error.message, message);
  }
  assert.equal((await callTool("backup", { from: [memoryDir] }, { ...options, memoryDir })).isError, false);
});

test("the server outlives a bad line, and answers every call before it ends with stdin", async () => {
  const agent = localAgent();
  const documents = { "large.md": noise(1000).repeat(11_000) };
  const message = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const lines = [
    message(0, "initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "t", version: "1" },
    }),
    "private text, not JSON",
    message(1, "tools/call", { name: "purge", arguments: { text: "a" } }),
    message(2, "tools/call", { name: "backup", arguments: { documents } }),
  ];
  const { code, stdout, stderr } = await agent.command(["mcp"], `${lines.join("\r\n")}\r\n`);
  const replies = stdout
    .trim()
    .split("\n")
    .map(JSON.parse)
    .sort((left, right) => left.id - right.id);
  assert.equal(code, 0);
  assert.doesNotMatch(stderr, /private/);
  assert.match(replies[1].error.message, /no tool "purge"/);
  assert.equal(JSON.parse(replies[2].result.content[0].text).result.snapshot_id, (await agent.ids())[0]);
});
