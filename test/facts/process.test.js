import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { generateSecret } from "../../src/crypto/age.ts";
import { Database } from "../../src/facts/database.ts";
import { finished, localAgent, noise, ROOT, temporaryFolder } from "../support/agent.js";
import { keysOf, sql, storeFile } from "../support/facts.js";
import { loadedCode } from "../support/loaded-code.js";

const write = (agent, args) => agent.ok({ action: "memory_write", ...args });
const listed = async (agent) => (await agent.ok({ action: "memory_list", limit: 10_000 })).memories;

test("sixteen processes that start a store at once all succeed", async () => {
  const agent = localAgent();
  const keys = Array.from({ length: 16 }, (_, n) => `k${n}`);
  const items = (key) => [
    { key, value: key },
    { key: "shared", value: key },
  ];
  const replies = await Promise.all(keys.map((key) => agent.ask({ action: "memory_write", items: items(key) })));
  for (const { error, warnings } of replies) assert.deepEqual([error, warnings], [undefined, undefined]);
  assert.deepEqual(keysOf(await listed(agent)).sort(), [...keys, "shared"].sort());
  const { value, history } = await agent.ok({ action: "memory_recall", key: "shared", history: true });
  assert.deepEqual([value, ...history.map((entry) => entry.value)].sort(), keys.sort());
});

test("a writer waits for as long as another is at work, but not for an idle one", async (t) => {
  const path = join(temporaryFolder(), "shared.db");
  const database = Database.open(path);
  database.exec("CREATE TABLE turns (who); PRAGMA busy_timeout = 1500");
  const heldBy = async (work) => {
    const program = `import { Database } from "./src/facts/database.ts";
      const database = Database.open(${JSON.stringify(path)});
      const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      database.writing(() => { console.log("held"); ${work} });`;
    const holder = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", program], { cwd: ROOT });
    t.after(() => holder.kill());
    await once(holder.stdout, "data");
  };
  const takeTurn = () => database.writing(() => database.run("INSERT INTO turns VALUES ('waiter')"));
  await heldBy(`for (let n = 0; n < 60; n++) { pause(50); database.run("INSERT INTO turns VALUES ('holder')"); }`);
  takeTurn();
  assert.equal(database.value("SELECT rowid FROM turns WHERE who = 'waiter'"), 61);
  await heldBy("pause(60_000);");
  assert.throws(takeTurn, { code: "CONFLICT" });
});

test("kill -9 in the middle of a write loses nothing acknowledged, and leaves no half", async () => {
  const agent = localAgent();
  await write(agent, { key: "kept", value: "acknowledged" });
  const child = agent.start();
  const ended = finished(child);
  const items = Array.from({ length: 9000 }, (_, n) => ({ value: noise(300, n) }));
  child.stdin.end(JSON.stringify({ action: "memory_write", items }));
  while (!existsSync(storeFile(agent.home, "facts.db-journal")) && child.exitCode === null) await sleep(2);
  child.kill("SIGKILL");
  assert.equal((await ended).stdout, "");
  await write(agent, { key: "later", value: "works" });
  assert.deepEqual(keysOf(await listed(agent)), ["later", "kept"]);
  assert.deepEqual(sql(agent.home, "PRAGMA integrity_check"), [["ok"]]);
});

test("a write killed as it answers is there", async () => {
  const agent = localAgent();
  const child = agent.start();
  child.stdout.once("data", () => child.kill("SIGKILL"));
  child.stdin.end(JSON.stringify({ action: "memory_write", key: "k", value: "v" }));
  await new Promise((resolve) => child.on("close", resolve));
  assert.deepEqual(keysOf(await listed(agent)), ["k"]);
});

