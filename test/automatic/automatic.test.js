import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { noise, temporaryFolder, warningCodes } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { intercepted, logged, MemoryVault, machine, outage, run } from "../support/memory-vault.js";

function hooked(settings = {}, vault = new MemoryVault()) {
  const user = machine();
  const folder = join(temporaryFolder(), "memories");
  const options = { vault: "local", home: user.home, memoryDir: folder, ...settings };
  const turn = (files = {}, through = vault) => {
    folderOf(files, folder);
    return run("auto_backup", {}, options, { vault: through });
  };
  const start = (through = vault, more = {}) => run("auto_restore", {}, { ...options, ...more }, { vault: through });
  return { user, vault, folder, turn, start };
}

const down = (vault) => intercepted(vault, () => Promise.reject(outage()));

test("a turn stores every file type unless told, and an idle turn writes nothing", async () => {
  const { turn, vault } = hooked();
  assert.equal((await turn()).result, null);
  const files = { "MEMORY.md": "a", "MEMORY.md.lock": "", "MEMORY.bak.1.md": "old", "tool.py": "pass" };
  const { doc_names, excluded } = (await turn(files)).result;
  assert.deepEqual(
    [doc_names, excluded],
    [
      ["MEMORY.md", "tool.py"],
      ["MEMORY.bak.1.md", "MEMORY.md.lock"],
    ],
  );
  const spy = logged(vault);
  assert.equal((await turn({}, spy.vault)).result.unchanged, true);
  assert.deepEqual(spy.writes(), []);
  assert.deepEqual((await hooked({ autoExtensions: "*" }).turn(files)).result.doc_names, ["MEMORY.md", "tool.py"]);
  assert.deepEqual((await hooked({ autoExtensions: ".py, txt" }).turn(files)).result.doc_names, ["tool.py"]);
});

test("format 2 keeps all unless told, and format 1 keeps 14", async () => {
  for (const [settings, oldFormat, kept] of [
    [{}, false, 17],
    [{ autoPruneKeep: "3" }, false, 3],
    [{ autoPruneKeep: "many" }, false, 17],
    [{}, true, 14],
  ]) {
    const { turn, user, vault } = hooked(settings);
    await user.backup(vault, { "a.md": "start" }, { format: oldFormat ? 1 : 2 });
    for (let count = 0; count < 16; count++) await turn({ "a.md": `${count}` });
    assert.equal((await user.ids(vault)).length, kept);
  }
});

test("a restore fills only a folder with nothing to back up", async () => {
  const { start, user, vault, folder } = hooked();
  assert.equal((await start()).result.outcome, "no snapshot");
  await user.backup(vault, { "MEMORY.md": "stored", "USER.md": "too" });
  folderOf({ "MEMORY.md.lock": "" }, folder);
  assert.deepEqual((await start()).result.written, ["MEMORY.md", "USER.md"]);
  rmSync(join(folder, "USER.md"));
  assert.equal((await start(down(vault))).result.outcome, "folder has memory");
  assert.equal(existsSync(join(folder, "USER.md")), false);
});

test("after a failed restore nothing is backed up until one succeeds", async () => {
  for (const fail of [
    ({ start, vault }) => start(down(vault)),
    ({ start, vault }) => start(vault, { secretFile: "/absent" }),
  ]) {
    const agent = hooked();
    const { start, turn, user, vault, folder } = agent;
    await user.backup(vault, { "MEMORY.md": "years of memory" });
    assert.equal((await fail(agent)).status, "error");
    assert.equal((await turn({ "MEMORY.md": "blank", "NEW.md": "new" })).error.code, "CONFLICT");
    assert.match((await start()).error.message, /differ from the snapshot.*To go on from the folder as it is, delete/);
    assert.equal((await turn()).error.code, "CONFLICT");
    assert.deepEqual(await user.restore(vault), { "MEMORY.md": "years of memory" });
    rmSync(join(folder, "MEMORY.md"));
    assert.equal((await start()).result.outcome, "restored");
    await turn();
    assert.deepEqual(await user.restore(vault), contentOf(folder));
  }
});

