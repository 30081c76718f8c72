import { test } from "node:test";
import { localAgent } from "../support/agent.js";

test("a long list of the wrong kind is refused by its name", async () => {
  await localAgent().fails({ action: "backup", from: Array(300_000).fill(1) }, "INVALID_ARGS", /from/);
});

test("more facts than the budget allows are refused by their count, before any is looked at", async () => {
  const agent = localAgent({ COLONY_MEMORY_MAX_FACTS_PER_HOUR: "2" });
  await agent.fails({ action: "memory_write", items: [1, 2, 3] }, "BUDGET_EXCEEDED", /Send fewer items/);
  await agent.fails({ action: "memory_write", items: [1, 2] }, "INVALID_ARGS", /items\.0/);
});
