import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, localAgent, temporaryFolder } from "../support/agent.js";
import { loadedCode } from "../support/loaded-code.js";

/** Text that only each part holds. */
const PARTS = {
  http: /maxSockets/,
  store: /ROLLBACK_UNCHECKED/,
  age: /age-encryption\.org/,
  sqlite: /CREATE TABLE/,
  commandLine: /belongs to no flag/,
  folders: /ignorecase/,
  globs: /nonegate/,
  diff: /No newline at end of file/,
};
const BACKUP = { action: "backup", documents: { a: "1" } };

async function partsLoaded(agent, request, words = []) {
  const code = await loadedCode(agent, words, request);
  assert.doesNotMatch(code, /dist.vendor.\w+\.cjs|node_modules.@huggingface/);
  return Object.keys(PARTS).filter((part) => PARTS[part].test(code));
}

test("a process loads only what its action needs", async (t) => {
  const { agent } = await colonyAgent(t);
  assert.deepEqual(await partsLoaded(agent, { action: "status" }), ["http"]);
  for (const request of [BACKUP, { action: "restore" }, { action: "list_snapshots" }]) {
    assert.deepEqual(await partsLoaded(agent, request), ["http", "store"]);
  }
  assert.deepEqual(await partsLoaded(localAgent({ COLONY_MEMORY_SECRET: await generateSecret() }), BACKUP), [
    "store",
    "age",
  ]);
  assert.deepEqual(await partsLoaded(agent, { action: "memory_write", value: "v" }), ["sqlite"]);
  const folder = temporaryFolder();
  writeFileSync(join(folder, "a"), "2");
  const diff = await partsLoaded(agent, undefined, ["diff", "--from", folder, "--names", "*"]);
  assert.deepEqual(diff, ["http", "store", "commandLine", "folders", "globs", "diff"]);
});

test("a hook with nothing to do loads no operation and no schema", async () => {
  const schemas = /ZodMiniType/;
  assert.match(await loadedCode(localAgent(), [], { action: "status" }), schemas);
  assert.doesNotMatch(await loadedCode(localAgent(), ["hook", "turn-end", "claude-code"]), schemas);
});
