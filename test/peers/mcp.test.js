import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { loadOperations } from "../../src/operations/list.ts";
import { colonyAgent, ROOT } from "../support/agent.js";
import { pathWithPackage, pythonWith, run } from "./support/tools.js";

const [bin, PATH] = await Promise.all([pythonWith("mcp==2.4.1"), pathWithPackage()]);

async function session({ env }, flags, calls) {
  const client = run(
    join(bin, "python"),
    [join(ROOT, "test/peers/support/mcp_client.py"), "colony-memory", "mcp", ...flags],
    { env },
  );
  client.child.stdin.end(JSON.stringify(calls));
  const [{ tools }, ...results] = JSON.parse((await client).stdout);
  return { tools, replies: results.map(({ isError, content }) => ({ isError, ...JSON.parse(content[0].text) })) };
}

test("the official Python client lists and calls the tools", async (t) => {
  const { agent } = await colonyAgent(t, { PATH });
  const documents = { "记忆.md": "🧠\r\n" };
  const { tools, replies } = await session(
    agent,
    [],
    [
      ["restore", {}],
      ["backup", { documents }],
      ["restore", {}],
      ["memory_write", { value: "Prefers metric units." }],
      ["memory_recall", { query: "units" }],
    ],
  );
  assert.deepEqual(
    tools.map(({ name }) => name),
    [...(await loadOperations("mcp")).keys()],
  );
  assert.equal(tools.find(({ name }) => name === "search").annotations.readOnlyHint, true);
  assert.deepEqual(
    replies.map(({ isError }) => isError),
    [true, false, false, false, false],
  );
  assert.equal(replies[0].error.code, "SnapshotNotFound");
  assert.deepEqual(replies[2].result, documents);
  assert.equal(replies[4].result[0].value, "Prefers metric units.");

  const all = await session(agent, ["--all"], [["verify", {}]]);
  assert.deepEqual(
    all.tools.map(({ name }) => name),
    [...(await loadOperations("request")).keys()],
  );
  assert.equal(all.replies[0].result.snapshots, 1);
});
