import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Agent, finished, ROOT } from "../support/agent.js";
import { clock, keeper, keysOf, sql, storeFile } from "../support/facts.js";

test("an index of older rules is brought up to date, though the first attempt is killed", async () => {
  const agent = new Agent({ COLONY_MEMORY_VAULT: "local" });
  const items = Array.from({ length: 1000 }, (_, index) => ({ key: `k${index}`, value: `setting${index}Count` }));
  await agent.ok({ action: "memory_write", items: [...items, { key: "it", value: "maxRetryCount" }] });
  sql(agent.home, "DELETE FROM postings WHERE id > 500");
  sql(agent.home, "UPDATE meta SET value = '1' WHERE name = 'terms'");
  const child = agent.start(["memory-recall", "retry"]);
  const ended = finished(child);
  while (!existsSync(storeFile(agent.home, "facts.db-journal")) && child.exitCode === null) await nextTurn();
  child.kill("SIGKILL");
  assert.equal((await ended).stdout, "");
  assert.deepEqual(keysOf(await agent.ok({ action: "memory_recall", query: "retry" })), ["it"]);
  assert.equal((await agent.ok({ action: "memory_enable" })).facts, 1001);
});

test("a frozen store keeps its merges and candidates, and carries out its record of what was forgotten", async (t) => {
  clock(t);
  const facts = keeper();
  cpSync(join(ROOT, "fixtures/facts-2/store"), storeFile(facts.home, ""), { recursive: true });
  assert.deepEqual(keysOf((await facts.list()).memories), ["a"]);
  assert.deepEqual(keysOf((await facts.list({ candidates: true })).memories), ["guess"]);
  assert.equal(await facts.value("b"), "Prefers tabs.");
  assert.equal((await facts.enable()).forgotten, 1);
});