for (const [share, change, turns] of [
  [0.02, 12_000, 110],
  [0.2, 5000, 75],
  [0.4, 3000, 40],
]) {
  test(`a memory of ${share * 100}% of the vault is thinned in time, and old days stay`, async (t) => {
    const quota = 1_000_000;
    const { turn, user, vault } = hooked({}, new MemoryVault(quota));
    t.mock.timers.enable({ apis: ["Date"], now: Date.UTC(2026, 0, 1) });
    let thinned = 0;
    for (let count = 0; count < turns; count++) {
      t.mock.timers.tick(6 * 3600 * 1000);
      const reply = await turn({ "MEMORY.md": noise(quota * share), "today.md": noise(change, count) });
      assert.equal(reply.status, "ok", `turn ${count}: ${reply.error?.message}`);
      assert.ok(!warningCodes(reply).includes("PRUNE_INCOMPLETE"), `turn ${count}`);
      if (warningCodes(reply).includes("HISTORY_THINNED")) thinned++;
      if (count === 15) assert.equal(thinned, 0);
    }
    assert.ok(thinned > 0 && thinned < turns / 5, `thinned ${thinned} times`);
    const times = (await user.ok(vault, { action: "list_snapshots" })).map(({ created_at }) => Date.parse(created_at));
    assert.ok(times.length >= 14);
    assert.ok(times[0] - times.at(-1) > (turns / 2) * 6 * 3600 * 1000);
    await user.ok(vault, { action: "verify" });
  });
}

test("thinning spares the wipe guard's pin", async () => {
  const { turn, user, vault } = hooked({}, new MemoryVault(1_000_000));
  const { snapshot_id } = (await turn({ "MEMORY.md": noise(50_000) })).result;
  assert.deepEqual(warningCodes(await turn({ "MEMORY.md": "" })), ["SHRINK"]);
  for (let count = 0; count < 75; count++) await turn({ "today.md": noise(12_000, count) });
  const ids = await user.ids(vault);
  assert.ok(ids.length < 75, `${ids.length} snapshots`);
  assert.ok(ids.includes(snapshot_id));
});

test("a vault that is too full to thin still takes the newest memory", async () => {
  const { turn, user, vault } = hooked({}, new MemoryVault(1_000_000));
  const codes = [];
  for (let count = 0; count < 80; count++) {
    const files = { "MEMORY.md": noise(400_000), "today.md": noise(12_000, count) };
    codes.push(...warningCodes(await turn(files)));
    assert.equal((await user.restore(vault))["today.md"], files["today.md"]);
  }
  assert.ok(codes.includes("HISTORY_THINNED"));
});

test("history is not given up for a memory that cannot fit", async () => {
  const { turn, user, vault } = hooked({}, new MemoryVault(1_000_000));
  for (let count = 0; count < 20; count++) await turn({ "a.md": `${count}` });
  assert.equal((await turn({ "dump.json": noise(2_000_000) })).error.code, "QuotaExceeded");
  assert.equal((await user.ids(vault)).length, 20);
});

test("a turn warns when it drops a file that an earlier backup took", async () => {
  const { turn, user, vault } = hooked({ autoExtensions: ".md" });
  const files = { "MEMORY.md": "a", "log.jsonl": "{}" };
  await user.backup(vault, files);
  assert.deepEqual(warningCodes(await turn(files)), ["SKIPPED_FILE"]);
});

test("a vault that is not mounted, or has lost its root, is not taken for an empty one", async () => {
  const unmounted = hooked({ vault: join(temporaryFolder(), "disk/vault") });
  assert.equal((await unmounted.start()).error.code, "VAULT_UNAVAILABLE");
  const lost = hooked();
  await lost.user.backup(lost.vault, { "MEMORY.md": "a" });
  lost.vault.files.clear();
  assert.equal((await lost.start()).error.code, "SnapshotNotFound");
  for (const { turn } of [unmounted, lost]) assert.equal((await turn({ "MEMORY.md": "stub" })).error.code, "CONFLICT");
});
