// Other programs touch a folder vault too.
import assert from "node:assert/strict";
import { cpSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FolderVault } from "../../src/vault/folder.ts";
import { noise, temporaryFolder, warningCodes } from "../support/agent.js";
import { everythingIn, ROOT_FILE } from "../support/inspect.js";
import { MemoryVault, machine } from "../support/memory-vault.js";

const [VERIFY, REPAIR] = [{ action: "verify" }, { action: "verify", repair: true }];
const steady = noise(150_000);

async function started(documents = { steady }, more = {}) {
  const folder = temporaryFolder();
  const vault = new FolderVault(folder);
  await machine().backup(vault, documents, more);
  return { vault, folder, path: (name) => join(folder, name) };
}

for (const copy of [
  "cmem2.default.root (Zoë's conflicted copy 2026-03-03).json",
  "cmem2.default.root.sync-conflict-20260303-101500-ABCDEFG.json",
]) {
  test(`the root that lost a conflict is noticed, kept from collection and taken in: ${copy}`, async () => {
    const [{ vault, folder, path }, there] = [await started(), temporaryFolder()];
    cpSync(folder, there, { recursive: true });
    const theirs = { steady, theirs: noise(150_000, 2) };
    const { snapshot_id } = await machine().backup(new FolderVault(there), theirs);
    await machine().ok(new FolderVault(there), { action: "pin" });
    for (const ours of "12") await machine().backup(vault, { steady, ours });
    renameSync(join(there, ROOT_FILE), join(there, copy));
    cpSync(there, folder, { recursive: true });

    const later = await machine().ask(vault, { action: "backup", documents: { steady, ours: "3" } });
    assert.deepEqual(warningCodes(later), ["FOREIGN_PACKS"]);
    await machine().fails(vault, VERIFY, "INTEGRITY_FAILED", /1 snapshots are not in the root.*conflict/);
    await machine().fails(vault, { action: "purge", text: "theirs" }, "INTEGRITY_FAILED", /repair/);
    assert.equal((await machine().ok(vault, REPAIR)).snapshots, 5);
    assert.deepEqual(await machine().restore(vault), { steady, ours: "3" });
    assert.equal(await machine().ok(vault, { action: "prune", keep: 1 }), 3);
    assert.equal(Object.values(await machine().restore(vault, { snapshot_id })).includes(theirs.theirs), true);
    assert.ok(!readdirSync(folder).includes(copy));
    writeFileSync(path(copy), "{");
    await machine().fails(vault, REPAIR, "INTEGRITY_FAILED", /Move it out/);
  });
}

test("an older copy of the root hides nothing, and brings back nothing that was deleted", async () => {
  const { vault, path } = await started();
  const { snapshot_id } = await machine().backup(vault, { steady, leak: "x" });
  const old = (await vault.get(ROOT_FILE)).content;
  await machine().ok(vault, { action: "delete_snapshot", snapshot_id });
  writeFileSync(path(`${ROOT_FILE}.bak`), old);
  const answer = await machine().ask(vault, VERIFY);
  assert.deepEqual([answer.result.snapshots, warningCodes(answer)], [1, ["FOREIGN_PACKS"]]);
  assert.equal((await machine().ok(vault, REPAIR)).snapshots, 1);
  assert.deepEqual(warningCodes(await machine().ask(vault, VERIFY)), []);
});

test("a renamed root or pack is never absence, and a repair finds it", async () => {
  for (const [documents, which] of [
    [{ a: "small" }, /root/],
    [{ steady }, /-1-/],
  ]) {
    const { vault, folder, path } = await started(documents);
    const name = readdirSync(folder).find((one) => which.test(one));
    renameSync(path(name), path(name.replace(".json", " 2.json")));
    for (const request of [{ action: "restore" }, VERIFY]) await machine().fails(vault, request, "INTEGRITY_FAILED");
    assert.equal((await machine().ok(vault, REPAIR)).snapshots, 1);
    assert.deepEqual(await machine().restore(vault), documents);
  }
});

test("a renamed format 1 manifest is noticed", async () => {
  const { vault, folder, path } = await started({ a: "1" }, { format: 1 });
  const name = readdirSync(folder).find((one) => one.includes("manifest"));
  await machine().backup(vault, { a: "2" });
  renameSync(path(name), path(name.replace(".json", " (1).json")));
  await machine().fails(vault, VERIFY, "INTEGRITY_FAILED", /hides a snapshot/);
});

test("a root that was put back is noticed until it is dealt with, and a purge since then holds", async () => {
  const [vault, me, other] = [new MemoryVault(), machine(), machine()];
  await me.backup(vault, { a: "key: hunter2\n" });
  const { content } = vault.files.get(ROOT_FILE);
  await me.backup(vault, { a: "key: hunter2\nmore\n" });
  await vault.put(ROOT_FILE, content);
  await other.ok(vault, { action: "purge", text: "hunter2" });
  for (let run = 0; run < 2; run++) await me.fails(vault, VERIFY, "INTEGRITY_FAILED", /This machine saw/);
  assert.equal((await me.ok(vault, REPAIR)).snapshots, 2);
  assert.deepEqual(await me.restore(vault), { a: "key: [purged]\nmore\n" });
  assert.doesNotMatch(everythingIn(vault, me.home), /hunter2/);
});

test("a machine that never saw the later root is told of its packs", async () => {
  const { vault } = await started();
  const { content } = await vault.get(ROOT_FILE);
  await machine().backup(vault, { steady, more: noise(150_000, 2) });
  await vault.put(ROOT_FILE, content);
  assert.deepEqual(warningCodes(await machine().ask(vault, VERIFY)), ["FOREIGN_PACKS"]);
  assert.equal((await machine().ok(vault, REPAIR)).snapshots, 2);
});
