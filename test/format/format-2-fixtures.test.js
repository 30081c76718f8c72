import assert from "node:assert/strict";
import { test } from "node:test";
import { FolderVault } from "../../src/vault/folder.ts";
import { fixture, localAgent } from "../support/agent.js";

const environment = ({ secret = "", trust = "" }) => ({ COLONY_MEMORY_SECRET: secret, COLONY_MEMORY_TRUST: trust });

for (const { name, files, settings, recovery, snapshots } of fixture("format-2.json").vaults) {
  test(`the frozen vault "${name}" opens whole`, async () => {
    const agent = localAgent(environment(settings));
    for (const [file, content] of Object.entries(files))
      await new FolderVault(agent.env.COLONY_MEMORY_VAULT).put(file, content);
    const listed = await agent.ok({ action: "list_snapshots" });
    assert.equal(listed.length, snapshots.length);
    for (const [index, { info, documents }] of snapshots.entries()) {
      assert.deepEqual({ ...listed[index], ...info }, listed[index]);
      const restored = await agent.restore({ snapshot_id: info.snapshot_id });
      assert.deepEqual({ ...restored, ...documents }, restored);
      assert.deepEqual(Object.keys(restored).sort(), info.doc_names.toSorted());
    }
    const checker = recovery ? agent.elsewhere(environment(recovery)) : agent;
    assert.deepEqual(await checker.ok({ action: "verify" }), { snapshots: snapshots.length, problems: [] });
  });
}
