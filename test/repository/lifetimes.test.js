// A label's whole life, one action after another: in either format, with or without a secret, under a quota, and with
// any action killed at any request. simulation.test.js and rivals.test.js have the actions that run at once.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { generateSecret } from "../../src/crypto/age.ts";
import { copyLabel } from "../../src/repository/copy/copy-label.ts";
import { noise } from "../support/agent.js";
import { damage, everythingIn, ROOT_FILE } from "../support/inspect.js";
import { crashingAt, MemoryVault } from "../support/memory-vault.js";
import { simulationRuns } from "../support/network.js";
import { mapOf, storeUser, TaggingVault } from "../support/stores.js";

const secret = await generateSecret();
const steady = noise(110_000);

const step = fc.record({
  action: fc.constantFrom("backup", "backup", "backup", "backup", "prune", "remove", "repair", "copy", "migrate"),
  machine: fc.nat(1),
  size: fc.constantFrom(10, 30_000, 100_000),
  keep: fc.constantFrom(undefined, 1, 3),
  crash: fc.option(fc.tuple(fc.nat(9), fc.boolean()), { freq: 2 }),
});
const life = fc.record({
  quota: fc.constantFrom(800_000, 10_000_000),
  encrypted: fc.boolean(),
  inFormat1: fc.nat(2),
  steps: fc.array(step, { minLength: 6, maxLength: 14 }),
});

const contentOf = (number, size) => ({
  documents: mapOf({ steady, bulk: noise(size, number), "private.md": `version ${number}` }),
  attributes: mapOf({ bulk: { mode: 0o600 + (number % 8), mtime: number * 1000 }, steady: { mtime: 0 } }),
});

async function live({ quota, encrypted, inFormat1, steps }) {
  const [vault, spare] = [new TaggingVault(quota), Object.assign(new MemoryVault(), { id: "spare" })];
  const settings = encrypted ? { secret } : {};
  const machines = [await storeUser(settings), await storeUser(settings)];
  const written = [];
  const request = (size) => ({
    ...written[written.push(contentOf(written.length, size)) - 1],
    message: `${written.length - 1}`,
  });
  /** The numbers of the versions that a new machine finds, newest first, once each has restored. */
  const found = async (where) => {
    const reader = await storeUser(settings);
    const listed = await reader.on(where).list();
    for (const { snapshot_id, message } of listed)
      assert.deepEqual(await reader.read(where, snapshot_id), written[message]);
    return listed.map(({ message }) => Number(message));
  };
  const old = await storeUser();
  for (let count = 0; count < inFormat1; count++) await old.on(vault).backup({ ...request(10), format: 1 });
  if (encrypted) await machines[0].on(vault).migrate({ adopt: true });
  let before = await found(vault);

  for (const { action, machine, size, keep, crash } of steps) {
    const user = machines[machine];
    const listed = await user.on(vault).list();
    if (action === "repair" && vault.files.has(ROOT_FILE) && listed.length > 0 && vault.used < quota / 3) {
      await damage(vault, ROOT_FILE);
    }
    const actions = {
      backup: (where) => user.on(where).backup({ ...request(size), keep, wipeGuard: false }),
      prune: (where) => user.on(where).prune({ keep: keep ?? 2 }),
      remove: (where) => user.on(where).remove(listed[1]?.snapshot_id ?? "none"),
      repair: (where) => user.on(where).verify({ repair: true }),
      copy: (where) => copyLabel(user.repository(where), user.repository(spare), "default", false),
      migrate: (where) => user.on(where).migrate(),
    };
    const killed = crash && crashingAt(vault, ...crash);
    const error = await actions[action](killed?.vault ?? vault).then(
      () => undefined,
      (failure) => failure,
    );
    const excused = [
      ...(killed?.happened ? ["VAULT_UNAVAILABLE"] : []),
      ...(quota < 1e6 ? ["QuotaExceeded"] : []),
      // A copy refuses to drop what it cannot show to have come from the source.
      ...(action === "copy" ? ["CONFLICT"] : []),
    ];
    if (error && !excused.includes(error.code)) throw error;
    if (error && action === "repair") await actions.repair(vault);

    const after = await found(vault);
    if (action === "backup" && !error) assert.equal(after[0], written.length - 1, "the backup is not the newest");
    if (action === "copy" && !error) assert.equal((await found(spare))[0], after[0]);
    const limit = { backup: keep && Math.max(keep - 1, error ? 1 : 0), prune: keep ?? 2 }[action];
    const owed = before.slice(0, limit).filter((_, index) => action !== "remove" || index !== 1);
    const mayHaveLanded = action === "backup" && keep === 1 && after[0] === written.length - 1;
    if (!mayHaveLanded)
      assert.deepEqual(
        after.filter((number) => owed.includes(number)),
        owed,
        `${action} lost a snapshot`,
      );
    if (encrypted) assert.doesNotMatch(everythingIn(vault, user.home), /private\.md/);
    before = after;
  }

  // Whatever happened, there is a way on.
  await machines[0].on(vault).verify({ repair: true });
  await machines[0].on(vault).prune({ keep: 1 });
  await machines[1].on(vault).backup(request(10));
  assert.equal((await found(vault))[0], written.length - 1);
}

test("no life of a label loses a snapshot, leaks plain text or jams the vault", async (t) => {
  // The pauses between attempts are not waited for.
  t.mock.method(globalThis, "setTimeout", (work) => setImmediate(work));
  t.mock.method(globalThis, "clearTimeout", clearImmediate);
  await fc.assert(fc.asyncProperty(life, live), simulationRuns(12));
});
