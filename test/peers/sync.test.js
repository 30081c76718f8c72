import { join } from "node:path";
import { test } from "node:test";
import { generateSecret } from "../../src/crypto/age.ts";
import { colonyAgent, temporaryFolder } from "../support/agent.js";
import { takeTurns } from "../support/sync-rounds.js";
import { AgentOf, packed, projectWith } from "./support/tools.js";

test("through the installed executable, two homes take turns and collide for a hundred rounds", async (t) => {
  const executable = join(await projectWith(await packed()), "node_modules/.bin/colony-memory");
  const { env } = (await colonyAgent(t, { COLONY_MEMORY_SECRET: await generateSecret() })).agent;
  const homes = [temporaryFolder(), temporaryFolder()];
  const agents = homes.map((home) => new AgentOf([executable], { ...env, HOME: home, COLONY_MEMORY_HOME: home }));
  await takeTurns(agents, 100);
});
