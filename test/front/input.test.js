import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { checkRequestSize, decodeRequest } from "../../src/front/decode-request.ts";
import { EXECUTABLE, finished, localAgent } from "../support/agent.js";

const MB = 1024 * 1024;
const documents = JSON.parse('{"__proto__":"a name","记忆.md":"\\ufeff绿茶 🧠\\r\\n"}');
const request = { action: "backup", documents };
const clean = JSON.stringify(request);

test("requests as shells and editors send them give the same snapshot", async () => {
  const agent = localAgent();
  const { plaintext_sha256 } = await agent.ok(clean);
  const utf16 = (text) => Buffer.from(text, "utf16le");
  for (const input of [
    `\ufeff${clean}`,
    `${JSON.stringify(request, null, 2).replaceAll("\n", "\r\n")}\r\n`,
    utf16(`\ufeff${clean}\r\n`),
    utf16(`\ufeff${clean}`).swap16(),
    utf16(clean),
    { ...request, label: null, prune_keep: null },
  ]) {
    assert.equal((await agent.ok(input)).plaintext_sha256, plaintext_sha256);
  }
  assert.deepEqual(await agent.restore(), documents);
});

test("a character split across two reads stays whole", async () => {
  const agent = localAgent();
  const bytes = Buffer.from(clean);
  const cut = bytes.indexOf("🧠") + 2;
  const child = agent.start();
  child.stdin.write(bytes.subarray(0, cut));
  await sleep(400);
  child.stdin.end(bytes.subarray(cut));
  await finished(child);
  assert.deepEqual(await agent.restore(), documents);
});

test("bad requests are refused by cause, echo no text and store nothing", async () => {
  const agent = localAgent();
  const backup = (text) => `{"action":"backup","documents":{"a":"private ${text}"}}`;
  for (const [input, code, cause] of [
    [" \r\n", "EMPTY_INPUT", /stdin/],
    [Buffer.from(backup("café"), "latin1"), "INVALID_JSON", /Byte 48 is not UTF-8/],
    [backup("two\nlines"), "INVALID_JSON", /raw newline/],
    [backup("C:\\Users"), "INVALID_JSON", /escape/],
    [backup("").slice(0, -3), "INVALID_JSON", /ends too early/],
    [`${backup("")}{}`, "INVALID_JSON", /one action/],
    [`\`\`\`json\n${backup("")}\n\`\`\``, "INVALID_JSON", /code fence/],
    ["private text", "INVALID_JSON", /syntax/],
    [backup("\\ud83e"), "INVALID_ARGS", /document "a" holds a lone surrogate/],
    ["[]", "INVALID_REQUEST", /object/],
    [{}, "INVALID_REQUEST", /action/],
    [{ action: "bakup" }, "UNKNOWN_ACTION", /Did you mean backup/],
    [{ action: "list" }, "UNKNOWN_ACTION", /Did you mean list_snapshots/],
    [{ action: "constructor" }, "UNKNOWN_ACTION", /no action/],
    [{ action: "backup" }, "INVALID_ARGS", /documents/],
    [{ action: "backup", documents: {} }, "INVALID_ARGS", /empty/],
    [{ action: "backup", documents: ["private"] }, "INVALID_ARGS", /documents must be an object/],
    [{ action: "backup", documents: { a: 1 } }, "INVALID_ARGS", /"a" must be a string/],
    [{ ...request, prune_keep: 0 }, "INVALID_ARGS", /prune_keep must be at least 1/],
    [{ ...request, api_key: "private" }, "INVALID_ARGS", /no argument "api_key"/],
    [{ action: "prune", keep: 1.5 }, "INVALID_ARGS", /keep must be a whole number/],
    [{ action: "delete_snapshot" }, "INVALID_ARGS", /snapshot_id is required/],
  ]) {
    assert.doesNotMatch((await agent.fails(input, code, cause)).message, /private/);
  }
  assert.equal(existsSync(agent.env.COLONY_MEMORY_VAULT), false);
});

