// Repair, copy and migration beside writers, pruners and readers: under a quota, with or without a secret, in any order
// of their requests, and with kills, lost replies and late requests. simulation.test.js checks the order of commits.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import fc from "fast-check";
import { generateSecret } from "../../src/crypto/age.ts";
import { copyLabel } from "../../src/repository/copy/copy-label.ts";
import { noise } from "../support/agent.js";
import { damage, everythingIn, packNames, ROOT_FILE } from "../support/inspect.js";
import { MemoryVault } from "../support/memory-vault.js";
import { faultsUpTo, Network, orders, simulationRuns } from "../support/network.js";
import { mapOf, storeUser, TaggingVault } from "../support/stores.js";

const secret = await generateSecret();
const steady = noise(100_000);
const [KEEP, EARLIER] = [2, 3];

/** How each kind of run starts, who is sure to take part, and which refusals are in order until that one is done. */
const SCENES = {
  quota: { lead: "pruning writer", quota: 520_000, refusals: ["QuotaExceeded"] },
  "a damaged root": { lead: "repairer", spoil: (vault) => damage(vault, ROOT_FILE), refusals: ["INTEGRITY_FAILED"] },
  "a lost pack": {
    lead: "repairer",
    spoil: (vault) => vault.remove(packNames(vault)[0]),
    refusals: ["INTEGRITY_FAILED"],
  },
  copy: { lead: "copier", refusals: [] },
  migration: { lead: "migrator", format: 1, refusals: [] },
};

const actor = fc.record({
  role: fc.constantFrom("writer", "writer", "pruning writer", "pruner", "reader", "lead", "copier"),
  size: fc.constantFrom(10, 40_000, 100_000),
  faults: faultsUpTo(14),
  // It has the cache and the notes of the machine that wrote last.
  warm: fc.boolean(),
});
const plot = fc.record({
  encrypted: fc.boolean(),
  cast: fc.array(actor, { minLength: 2, maxLength: 4 }),
  order: orders,
});

async function play(scene, { encrypted, cast, order }, clock) {
  const [vault, spare] = [new TaggingVault(scene.quota), Object.assign(new MemoryVault(), { id: "spare" })];
  const settings = encrypted ? { secret } : {};
  const written = new Map();
  const version = (who, size) => {
    written.set(who, mapOf({ steady, bulk: noise(size, who), "private.md": who }));
    return { documents: written.get(who), message: who, wipeGuard: false };
  };
  /** Whose versions a new machine finds, newest first, once each has restored. */
  const found = async (where) => {
    const store = (await storeUser(settings)).on(where);
    const listed = await store.list();
    for (const { snapshot_id, message } of listed)
      assert.deepEqual(new Map((await store.read(snapshot_id, { verify: true })).documents), written.get(message));
    return listed.map(({ message }) => message);
  };

  const founder = await storeUser(scene.format ? {} : settings);
  for (let count = 0; count < EARLIER; count++)
    await founder.on(vault).backup({ ...version(`early-${count}`, 30_000), format: scene.format });
  const earlier = [...written.keys()];
  await scene.spoil?.(vault);

  const network = new Network(vault, order);
  const actors = [];
  for (const [index, { role: given, size, faults, warm }] of cast.entries()) {
    const [who, role] = [`actor-${index}`, index === 0 || given === "lead" ? scene.lead : given];
    const user = await storeUser(settings);
    // Only this machine's cache makes good what the vault has lost.
    if (warm || role === "repairer") cpSync(founder.home, user.home, { recursive: true });
    const line = network.connect(faults);
    const work = {
      writer: () => user.on(line).backup(version(who, size)),
      "pruning writer": () => user.on(line).backup({ ...version(who, size), keep: KEEP }),
      pruner: () => user.on(line).prune({ keep: KEEP }),
      reader: () => user.on(line).read(undefined, { verify: true }),
      repairer: () => user.on(line).verify({ repair: true }),
      migrator: () => user.on(line).migrate({ adopt: encrypted }),
      copier: () => copyLabel(user.repository(line), user.repository(network.connect(faults, spare)), "default", false),
    }[role];
    actors.push({ who, role, user, faults, work });
  }
  const outcomes = await network.run(Promise.allSettled(actors.map(({ work }) => work())), clock);

  const acknowledged = [];
  for (const [index, { reason, value }] of outcomes.entries()) {
    const { who, role, faults } = actors[index];
    const excused = [
      ...scene.refusals,
      ...(faults.length > 0 ? ["VAULT_UNAVAILABLE"] : []),
      // A copy refuses to drop what it cannot show to have come from the source, and one repair gives way to another.
      ...(role === "copier" || role === "repairer" ? ["CONFLICT"] : []),
      // With a secret, nothing is written or trusted until the label is encrypted.
      ...(scene.format && encrypted && role !== "migrator" ? ["INVALID_CONFIG", "UNTRUSTED_SIGNER"] : []),
    ];
    if (reason && !excused.includes(reason.code)) assert.fail(`${who}, a ${role}: ${reason.code} ${reason.stack}`);
    if (value && role.endsWith("writer")) acknowledged.push(who);
    if (value && role === "reader") assert.deepEqual(new Map(value.documents), written.get(value.info.message));
  }

  // A second run finishes what was cut short.
  const { user: lead } = actors[0];
  const finish = async () => {
    if (scene.format) assert.equal((await lead.on(vault).migrate({ adopt: encrypted })).remaining, 0);
    if (scene.spoil) assert.deepEqual((await lead.on(vault).verify({ repair: true })).problems, []);
    const after = await found(vault);
    const pruned = actors.some(({ role }) => role.startsWith("prun"));
    const lost = [...earlier, ...acknowledged].filter((who) => !after.includes(who));
    if (!pruned) assert.deepEqual(lost, [], "a snapshot was lost");
    // What was pruned is older than KEEP others. A backup prunes before it writes, where only that makes it fit.
    const newer = after.filter((who) => !earlier.includes(who));
    if (acknowledged.some((who) => lost.includes(who))) assert.ok(newer.length >= KEEP - 1, "a new snapshot was lost");
    assert.ok(after.length >= (scene.quota ? KEEP - 1 : KEEP), "too much was pruned");
    if (acknowledged.length > 0) assert.ok(newer.includes(after[0]), "an old snapshot counts as the newest");
    else assert.ok([...newer, earlier.at(-1)].includes(after[0]), "the newest snapshot was lost");

    const copied = outcomes.some(({ value }, index) => value && actors[index].role === "copier");
    if (copied && !scene.spoil && !(scene.format && encrypted)) assert.notDeepEqual(await found(spare), []);
    if (scene.lead === "copier") {
      // Wherever a copy was cut short, what its root lists restores.
      if (spare.files.has(ROOT_FILE)) await found(spare);
      await copyLabel(lead.repository(vault), lead.repository(spare), "default", false);
      assert.deepEqual(await found(spare), after);
    }
    if (encrypted) assert.doesNotMatch(everythingIn(vault, lead.home), /private\.md/);

    // Whatever happened, there is a way on.
    await lead.on(vault).prune({ keep: 1 });
    await lead.on(vault).backup(version("last", 10));
    assert.deepEqual(await found(vault), ["last", after[0]]);
  };
  await network.run(finish(), clock);
}

for (const [name, scene] of Object.entries(SCENES)) {
  test(`${name}: rivals and faults lose no snapshot, leak no plain text and leave a way on`, async (t) => {
    t.mock.timers.enable({ apis: ["setTimeout"] });
    await fc.assert(
      fc.asyncProperty(plot, (one) => play(scene, one, t.mock.timers)),
      simulationRuns(10),
    );
  });
}
