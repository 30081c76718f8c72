import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import fc from "fast-check";
import { noise } from "../support/agent.js";
import { packNames, rootIndex } from "../support/inspect.js";
import { MemoryVault, machine } from "../support/memory-vault.js";
import { faultsUpTo, Network, orders, simulationRuns } from "../support/network.js";
import { TaggingVault } from "../support/stores.js";

const steady = noise(110_000);
/** Some fit in the tail, some need a pack, and some need a new base. */
const documentsOf = (who, size) => ({ steady, who, bulk: noise(size, who) });

const actor = fc.record({
  role: fc.constantFrom("writer", "writer", "writer", "pruning writer", "pruner", "reader"),
  size: fc.constantFrom(10, 40_000, 120_000),
  faults: faultsUpTo(9),
  // It has the cache of the machine that wrote last, and so does not read the root first.
  warm: fc.boolean(),
});

test("writers, pruners and readers under crashes, lost replies and late requests", async (t) => {
  // Loads every module once, so that no import takes part in the order of requests.
  for (const request of [{ action: "backup", documents: { a: "" } }, { action: "prune" }, { action: "restore" }]) {
    await machine()
      .ok(new MemoryVault(), request)
      .catch(() => {});
  }
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const KEEP = 2;
  const actors = fc.array(actor, { minLength: 2, maxLength: 5 });
  const property = fc.asyncProperty(fc.nat(2), actors, orders, async (earlier, cast, order) => {
    // Unmetered, so that one write collects all garbage.
    const vault = Object.assign(new TaggingVault(), { metered: false });
    const written = new Map();
    const backup = (who, size, prune_keep) => {
      written.set(who, documentsOf(who, size));
      return { action: "backup", documents: written.get(who), message: who, prune_keep };
    };
    const commits = [];
    const observer = machine();
    for (let index = 0; index < earlier; index++)
      commits.push((await observer.ok(vault, backup(`early-${index}`, 60_000))).message);
    // Every root that ever stood is watched, to learn the true order of commits.
    const put = vault.put.bind(vault);
    const roots = [];
    vault.put = async (...args) =>
      (await put(...args)) && (!args[0].endsWith("root.json") || roots.push(vault.clone()) > 0);

    const network = new Network(vault, order);
    const requests = cast.map(({ role, size }, index) => {
      if (role === "reader") return { action: "restore" };
      return role === "pruner"
        ? { action: "prune", keep: KEEP }
        : backup(`actor-${index}`, size, role === "writer" ? null : KEEP);
    });
    const machineFor = ({ warm }) => {
      const user = machine();
      if (warm) cpSync(observer.home, user.home, { recursive: true });
      return user;
    };
    const running = requests.map((request, index) =>
      machineFor(cast[index]).ask(network.connect(cast[index].faults), request),
    );
    const answers = await network.run(Promise.all(running), t.mock.timers);

    const seen = new Set();
    for (const state of roots) {
      const listed = (await observer.ok(state, { action: "list_snapshots", label: "default" })).reverse();
      for (const { snapshot_id, message } of listed) {
        if (!seen.has(snapshot_id) && !message.startsWith("early")) commits.push(message);
        seen.add(snapshot_id);
      }
    }
    assert.equal(new Set(commits).size, commits.length, "a backup was committed twice");
    for (const [index, { result, error }] of answers.entries()) {
      const { action } = requests[index];
      const excused = cast[index].faults.length > 0 ? ["VAULT_UNAVAILABLE"] : [];
      if (error) assert.ok([...excused, ...(earlier ? [] : ["SnapshotNotFound"])].includes(error.code), error.message);
      else if (action === "backup") assert.ok(seen.has(result.snapshot_id), "an acknowledged snapshot never stood");
      else if (action === "restore") assert.deepEqual(result, written.get(result.who));
    }

    const reader = machine();
    const listed = (await reader.ok(vault, { action: "list_snapshots", label: "default" })).reverse();
    const pruned = cast.some(({ role }) => role.startsWith("prun"));
    const messages = listed.map(({ message }) => message);
    assert.deepEqual(
      messages,
      commits.filter((who) => messages.includes(who)),
      "the order is not that of the commits",
    );
    assert.ok(
      (pruned ? commits.slice(-KEEP) : commits).every((who) => messages.includes(who)),
      "a snapshot was lost",
    );
    for (const { snapshot_id, message } of listed)
      assert.deepEqual(await reader.restore(vault, { snapshot_id }), written.get(message));

    await observer.ok(vault, backup("last", 10));
    const used = rootIndex(vault).runs.flatMap((run) => run.packs.map(({ name }) => name));
    assert.deepEqual(packNames(vault).sort(), used.sort(), "garbage outlived a write");
  });
  await fc.assert(property, simulationRuns(120));
});
