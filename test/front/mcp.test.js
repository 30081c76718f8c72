import assert from "node:assert/strict";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { callTool, offered, toolOf } from "../../src/front/mcp.ts";
import { MB } from "../../src/limits.ts";
import { loadOperation } from "../../src/operations/list.ts";
import { localAgent, noise, temporaryFolder } from "../support/agent.js";
import { folderOf } from "../support/folders.js";

test("a tool's hints cover the most that its arguments can do", async () => {
  const tools = [...(await offered({ all: true }))].map(([name, operation]) => toolOf(name, operation));
  const hints = Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]));
  assert.deepEqual(hints.search, { readOnlyHint: true, destructiveHint: false });
  assert.deepEqual(hints.memory_promote, { readOnlyHint: false, destructiveHint: false });
  for (const name of ["backup", "restore", "verify", "memory_write", "memory_forget"]) {
    assert.deepEqual(hints[name], { readOnlyHint: false, destructiveHint: true }, name);
  }
});

test("the usual tools hold Agent Forge's five, and no fact tool shows when facts are off", async () => {
  const factTools = async (settings) => [...(await offered(settings)).keys()].filter((name) => /^memory_/.test(name));
  const usual = await factTools({});
  for (const name of ["write", "recall", "list", "forget", "enable"]) assert.ok(usual.includes(`memory_${name}`), name);
  assert.deepEqual(await factTools({ all: true, facts: false }), []);
});

const call = async (name, ...rest) => callTool(name, await loadOperation(name), ...rest);

test("a call reaches no file outside the memory folder, no other action, and cannot lower trust", async () => {
  const [memoryDir, outside] = [folderOf({ "a.md": "text" }), folderOf({ "b.md": "other" })];
  const options = { vault: "local", home: temporaryFolder(), secret: await generateSecret() };
  assert.equal((await call("backup", { from: [memoryDir] }, { ...options, memoryDir })).isError, false);
  for (const [name, args, settings, message] of [
    ["backup", { from: [memoryDir] }, {}, /needs COLONY_MEMORY_DIR/],
    ["diff", { from: memoryDir }, {}, /needs COLONY_MEMORY_DIR/],
    ["restore", { to: memoryDir }, {}, /needs COLONY_MEMORY_DIR/],
    ["backup", { from: [outside] }, { memoryDir }, /outside COLONY_MEMORY_DIR/],
    ["search", { action: "prune" }, {}, /no argument "action"/],
    ["restore", { verify: false }, {}, /refused in a request/],
  ]) {
    const { isError, reply } = await call(name, args, { ...options, ...settings });
    assert.equal(isError, true);
    assert.match(reply.error.message, message);
  }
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

test("a restore's text is the JSON of its answer, wherever a block ends within a character", async () => {
  const agent = localAgent();
  const documents = { "a.md": '记"😀\\\n\0é'.repeat(30_000), "é.md": "" };
  await agent.backup(documents);
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "restore" } };
  const { content, ...others } = JSON.parse(
    (await agent.command(["mcp"], `${JSON.stringify(request)}\n`)).stdout,
  ).result;
  assert.deepEqual(others, { isError: false });
  assert.deepEqual(JSON.parse(content[0].text), { status: "ok", result: documents });
});

test("the server starts with a variable in the memory folder's path, set or not", async () => {
  const folder = folderOf({ "ann/a.md": "text" });
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } };
  const line = `${JSON.stringify({ jsonrpc: "2.0", id: 0, method: "initialize", params })}\n`;
  for (const [env, named] of [
    [{ AGENT: "ann" }, "ann"],
    [{}, "$AGENT"],
  ]) {
    const agent = localAgent().with({ ...env, COLONY_MEMORY_DIR: `${folder}/$AGENT` });
    const { stdout, stderr } = await agent.command(["mcp"], line);
    assert.equal(stderr, "");
    assert.ok(JSON.parse(stdout).result.instructions.includes(`"${folder}/${named}"`), stdout);
  }
});

test("a message past a limit is refused by its id, wherever that stands, and the server goes on", async () => {
  const line = (id, json, method = "tools/call") =>
    `{"method":"${method}","params":{"name":"backup","arguments":${json},"id":0},"jsonrpc":"2.0","id":${id}}\n`;
  const text = (size) => JSON.stringify({ documents: { 'a"}]\\': "x".repeat(size) } });
  const values = `{"from":[${"{},".repeat(2_000_000)}{}]}`;
  const names = `{"documents":{${Array.from({ length: 400_000 }, (_, name) => `"d${name}":""`)}}}`;
  const lines = [
    line(0, text(129 * MB)),
    line(1, text(66 * MB)),
    line(2, values),
    line(3, names),
    line('"four"', values, "ping"),
    line(5, '{"documents":{"a.md":"text"}}'),
  ];
  const { code, stdout, stderr } = await localAgent().command(["mcp"], lines.join(""));
  assert.deepEqual([code, stderr], [0, ""]);
  const replies = stdout.trim().split("\n").map(JSON.parse);
  assert.deepEqual(
    replies.map(({ id }) => id),
    [0, 1, 2, 3, "four", 5],
  );
  for (const [id, limit] of [/128 MB/, /64 MB/, /2000000 values/, /20000 documents/].entries()) {
    const { error } = JSON.parse(replies[id].result.content[0].text);
    assert.deepEqual([replies[id].result.isError, error.code], [true, "INPUT_TOO_LARGE"]);
    assert.match(error.message, limit);
  }
  assert.match(replies[4].error.message, /2000000 values/);
  assert.equal(replies[5].result.isError, false);
});
