import assert from "node:assert/strict";
import { test } from "node:test";
import { Keys } from "../../src/repository/keys.ts";
import { collect } from "../../src/repository/v2/garbage/collect.ts";
import { Session } from "../../src/repository/v2/session.ts";
import { noise, warningCodes } from "../support/agent.js";
import { damage, everythingIn, inflated, packNames, ROOT_FILE, rootIndex, sealed } from "../support/inspect.js";
import { crashingAt, intercepted, interrupted, logged, MemoryVault, machine, outage } from "../support/memory-vault.js";

// The numbers are those of the invariants in docs/format-2.md.

const large = (seed) => noise(200_000, seed);
const isRootWrite = ({ method, name }) => method === "put" && name === ROOT_FILE;

async function started(documents = { a: large(1) }, quota = undefined) {
  const vault = new MemoryVault(quota);
  const me = machine();
  return { vault, me, first: await me.backup(vault, documents) };
}

test("1: a pack for the next generation is not garbage", async () => {
  const { vault, me } = await started();
  // Between a rival's upload and its commit, we clean up.
  const cleanUp = async () => {
    const keys = await Keys.load({ trust: [], recipients: [] });
    await collect(new Session({ vault, keys, dataDir: me.home, cacheDir: me.home, progress() {} }, "default"));
  };
  await machine().backup(interrupted(vault, isRootWrite, cleanUp), { a: large(2) });
  assert.deepEqual(await machine().restore(vault), { a: large(2) });
});

test("1: the packs of a commit that timed out stay, since it may land late", async () => {
  const { vault, me } = await started();
  const late = [];
  const timingOut = intercepted(vault, (request, perform) => {
    if (isRootWrite(request)) late.push(perform);
    if (late.length > 0 && request.method !== "remove") throw outage();
    return perform();
  });
  await me.fails(timingOut, { action: "backup", documents: { a: large(2) } }, "VAULT_UNAVAILABLE", /not known whether/);
  assert.equal(await late[0](), true);
  assert.deepEqual(await machine().restore(vault), { a: large(2) });
});

test("1: packs of another epoch are reported and left", async () => {
  const { vault, me } = await started();
  const { vault: other } = await started({ a: large(2) });
  const [stray] = packNames(other);
  await vault.put(stray, other.files.get(stray).content);
  assert.deepEqual(warningCodes(await me.ask(vault, { action: "backup", documents: { a: large(1) } })), [
    "FOREIGN_PACKS",
  ]);
  await me.fails(vault, { action: "prune", keep: 1 }, "INTEGRITY_FAILED", /repair/);
  assert.ok(vault.files.has(stray));
  assert.equal((await me.ok(vault, { action: "verify", repair: true })).snapshots, 2);
});

test("a commit whose reply is lost is made once, even if others follow it", async () => {
  const { vault, me } = await started();
  const lossy = interrupted(vault, isRootWrite, async (perform) => {
    await perform();
    await machine().backup(vault, { a: "later" });
    throw outage();
  });
  const { snapshot_id } = await me.backup(lossy, { a: "mine" });
  const ids = await me.ids(vault);
  assert.deepEqual([ids.length, ids[1]], [3, snapshot_id]);
});

test("2: an emptied label keeps a root, and emptying needs no free byte", async () => {
  const { vault, me } = await started({ a: "" });
  const { snapshot_id } = await me.backup(vault, { a: large(1) }, { prune_keep: 1 });
  vault.quota = vault.used;
  await me.ok(vault, { action: "pin" });
  await me.ok(vault, { action: "delete_snapshot", snapshot_id });
  assert.deepEqual([...vault.files.keys()], [ROOT_FILE]);
  assert.equal(await me.ok(vault, { action: "latest" }), null);
  await me.fails(vault, { action: "restore" }, "SnapshotNotFound");
});

test("3: a reader that misses a pack reads the root again, and reports damage only if it is unchanged", async () => {
  const { vault, me } = await started();
  const [old] = packNames(vault);
  const racing = interrupted(
    vault,
    ({ name }) => name === old,
    async () => {
      await me.backup(vault, { a: large(2) });
      await me.ok(vault, { action: "prune", keep: 1 });
    },
  );
  assert.deepEqual(await machine().restore(racing), { a: large(2) });
  await vault.remove(packNames(vault)[0]);
  await machine().fails(vault, { action: "restore" }, "INTEGRITY_FAILED", /missing/);
});

