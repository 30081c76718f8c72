// A backup reads only the files whose stamps have moved, and must store what one that read them all would.
import assert from "node:assert/strict";
import { renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isTelling, SETTLE_MS, versionOf } from "../../src/files/fingerprint.ts";
import { contentOf, folderOf } from "../support/folders.js";
import { intercepted, machine } from "../support/memory-vault.js";
import { TaggingVault } from "../support/stores.js";

const settled = () => sleep(SETTLE_MS + 10);

/** By chance, a time may be as round as those of FAT. */
function rewrittenUntilTelling(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    while (!isTelling(versionOf(statSync(join(folder, name))))) writeFileSync(join(folder, name), text);
  }
  return settled();
}

/** `save` answers with the names that it read, once a new machine has restored the folder's content. */
async function saved(files) {
  const [vault, folder, steps] = [new TaggingVault(), folderOf(files), []];
  await rewrittenUntilTelling(folder, files);
  const me = machine({}, { progress: (step) => steps.push(step) });
  const backUp = (more) => me.ok(vault, { action: "backup", from: [folder], ...more });
  const save = async (more) => {
    await backUp(more);
    assert.deepEqual(await machine().restore(vault), contentOf(folder));
    return steps.splice(0).flatMap((step) => /^Reading (\S+)$/.exec(step)?.[1] ?? []);
  };
  await backUp({ exclude: ["!key.txt"] });
  steps.length = 0;
  return { vault, folder, backUp, save };
}

test("only what changed is read, and what is not text", async () => {
  const { folder, save } = await saved({ a: "1", "b/c": "2", mapped: "\0data" });
  writeFileSync(join(folder, "a"), "3");
  assert.deepEqual(await save(), ["a", "mapped"]);
});

test("an edit that keeps size and time is stored, and so is one within the same tick", async () => {
  const { folder, save } = await saved({ a: "0", b: "" });
  const path = join(folder, "a");
  for (let edit = 1; edit < 10; edit++) {
    writeFileSync(path, String(edit));
    utimesSync(path, 1000, 1000);
    if (edit % 3 === 0) await settled();
    assert.deepEqual(await save({ skip_unchanged: true }), ["a"]);
  }
});

test("folders that swap their names are stored, though no file's times move", async () => {
  const { folder, save } = await saved({ "one/a": "1", "two/a": "2" });
  for (const move of [
    ["one", "x"],
    ["two", "one"],
    ["x", "two"],
  ])
    renameSync(...move.map((name) => join(folder, name)));
  assert.deepEqual(await save(), ["one/a", "two/a"]);
});

test("a file that was read in another's place is not remembered as that one", async () => {
  const folder = folderOf({ "one/a": "1", "two/a": "2" });
  const swap = () => {
    const moves = Object.entries({ one: "x", two: "one", x: "two" });
    for (const move of moves) renameSync(...move.map((name) => join(folder, name)));
  };
  await rewrittenUntilTelling(folder, { "one/a": "1" });
  const [vault, request] = [new TaggingVault(), { action: "backup", from: [join(folder, "one")] }];
  const me = machine({}, { progress: (step) => step === "Reading a" && swap() });
  await me.ok(vault, request);
  swap();
  await machine({ home: me.home }).ok(vault, request);
  assert.deepEqual(await machine().restore(vault), { a: "1" });
});

test("a label that comes to be while the folder is read is merged into as it then is", async () => {
  const vault = new TaggingVault();
  let isRead = false;
  const me = machine({}, { progress: (step) => (isRead ||= step === "Storing the snapshot") });
  let rival;
  const slow = intercepted(vault, async (_, perform) => {
    if (isRead) rival ??= machine().backup(vault, { old: "kept" }, { format: 1 });
    await rival;
    return perform();
  });
  await me.ok(slow, { action: "backup", from: [folderOf({ new: "added" })], merge: true });
  assert.deepEqual(await machine().restore(vault), { new: "added", old: "kept" });
});

test("what another machine stored meanwhile does not stand in for a file", async () => {
  const { vault, save } = await saved({ a: "mine", b: "mine" });
  await machine().backup(vault, { a: "them", b: "mine" });
  assert.deepEqual(await save(), []);
});

test("nor does what this machine stored from elsewhere", async () => {
  const { backUp, save } = await saved({ a: "mine" });
  await backUp({ from: undefined, documents: { a: "else" } });
  assert.deepEqual(await save(), ["a"]);
});

test("a key that a pattern once brought back is left out without that pattern", async () => {
  const { backUp } = await saved({ a: "", "key.txt": "-----BEGIN PRIVATE KEY-----\n" });
  assert.deepEqual((await backUp()).changes.removed, ["key.txt"]);
});

test("the times of FAT and exFAT vouch for no file", () => {
  const stamps = [2000, 2010, 2010.25].map((ctimeMs) => versionOf({ size: 1, mtimeMs: 1, ctimeMs, ino: 1 }));
  assert.deepEqual(stamps.map(isTelling), [false, false, true]);
});
