import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { colonyAgent } from "../support/agent.js";
import { freshRepository, packed, projectWith } from "./support/tools.js";

const sources = { "npm pack": packed, "a git URL": async () => `git+file://${await freshRepository()}` };

for (const [source, spec] of Object.entries(sources)) {
  test(`installed from ${source}, it backs up and restores`, async (t) => {
    const project = await projectWith(await spec());
    const { agent } = await colonyAgent(t, { COLONY_MEMORY_SIGNING_SEED: "07".repeat(32) });
    agent.start = () => spawn(join(project, "node_modules/.bin/colony-memory"), { env: agent.env, cwd: agent.home });
    await agent.backup({ a: "text" });
    assert.deepEqual(await agent.restore(), { a: "text" });
  });
}