test("SQLite loads only for facts, and age not for every fact", async () => {
  const agent = localAgent();
  const loadedBy = async (request, env) => {
    const code = await loadedCode(agent.with(env), [], request);
    const marks = { sqlite: /libsql|CREATE TABLE/, age: /age-encryption\.org/, model: /@huggingface\/transformers/ };
    return Object.keys(marks).filter((name) => marks[name].test(code));
  };
  assert.deepEqual(await loadedBy({ action: "backup", documents: { a: "text" } }), []);
  assert.deepEqual(await loadedBy({ action: "status" }), []);
  const request = { action: "memory_write", value: "v" };
  assert.deepEqual(await loadedBy(request), ["sqlite"]);
  const secret = { COLONY_MEMORY_SECRET: await generateSecret() };
  assert.deepEqual(await loadedBy(request, secret), ["sqlite", "age"]);
  await write(agent.with(secret), request);
  assert.deepEqual(await loadedBy(request, secret), ["sqlite"]);
});

async function imported(agent, input) {
  const { code, stdout, stderr } = await agent.command(["memory-import"], input);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

test("an export imports as the same facts, with their times and history", async () => {
  const agent = localAgent();
  await write(agent, { key: "a", value: "hidden past", private: true });
  await write(agent, { key: "a", value: "first", private: false, source: "chat" });
  await write(agent, { key: "a", value: "line\nbreak \u2028 \u001b 茶", tags: ["t"], kind: "lesson" });
  await write(agent, { key: "a", value: "brief", ttl: 5, scope: "s", source: "chat" });
  await write(agent, { key: "b", value: "hidden", private: true });
  const open = await agent.command(["memory-export"]);
  assert.doesNotMatch(open.stdout, /hidden/);
  assert.match(open.stderr, /PRIVATE_LEFT_OUT/);
  const path = join(temporaryFolder(), "facts.jsonl");
  assert.equal((await agent.command(["memory-export", path, "--private"])).stdout, '{"exported":3}\n');
  assert.equal(statSync(path).mode & 0o777, 0o600);
  assert.match((await agent.command(["memory-export", path])).stderr, /CONFLICT/);

  const other = agent.elsewhere({ COLONY_MEMORY_MAX_FACTS_PER_HOUR: "1" });
  assert.equal(JSON.parse((await other.command(["memory-import", path])).stdout).imported, 3);
  assert.equal((await other.command(["memory-export", "--private"])).stdout, readFileSync(path, "utf8"));
  await write(other, { key: "a", value: "newer" });
  const again = await imported(other, `${readFileSync(path)}{"value":"x","expires_at":"2001-01-01 00:00:00+0200"}`);
  assert.deepEqual(again, { imported: 0, unchanged: 2, older: 1, expired: 1 });
});

test("an import reads files as editors save them, and refuses a bad line whole", async () => {
  const agent = localAgent();
  const text = '\ufeff{"key":"a","value":"é"}\r\n\r\n {"key":"b","value":"2","tags":null} ';
  const cases = [
    [`${text}\n{"value":"secret`, /INVALID_JSON: Line 4/],
    [`${text}\n{"value":"v","updated_at":"01/02/2024"}`, /Line 4: updated_at must be an ISO time/],
    [`${text}\n{"valeu":"v"}`, /Line 4: .*Did you mean value/],
    [`${text}\n{"value":"${"v".repeat(70_000)}"}`, /BUDGET_EXCEEDED: The value on line 4/],
    ["\n", /EMPTY_INPUT/],
  ];
  for (const [input, message] of cases) {
    const { code, stderr } = await agent.command(["memory-import"], input);
    assert.equal(code, 1);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /secret/);
  }
  assert.deepEqual(await listed(agent), []);
  assert.equal((await imported(agent, Buffer.from(text, "utf16le"))).imported, 2);
  assert.equal((await imported(agent, text)).unchanged, 2);
});

test("an import of a file past the limit is refused unread", async () => {
  const path = join(temporaryFolder(), "facts.jsonl");
  writeFileSync(path, "");
  truncateSync(path, 129 * 2 ** 20);
  assert.match((await localAgent().command(["memory-import", path])).stderr, /INPUT_TOO_LARGE: .*128 MB/);
});