test("4: a root that cannot be read is never overwritten, and a repair replaces only a damaged one", async () => {
  const { vault: start, me } = await started();
  const { content } = start.files.get(ROOT_FILE);
  const index = inflated(content).toString().replace('{"label"', '{"requires":["future"],"label"');
  for (const [root, code] of [
    [content.slice(0, 200), "INTEGRITY_FAILED"],
    [undefined, "INTEGRITY_FAILED"],
    [content.replace("colony-memory/2", "colony-memory/3"), "UNSUPPORTED_FORMAT"],
    [sealed(Buffer.from(index)), "UNSUPPORTED_FORMAT"],
  ]) {
    const store = start.clone();
    await (root ? store.put(ROOT_FILE, root) : store.remove(ROOT_FILE));
    const { vault, writes } = logged(store);
    const repair = code === "UNSUPPORTED_FORMAT" ? [{ action: "verify", repair: true }] : [];
    for (const request of [
      { action: "backup", documents: { a: "" } },
      { action: "prune" },
      { action: "latest" },
      ...repair,
    ]) {
      await me.fails(vault, request, code);
    }
    assert.deepEqual(writes(), []);
  }
});

test("members from a later version survive our writes", async () => {
  const { vault, me } = await started({ a: "1" });
  const text = inflated(vault.files.get(ROOT_FILE).content).toString();
  await vault.put(
    ROOT_FILE,
    sealed(Buffer.from(text.replace('{"label"', '{"later":1,"label"').replace('"meta":', '"tag":2,"meta":'))),
  );
  await me.backup(vault, { a: "2" });
  assert.equal(rootIndex(vault).later, 1);
  assert.match(everythingIn(vault), /"tag":2/);
});

test("6: no clock decides which is the newest", async (t) => {
  const { vault, me } = await started({ a: "" });
  t.mock.timers.enable({ apis: ["Date"] });
  for (const year of ["2099", "1999"]) {
    t.mock.timers.setTime(Date.parse(year));
    const [before] = await me.ids(vault);
    assert.ok((await me.backup(vault, { year }, { prune_keep: 1 })).snapshot_id > before);
    assert.deepEqual(await me.restore(vault), { year });
  }
});

for (const [where, position] of [
  ["first", 0],
  ["middle", 2],
  ["newest", 4],
]) {
  test(`7: deleting the ${where} snapshot erases what only it held, after a crash at any request too`, async () => {
    const start = new MemoryVault();
    const made = new Map();
    for (let round = 0; round < 5; round++) {
      const documents = {
        steady: large(0),
        churn: noise(50_000, round),
        ...(round === position && { "leak.md": "only-here" }),
      };
      made.set((await machine().backup(start, documents)).snapshot_id, documents);
    }
    const request = { action: "delete_snapshot", snapshot_id: [...made.keys()][position] };
    made.delete(request.snapshot_id);
    for (let step = 0, crashed = true; crashed; step++) {
      const [vault, me] = [start.clone(), machine()];
      await me.ids(vault);
      assert.match(everythingIn({ files: [] }, me.home), /only-here/);
      const crash = crashingAt(vault, step, step % 2 === 0);
      const { status } = await me.ask(crash.vault, request);
      crashed = crash.happened;
      if (status !== "ok") await me.ok(vault, request);
      assert.doesNotMatch(everythingIn(vault, me.home), /only-here|leak\.md/);
      for (const [snapshot_id, documents] of made)
        assert.deepEqual(await me.restore(vault, { snapshot_id }), documents);
    }
  });
}

test("7: prune erases what prune_keep left, and what a repair set aside", async () => {
  const { vault, me } = await started({ a: "only-here" });
  await damage(vault, ROOT_FILE, 0.02);
  await me.ok(vault, { action: "verify", repair: true });
  await me.backup(vault, { a: "2" }, { prune_keep: 1 });
  assert.match(everythingIn(vault), /only-here/);
  assert.equal(await me.ok(vault, { action: "prune" }), 0);
  assert.doesNotMatch(everythingIn(vault, me.home), /only-here/);
});

test("nothing is pruned for a snapshot that restores only from the cache", async () => {
  const { vault, me, first } = await started();
  await me.backup(vault, { a: large(2) });
  const newest = packNames(vault).at(-1);
  await damage(vault, newest);
  await me.fails(vault, { action: "prune", keep: 1 }, "INTEGRITY_FAILED", /Nothing was pruned/);
  await machine().restore(vault, { snapshot_id: first.snapshot_id });
  const documents = { a: large(2), b: "" };
  assert.deepEqual(warningCodes(await me.ask(vault, { action: "backup", documents, prune_keep: 1 })), [
    "DAMAGED_SNAPSHOT",
  ]);
  assert.deepEqual(await machine().restore(vault), documents);
});