test("each limit holds exactly", async () => {
  const agent = localAgent();
  const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`d${index}`, ""]));
  const tooLarge = (given, cause) => agent.fails({ action: "backup", documents: given }, "INPUT_TOO_LARGE", cause);
  await agent.fails(Buffer.alloc(128 * MB + 1, " "), "INPUT_TOO_LARGE", /128 MB/);
  await tooLarge({ a: "x".repeat(64 * MB + 1) }, /64 MB/);
  await tooLarge(many(20_001), /20000/);
  await tooLarge({ ["é".repeat(513)]: "" }, /1024 bytes/);
  const atTheLimit = { ...many(19_999), ["é".repeat(512)]: "x".repeat(64 * MB) };
  const { snapshot_id } = await agent.backup(atTheLimit);
  assert.equal((await agent.restore({ snapshot_id }))["é".repeat(512)].length, 64 * MB);
});

test("an answer of many megabytes reaches a slow reader whole", async () => {
  const agent = localAgent();
  const large = { a: "记忆 ".repeat(MB) };
  await agent.backup(large);
  const child = agent.start();
  child.stdin.end('{"action":"restore"}');
  await sleep(1000);
  assert.deepEqual(JSON.parse((await finished(child)).stdout).result, large);
});

test("with a terminal on stdin it prints help instead of waiting", () => {
  const command = [process.execPath, EXECUTABLE];
  const args =
    process.platform === "darwin" ? ["-q", "/dev/null", ...command] : ["-qec", `'${command.join("' '")}'`, "/dev/null"];
  const { stdout, status } = spawnSync("script", args, { env: localAgent().env, stdio: ["ignore", "pipe", "pipe"] });
  assert.match(String(stdout), /Usage/);
  assert.equal(status, 0);
});

test("bad settings are named, and their values are not", async () => {
  const agent = localAgent();
  for (const [name, value, more] of [
    ["COLONY_MEMORY_SIGNING_SEED", "private"],
    ["COLONY_MEMORY_TRUST", "private"],
    ["COLONY_MEMORY_TRUST", ","],
    ["COLONY_MEMORY_TIMEOUT", "private"],
    ["COLONY_MEMORY_VAULT", "private"],
    ["COLONY_MEMORY_VAULT", "ftp://private/x"],
    ["COLONY_MEMORY_API_BASE", "http://private.invalid/api", { COLONY_MEMORY_VAULT: "" }],
  ]) {
    const error = await agent
      .with({ [name]: value, ...more })
      .fails({ action: "status" }, "INVALID_CONFIG", new RegExp(name));
    assert.doesNotMatch(error.message, /private/);
  }
  await agent.with({ COLONY_MEMORY_VAULT: "" }).fails(request, "MISSING_API_KEY", /COLONY_MEMORY_VAULT=local/);
});

test("to_progenly_export takes documents, needing no vault, or a snapshot", async () => {
  const agent = localAgent({ COLONY_MEMORY_LABEL: "Work" });
  const expected = { memory: documents, memory_format: "colony-memory/1" };
  assert.deepEqual(
    await agent.with({ COLONY_MEMORY_VAULT: "" }).ok({ action: "to_progenly_export", documents }),
    expected,
  );
  await agent.ok(request);
  assert.deepEqual(await agent.ok({ action: "to_progenly_export", label: "work" }), expected);
});

test("a huge request is measured before it is parsed, and escapes count as what they stand for", () => {
  const sent = (unit, count) => Buffer.from(`{"${"n".repeat(2 * MB)}":"${unit.repeat(count)}"}`);
  for (const [unit, bytes] of [
    ["x", 1],
    ['\\"', 1],
    ["\\u8bb0xxxxx", 8],
    ["\\u00e9xxxxxx", 8],
    ["\\ud83e\\udde0xxxxxxxxxxxx", 16],
  ]) {
    checkRequestSize(sent(unit, (65 * MB) / bytes));
    assert.throws(() => checkRequestSize(sent(unit, (65 * MB) / bytes + 1)), /64 MB/);
  }
  for (const filler of ["[", "0,"])
    assert.throws(() => decodeRequest(Buffer.from(`[${filler.repeat(5 * MB)}`)), /2000000 values/);
  assert.throws(() => decodeRequest(Buffer.from(`{${'"a":{"b":0},'.repeat(MB / 2)}`)), /20000 documents/);
  assert.equal(
    decodeRequest(Buffer.from(JSON.stringify(Array(200_000).fill({ key: "k", value: "v" })))).length,
    200_000,
  );
});

test("a text that is printed in slices comes back whole, wherever its characters fall", async () => {
  const [agent, documents] = [localAgent(), { a: `x${"🧠".repeat(600_000)}` }];
  await agent.backup(documents);
  for (const names of [undefined, ["a"]]) assert.ok((await agent.restore({ names })).a === documents.a);
});
