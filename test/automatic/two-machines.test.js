import assert from "node:assert/strict";
import { readdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { LastSeen } from "../../src/automatic/last-seen.ts";
import { ROOT, temporaryFolder, warningCodes } from "../support/agent.js";
import { contentOf, folderOf, inBothFormats } from "../support/folders.js";
import { MemoryVault, machine, run } from "../support/memory-vault.js";

/** A machine whose hooks use this vault. */
function hooked(vault, settings = {}) {
  const { home } = machine();
  const folder = join(temporaryFolder(), "memory");
  const ask = (name, args = {}) => run(name, args, { vault: "local", home, memoryDir: folder, ...settings }, { vault });
  const turn = (files = {}) => folderOf(files, folder) && ask("auto_backup");
  const history = async () => (await ask("list_snapshots")).result;
  const holding = async (name) => {
    const { snapshot_id } = (await history()).find(({ doc_names }) => doc_names.includes(name));
    return (await ask("restore", { snapshot_id })).result;
  };
  return { home, folder, ask, turn, history, holding };
}

inBothFormats("a turn says that it writes over another machine's snapshot, and never prunes that", async (format) => {
  const vault = new MemoryVault();
  const [laptop, server] = ["laptop", "server"].map((name) =>
    hooked(vault, { machine: name, format, autoPruneKeep: "2" }),
  );
  const theirs = { "MEMORY.md": "laptop\n", "laptop.md": "only here\n" };
  assert.deepEqual(warningCodes(await laptop.turn(theirs)), []);
  const { warnings } = await server.turn({ "MEMORY.md": "server\n" });
  assert.deepEqual(warningCodes({ warnings }), ["UNSEEN_SNAPSHOT"]);
  assert.match(warnings[0].message, /"MEMORY.md", "laptop.md"/);
  for (let count = 0; count < 4; count++)
    assert.deepEqual(warningCodes(await server.turn({ "MEMORY.md": `${count}` })), []);
  assert.deepEqual(await server.holding("laptop.md"), theirs);
  assert.equal((await server.history()).length, 3);
});

test("machines that take turns keep one pin each", async () => {
  for (const [names, textOf] of [
    [["laptop", "server"], (round) => `${round}\n`],
    [["same", "same"], (round) => "line\n".repeat(round + 1)],
  ]) {
    const vault = new MemoryVault();
    const machines = names.map((name) => hooked(vault, { machine: name, autoPruneKeep: "1" }));
    for (let round = 0; round < 4; round++) {
      for (const [index, { turn }] of machines.entries()) await turn({ [`${index}.md`]: textOf(round) });
    }
    assert.equal((await machines[0].history()).filter(({ pinned }) => pinned).length, 2);
    for (const name of ["0.md", "1.md"]) assert.deepEqual(await machines[0].holding(name), { [name]: textOf(3) });
  }
});

test("the only copy of a writer that pins nothing stays too", async () => {
  const vault = new MemoryVault();
  const ours = hooked(vault, { autoPruneKeep: "1" });
  await ours.turn({ "a.md": "1" });
  for (const name of ["b", "c"]) await machine({ machine: name }).backup(vault, { [`${name}.md`]: name });
  for (const text of ["2", "3"]) await ours.turn({ "a.md": text });
  assert.deepEqual(
    (await ours.history()).flatMap(({ doc_names }) => doc_names),
    ["a.md", "c.md", "b.md"],
  );
});

test("what a folder has restored, backed up by hand or outgrown is not unseen", async () => {
  const vault = new MemoryVault();
  await hooked(vault).turn({ "a.md": "first\n" });
  const { ask, turn, folder, history } = hooked(vault);
  await ask("restore", { to: folder });
  assert.deepEqual(warningCodes(await turn({ "a.md": "second\n" })), []);
  await ask("backup", { from: [folderOf({ "a.md": "third\n" }, folder)] });
  assert.deepEqual(warningCodes(await turn({ "a.md": "fourth\n" })), []);
  assert.deepEqual(warningCodes(await hooked(vault).turn({ "a.md": "new\nfourth\nmore\n" })), []);
  assert.ok((await history()).every(({ pinned }) => !pinned));
});

test("a new machine's templates give way to the memory, and never replace it", async () => {
  const vault = new MemoryVault();
  const memory = { "raw_memories.md": "Years of it.\n", "USER.md": "Ana\n" };
  await hooked(vault).turn(memory);
  const fresh = hooked(vault);
  const reply = await fresh.turn({ "raw_memories.md": "# Raw Memories\n\nNo raw memories yet.\n", "USER.md": "" });
  assert.deepEqual([reply.result, warningCodes(reply)], [null, ["NOTHING_TO_BACK_UP"]]);
  assert.equal((await fresh.ask("auto_restore")).result.outcome, "restored");
  assert.deepEqual(contentOf(fresh.folder), memory);
});

test("a new workspace of an unknown release gives way too, and is kept aside", async () => {
  const vault = new MemoryVault();
  const seeds = { "BOOTSTRAP.md": "Say hello.\n", "SOUL.md": "Be kind.\n" };
  const first = hooked(vault);
  await first.turn(seeds);
  folderOf({ "SOUL.md": "Edited, and not yet saved.\n" }, first.folder);
  assert.equal((await first.ask("auto_restore")).result.outcome, "folder has memory");
  await first.turn({ "SOUL.md": "Mine.\n", "MEMORY.md": "Years of it.\n" });

  const fresh = hooked(vault);
  assert.equal((await fresh.turn(seeds)).result, null);
  assert.deepEqual(warningCodes(await fresh.ask("auto_restore")), ["CONFLICT"]);
  assert.deepEqual(contentOf(fresh.folder), contentOf(first.folder));
  const [aside] = readdirSync(join(fresh.home, "replaced/default"));
  assert.deepEqual(contentOf(join(fresh.home, "replaced/default", aside)), { "SOUL.md": "Be kind.\n" });
});

test("a large stray file is named, and does not stop the backup of the notes", async () => {
  const { turn, folder } = hooked(new MemoryVault());
  truncateSync(join(folderOf({ "film.mp4": "" }, folder), "film.mp4"), 50 * 1024 * 1024);
  const { result } = await turn({ "a.md": "a", "run.sh": "r" });
  assert.deepEqual([result.doc_names, result.skipped], [["a.md", "run.sh"], [{ name: "film.mp4", reason: "no room" }]]);
});

test("a source's folder goes by its label and its layout", async () => {
  const dir = folderOf({ "memories/MEMORY.md": "m", "config.yaml": "key: 1", "sessions/1.json": "{}" });
  const sources = [{ label: "hermes", runtime: "hermes", dir }];
  const { ask } = hooked(new MemoryVault(), { sources, memoryDir: undefined });
  const { label, doc_names } = (await ask("backup", { from: [dir] })).result;
  assert.deepEqual([label, doc_names], ["hermes", ["memories/MEMORY.md"]]);
  assert.match((await ask("backup", { from: [folderOf({ "a.md": "a" })] })).error.message, /Give a label/);
  await ask("backup", { documents: { "config.yaml": "planted" }, merge: true });
  assert.deepEqual(warningCodes(await ask("restore", { to: dir, overwrite: true })), ["SKIPPED_FILE"]);
  assert.equal(contentOf(dir)["config.yaml"], "key: 1");
});

test("the note of what was seen is read as first written, and its loss costs only a pin", async () => {
  const vault = new MemoryVault();
  const { turn, home } = hooked(vault);
  await turn({ "a.md": "1" });
  const note = join(home, "seen", ...readdirSync(join(home, "seen")));
  const { snapshot_id } = await machine().backup(vault, { "a.md": "2" });
  writeFileSync(note, `{"snapshot_id":"${snapshot_id}","pins":[]}`);
  assert.deepEqual(warningCodes(await turn({ "a.md": "3" })), []);
  writeFileSync(note, "");
  assert.deepEqual(warningCodes(await turn({ "a.md": "4" })), ["UNSEEN_SNAPSHOT"]);
});

test("a folder with only a hidden settings file is still new", async () => {
  const vault = new MemoryVault();
  await hooked(vault).turn({ "a.md": "a" });
  const outcome = async (files) => {
    const { ask, folder } = hooked(vault);
    folderOf(files, folder);
    return (await ask("auto_restore")).result.outcome;
  };
  assert.equal(await outcome({ ".gitignore": "*.log" }), "restored");
  assert.equal(await outcome({ "memory.jsonl": "{}" }), "folder has memory");
});

test("the frozen note of what was seen is found and read", () => {
  const place = { vault: { id: "frozen" }, dataDir: join(ROOT, "fixtures/last-seen-1") };
  assert.deepEqual(new LastSeen(place, "default", "/frozen/memory").read(), {
    snapshotId: "20260105T100000000000Z-0a1b2c",
    pins: ["20260104T100000000000Z-3d4e5f"],
  });
});

test("what a folder has synced with is not unseen, unless the sync left a part in the vault", async () => {
  for (const [exclude, expected] of [
    [[], []],
    [["b.md"], ["UNSEEN_SNAPSHOT"]],
  ]) {
    const vault = new MemoryVault();
    await hooked(vault).turn({ "a.md": "first\n", "b.md": "theirs\n" });
    const { ask, turn } = hooked(vault);
    assert.equal((await ask("sync", { exclude })).status, "ok");
    assert.deepEqual(warningCodes(await turn({ "a.md": "second\n" })), expected);
  }
});

test("a machine whose memory is wiped keeps its pin from before the wipe", async () => {
  const vault = new MemoryVault();
  const [laptop, server] = ["laptop", "server"].map((name) => hooked(vault, { machine: name, autoPruneKeep: "1" }));
  await laptop.turn({ "laptop.md": "Years of it.\n".repeat(200), "a.md": "1" });
  await server.turn({ "server.md": "1" });
  rmSync(join(laptop.folder, "laptop.md"));
  await laptop.turn();
  for (const text of ["2", "3"]) await server.turn({ "server.md": text });
  assert.equal((await server.holding("laptop.md"))["laptop.md"].length, 2600);
});

test("a purge reaches the files that auto-restore kept aside, and a killed backup's copy of a database", async () => {
  const vault = new MemoryVault();
  await hooked(vault).turn({ "SOUL.md": "Mine.\n", "USER.md": "Ana\n", "MEMORY.md": "Years of it.\n" });
  const { ask, folder, home } = hooked(vault);
  const wide = (text) => Buffer.from(text, "utf16le").toString();
  folderOf({ "BOOTSTRAP.md": "Hello.\n", "SOUL.md": wide("Key: hunter2."), "USER.md": "Private." }, folder);
  await ask("auto_restore");
  folderOf({ "cache/.0-gone-0.colony-memory-tmp": "hunter2", "replaced/other/1/USER.md": "Another label's." }, home);
  const kept = () => Object.values(contentOf(join(home, "replaced")));
  await ask("purge", { text: "hunter2", dry_run: true });
  assert.deepEqual(kept().sort(), ["Another label's.", wide("Key: hunter2."), "Private."]);
  await ask("purge", { text: "hunter2" });
  await ask("purge", { names: ["USER.md"] });
  assert.deepEqual(kept().sort(), ["Another label's.", wide("Key: [purged].")]);
  assert.ok(!Object.values(contentOf(home)).join().includes("hunter2"));
});

test("a purge names the files that it cannot look into, and a backup those that bring the text back", async () => {
  const vault = new MemoryVault();
  const { ask, turn } = hooked(vault);
  await turn({ "a.md": "Key: hunter2\n", "b.md": "b", "log.jsonl.gz": gzipSync("hunter2") });
  const purge = await ask("purge", { text: "hunter2" });
  assert.deepEqual(warningCodes(purge), ["PURGE_GUESSABLE", "NOT_ERASED"]);
  assert.match(purge.warnings[1].message, /compressed files: "log.jsonl.gz"\./);
  const again = await turn({ "b.md": "edited" });
  assert.deepEqual(warningCodes(again), ["NOT_ERASED"]);
  assert.match(again.warnings[0].message, /erased, in "a.md"\./);
  assert.deepEqual(warningCodes(await turn({ "a.md": "Key: revoked\n" })), []);
});