test("8: a memory of 40% of the quota, with prune_keep 14, never jams", async () => {
  const vault = new MemoryVault(2_500_000);
  const me = machine();
  const files = Array.from({ length: 100 }, (_, index) => [`f${index}`, noise(10_000, index)]);
  for (let round = 0; round < 250; round++) {
    files[round % 100][1] = noise(10_000, `r${round}`);
    const answer = await me.ask(vault, { action: "backup", documents: Object.fromEntries(files), prune_keep: 14 });
    assert.deepEqual([answer.error, answer.warnings], [undefined, undefined], `round ${round}`);
  }
  assert.equal((await me.ids(vault)).length, 14);
  assert.deepEqual(await machine().restore(vault), Object.fromEntries(files));
});

test("8: a vault that filled without pruning can still be pruned", async () => {
  const vault = new MemoryVault(2_500_000);
  const me = machine();
  const request = (round) => ({ action: "backup", documents: { steady: noise(950_000), churn: noise(50_000, round) } });
  let round = 0;
  while ((await me.ask(vault, request(round))).status === "ok") round++;
  await me.fails(vault, request(round), "QuotaExceeded", /prune/);
  assert.equal((await me.ids(vault)).length, round);
  await me.ok(vault, { ...request(round), prune_keep: 2 });
  await me.ok(vault, { action: "prune", keep: 1 });
  assert.ok(vault.used < 1_100_000);
});

test("8: a small vault is compacted in place, and a memory over 45% of the quota warns", async () => {
  const { vault, me } = await started({ a: "" }, 40_000);
  for (let round = 0; round < 30; round++) await me.backup(vault, { a: noise(3000, round) }, { prune_keep: 3 });
  const answer = await machine().ask(new MemoryVault(400_000), { action: "backup", documents: { a: large(1) } });
  assert.deepEqual(warningCodes(answer), ["VAULT_NEARLY_FULL"]);
});

test("8: a wipe, and the pin that it leaves, do not jam a large memory that goes on growing", async () => {
  const vault = new MemoryVault(2_500_000);
  const me = machine();
  const files = Array.from({ length: 90 }, (_, index) => [`f${index}`, noise(10_000, index)]);
  await me.backup(vault, Object.fromEntries(files));
  await me.backup(vault, { stub: "" });
  for (let round = 0; round < 200; round++) {
    files[round % 100] = [`f${round % 100}`, noise(10_000, `r${round}`)];
    await me.backup(vault, Object.fromEntries(files), { prune_keep: 14 });
  }
  assert.equal((await me.ids(vault)).length, 14);
});

test("8: nor does one of 4.1 MB in 10 MB, of which 100 KB are replaced each time", async () => {
  const vault = new MemoryVault(10_000_000);
  const me = machine();
  const files = Array.from({ length: 41 }, (_, index) => [`f${index}`, noise(100_000, index)]);
  for (let round = 0; round < 22; round++) {
    files[(round * 7) % 41][1] = noise(100_000, `r${round}`);
    await me.backup(vault, Object.fromEntries(files), { prune_keep: 14 });
  }
  assert.equal((await me.ids(vault)).length, 14);
});

test("8: a memory too large for its prune_keep is told the one that gets through", async () => {
  const [vault, me] = [new MemoryVault(2_500_000), machine()];
  const files = Array.from({ length: 44 }, (_, index) => [`f${index}`, noise(25_000, index)]);
  const backup = (prune_keep) => me.ask(vault, { action: "backup", documents: Object.fromEntries(files), prune_keep });
  let error;
  for (let round = 0; round < 40 && !error; round++) {
    files[round][1] = noise(25_000, `r${round}`);
    ({ error } = await backup(14));
  }
  const keep = Number(/pass prune_keep (\d+) or less/.exec(error.message)[1]);
  assert.equal((await backup(keep + 1)).error.code, "QuotaExceeded");
  assert.equal((await backup(keep)).status, "ok");
  assert.equal((await me.ids(vault)).length, keep);
});

test("8: where other files have taken the space that pruning needs, the error says that pruning is no use", async () => {
  const { vault, me } = await started({ steady: large(0), churn: "" });
  const request = (round) => ({ action: "backup", documents: { steady: large(0), churn: noise(20_000, round) } });
  for (const round of [1, 2]) await me.ok(vault, request(round));
  vault.quota = vault.used + 1000;
  await me.fails(vault, request(3), "QuotaExceeded", /no prune would free.*copy --to-vault/);
  assert.equal((await me.ids(vault)).length, 3);
});

test("7: the purge of a text that its record gives away says so", async () => {
  const { vault, me } = await started({ a: "pin 4711, token sk-0123456789abcdef" });
  const warned = async (text) => warningCodes(await me.ask(vault, { action: "purge", text }));
  assert.deepEqual([await warned("sk-0123456789abcdef"), await warned("4711")], [[], ["PURGE_GUESSABLE"]]);
});
