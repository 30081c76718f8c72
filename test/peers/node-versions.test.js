// One tarball, built by the Node that runs the tests, on each Node that the package promises.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { colonyAgent, noise, ROOT, temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { AgentOf, condaWith, packed, projectWith, run } from "./support/tools.js";

const OLDEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).engines.node.match(/\d+\.\d+/)[0];
const FILES = { "MEMORY.md": "- 记忆 🧠\r\n", "notes/long.md": noise(300_000) };
const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };

const project = await projectWith(await packed());
const executable = (name) => join(project, "node_modules/.bin", name);

async function goesUpAndComesBack(agent) {
  const folder = folderOf(FILES);
  const first = await agent.ok({ action: "backup", from: [folder] });
  await agent.ok({ action: "backup", from: [folderOf({ "MEMORY.md": "edited" }, folder)] });
  const [other, to] = [agent.elsewhere(), temporaryFolder()];
  await other.restore({ to });
  assert.deepEqual(contentOf(to), contentOf(folder));
  assert.deepEqual(await other.restore({ snapshot_id: first.snapshot_id }), FILES);
  assert.equal((await other.ok({ action: "verify" })).snapshots, 2);
  return first;
}

for (const version of [OLDEST, "22", "24", "26"]) {
  test(`Node ${version}`, async (t) => {
    const node = join(await condaWith(`nodejs=${version}`), "node");
    const { stdout: exact } = await run(node, ["--version"]);
    assert.ok(exact.startsWith(`v${version}.`), exact);
    t.diagnostic(exact.trim());
    const onFolder = () =>
      new AgentOf([node, executable("colony-memory")], { COLONY_MEMORY_VAULT: join(temporaryFolder(), "vault") });
    const COLONY_MEMORY_SECRET = (await onFolder().command(["keygen"])).stdout.match(/AGE-SECRET-KEY-\w+/)[0];

    await t.test("a folder goes to a folder vault and comes back", async () => {
      await goesUpAndComesBack(onFolder());
    });

    await t.test("it goes to Colony encrypted and comes back", async (t) => {
      const { env } = (await colonyAgent(t, { COLONY_MEMORY_SECRET })).agent;
      const { encrypted, signed } = await goesUpAndComesBack(new AgentOf([node, executable("colony-memory")], env));
      assert.deepEqual([encrypted, signed], [true, true]);
    });

    await t.test("a fact reaches another machine, and is recalled there", async () => {
      const agent = onFolder().with({ COLONY_MEMORY_SECRET });
      await agent.ok({ action: "memory_write", key: "units", value: "Prefers metric units." });
      await agent.ok({ action: "memory_sync" });
      const other = agent.elsewhere();
      await other.ok({ action: "memory_sync" });
      assert.equal((await other.ok({ action: "memory_recall", query: "metric" }))[0].key, "units");
    });

    await t.test("the library, the MCP server and the Algorand wallet load", async () => {
      const agent = onFolder();
      const program = `
        import { createClient } from "colony-memory";
        const client = createClient({ vault: "local", home: process.env.HOME });
        await client.backup({ documents: { a: "text" } });
        console.log((await client.restore()).a);`;
      const library = await run(node, ["--input-type=module", "-e", program], { cwd: project, env: agent.env });
      assert.deepEqual(library, { stdout: "text\n", stderr: "" });

      const hello = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "initialize", params: HELLO });
      const { result } = JSON.parse((await agent.command(["mcp"], `${hello}\n`)).stdout);
      assert.equal(result.serverInfo.name, "colony-memory");

      const options = { cwd: agent.home, env: agent.env };
      const wallet = await run(node, [executable("fledge-memory"), "identity", "--json"], options);
      assert.match(JSON.parse(wallet.stdout).address, /^[A-Z2-7]{58}$/);
    });

    await t.test("age's vectors pass on this Node's primitives", async () => {
      const { NODE_TEST_CONTEXT: _, ...env } = process.env;
      const words = ["--import", "tsx", "--test-reporter=tap", "test/crypto/age.test.js"];
      const { stdout } = await run(node, words, { cwd: ROOT, env });
      assert.match(stdout, /^# pass [1-9]\d*\n# fail 0$/m);
    });
  });
}
