import assert from "node:assert/strict";
import { readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { temporaryFolder, warningCodes } from "../support/agent.js";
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
  const [aside] = readdirSync(join(fresh.home, "replaced"));
  assert.deepEqual(contentOf(join(fresh.home, "replaced", aside)), { "SOUL.md": "Be kind.\n" });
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
