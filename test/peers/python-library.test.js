import assert from "node:assert/strict";
import { test } from "node:test";
import { colonyAgent, fixture, noise } from "../support/agent.js";
import { pythonAgent } from "./support/python-skill.js";
import { pythonWith } from "./support/tools.js";

const vectors = fixture("format-1.json");
const bin = await pythonWith("colony-memory", "cryptography");
const documents = { ...vectors.canonical.documents, "large.txt": noise(1_500_000) };

async function bothSides(t, env) {
  const { agent } = await colonyAgent(t, { COLONY_MEMORY_FORMAT: "1", ...env });
  return { ours: agent, python: pythonAgent(bin, agent.env) };
}

for (const signed of [true, false]) {
  test(`each side restores the other's ${signed ? "signed" : "unsigned"}, multi-part snapshot`, async (t) => {
    const { ours, python } = await bothSides(t, signed ? { COLONY_MEMORY_SIGNING_SEED: vectors.signing_seed_hex } : {});
    for (const [writer, reader] of [
      [python, ours],
      [ours, python],
    ]) {
      const written = { ...documents, writer: writer === ours ? "ours" : "python" };
      const info = await writer.backup(written, { label: "My Agent" });
      assert.deepEqual([info.part_count, info.issuer], [3, signed ? vectors.did_key : null]);
      assert.deepEqual(await reader.restore({ label: "my-agent" }), written);
      const [theirs, mine] = await Promise.all(
        [python, ours].map((side) => side.ok({ action: "latest", label: "my-agent" })),
      );
      for (const [field, value] of Object.entries(theirs)) assert.deepEqual(mine[field], value);
    }
    assert.deepEqual(await ours.ids(), await python.ids());
  });
}

test("the Python library follows our prune and our delete of the newest", async (t) => {
  const { ours, python } = await bothSides(t);
  for (const a of "123") await python.backup({ a });
  assert.equal(await ours.ok({ action: "prune", keep: 2 }), 1);
  await ours.ok({ action: "delete_snapshot", snapshot_id: (await python.ids())[0] });
  assert.deepEqual(await python.restore(), { a: "2" });
});
