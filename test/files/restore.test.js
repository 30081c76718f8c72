import assert from "node:assert/strict";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { replaceFiles } from "../../src/files/replace-files.ts";
import { temporaryFolder, warningCodes } from "../support/agent.js";
import { contentOf, folderOf, inBothFormats, memory } from "../support/folders.js";

inBothFormats("a file that differs is a conflict, unless overwrite is set", async (format) => {
  const { ok, fails, store } = memory({ format });
  const documents = { "differs.md": "stored", "new/file.md": "new", "same.md": "same" };
  const snapshot_id = await store(documents);
  const local = { "differs.md": "edited", "same.md": "same", "only-here.md": "mine" };
  const to = folderOf(local);
  const untouched = statSync(join(to, "same.md")).ino;

  const plan = { written: ["new/file.md"], unchanged: ["same.md"], conflicts: ["differs.md"], snapshot_id };
  assert.deepEqual(await ok("restore", { to, dry_run: true }), plan);
  await fails("restore", { to }, "CONFLICT", /"differs.md".*overwrite/);
  assert.deepEqual(readdirSync(to), Object.keys(local).sort());
  assert.deepEqual(contentOf(to), local);

  const done = await ok("restore", { to, overwrite: true });
  assert.deepEqual(done, { ...plan, written: ["differs.md", "new/file.md"], conflicts: [] });
  assert.deepEqual(contentOf(to), { ...local, ...documents });
  assert.equal(statSync(join(to, "same.md")).ino, untouched);
});

test("a replaced file keeps its mode, and a link stays a link", async () => {
  const { ok, store } = memory();
  await store({ "run.sh": "new", "link.md": "new", "dangling.md": "new", ".env": "" });
  const [to, elsewhere] = [folderOf({ "run.sh": "old" }), folderOf({ real: "old" })];
  chmodSync(join(to, "run.sh"), 0o750);
  symlinkSync(join(elsewhere, "real"), join(to, "link.md"));
  symlinkSync(join(elsewhere, "absent"), join(to, "dangling.md"));
  await ok("restore", { to, overwrite: true });
  assert.equal(statSync(join(to, "run.sh")).mode & 0o777, 0o750);
  assert.equal(statSync(join(to, ".env")).mode & 0o777, 0o600);
  assert.ok(["link.md", "dangling.md"].every((name) => lstatSync(join(to, name)).isSymbolicLink()));
  assert.deepEqual(contentOf(elsewhere), { real: "new", absent: "new" });
});

inBothFormats("names that escape are refused before anything is written", async (format) => {
  const { ok, fails, store } = memory({ format });
  const base = temporaryFolder();
  const to = join(base, "inner");
  for (const [names, cause] of [
    [["../up.md"], /escape/],
    [["b/../../up.md"], /escape/],
    [[join(base, "absolute.md")], /escape/],
    [["..\\up.md"], /escape/],
    [["C:\\up.md"], /escape/],
  ]) {
    await store(Object.fromEntries(["a.md", ...names].map((name) => [name, name])));
    await fails("restore", { to, overwrite: true }, "FILE_ERROR", cause);
    assert.deepEqual(readdirSync(base), []);
  }
  assert.deepEqual((await ok("restore", { to, names: ["a.md"] })).written, ["a.md"]);
});

test("what lies in the way is named, and costs no other file", async () => {
  const outside = folderOf({ "private.md": "private" });
  for (const [name, prepare, cause] of [
    ["z/new.md", (to) => symlinkSync(outside, join(to, "z")), /escape/],
    ["z.md", (to) => symlinkSync(join(outside, "private.md"), join(to, "z.md")), /out of COLONY_MEMORY_DIR/],
    ["z.md", (to) => symlinkSync(join(outside, "new.md"), join(to, "z.md")), /out of COLONY_MEMORY_DIR/],
    ["z.md", (to) => symlinkSync("z.md", join(to, "z.md")), /ELOOP/],
    ["z.md", (to) => mkdirSync(join(to, "z.md")), /is a folder/],
    ["z/new.md", (to) => folderOf({ z: "" }, to), /ENOTDIR/],
  ]) {
    const to = temporaryFolder();
    prepare(to);
    const { fails, store } = memory({ memoryDir: to });
    await store({ "a.md": "a", [name]: "z" });
    await fails("restore", { to, overwrite: true }, "FILE_ERROR", cause);
    assert.equal(contentOf(to)["a.md"], "a");
    assert.deepEqual(contentOf(outside), { "private.md": "private" });
  }
});

test("when one file cannot be written, none is replaced and nothing is left behind", () => {
  const to = folderOf({ "a.md": "old" });
  const files = ["a.md", "a.md/impossible"].map((name) => ({ path: join(to, name), bytes: Buffer.from("new") }));
  assert.throws(() => replaceFiles(files), /0 of 2 files were written/);
  assert.deepEqual(contentOf(to), { "a.md": "old" });
});

inBothFormats("names picks documents by name, folder or glob", async (format) => {
  const { ask, ok, fails, store } = memory({ format });
  await store({ "a.md": "", "[a].md": "", ".hidden.md": "", "notes/b.md": "", "notes/old/cafe\u0301.txt": "" });
  const picked = async (...names) => Object.keys(await ok("restore", { names })).join(" ");
  assert.equal(await picked("[a].md"), "[a].md");
  assert.equal(await picked("*.md"), ".hidden.md [a].md a.md");
  assert.equal(await picked("./notes/", "!**/*.txt"), "notes/b.md");
  assert.equal(await picked("**/caf\u00e9.txt"), "notes/old/cafe\u0301.txt");
  assert.equal(await picked("!notes", "!.*"), "[a].md a.md");
  assert.equal((await ask("restore", { names: ["a.md", "typo.md"] })).warnings[0].code, "NO_MATCH");
  await fails("restore", { names: ["typo.md"] }, "INVALID_ARGS", /matches no document/);
  await fails("restore", { overwrite: true }, "INVALID_ARGS", /only together with to/);
});

inBothFormats("max_bytes gives whole documents, and names the rest", async (format) => {
  const { ask, store } = memory({ format });
  await store({ "archive/old.md": "12345", "big.md": "x".repeat(50), "main.md": "记忆" });
  const { result, warnings } = await ask("restore", { max_bytes: 10 });
  assert.deepEqual(result, { "main.md": "记忆" });
  assert.equal(warnings[0].code, "TRUNCATED");
  assert.match(warnings[0].message, /"big.md", "archive\/old.md"/);
  assert.equal((await ask("restore", { max_bytes: 61 })).warnings, undefined);
});

inBothFormats("names that only some disks can hold come back where they can", async (format) => {
  const { ask, ok } = memory({ format });
  const files = { "a.md": "1", "A.md": "2", "caf\u00e9.md": "3", "cafe\u0301.md": "4" };
  assert.deepEqual(warningCodes(await ask("backup", { documents: files })), ["NAME_COLLISION"]);
  const [to, probe] = [temporaryFolder(), folderOf(files)];
  if (readdirSync(probe).length === 4) {
    await ok("restore", { to });
    assert.deepEqual(contentOf(to), files);
  } else {
    assert.match((await ask("restore", { to })).error.message, /incomplete/);
    assert.deepEqual(readdirSync(to).length, readdirSync(probe).length);
  }
});

test("a name that cannot be a file is named, and costs no other", async () => {
  const { ask, fails, store } = memory();
  for (const [bad, cause] of [
    ["folder/", /not a file name/],
    ["", /not a file name/],
    ["zero\0.md", /not a file name/],
    ["x".repeat(256), /too long/],
    ["notes", /"notes": its name collides with a folder/],
    ["notes//a.md", /collide in one file/],
  ]) {
    const to = temporaryFolder();
    await store({ "notes/a.md": "a", "z.md": "z" });
    await store({ [bad]: "bad" }, { merge: true });
    await fails("restore", { to, dry_run: true }, "FILE_ERROR", cause);
    assert.deepEqual(readdirSync(to), []);
    await fails("restore", { to }, "FILE_ERROR", cause);
    assert.deepEqual(Object.keys(contentOf(to)).sort(), ["notes/a.md", "z.md"]);
  }
  assert.deepEqual(warningCodes(await ask("backup", { documents: { "z.md/a": "" }, merge: true })), ["NAME_COLLISION"]);
});

test("overwrite names the files that the snapshot does not have, and deletes none", async () => {
  const { ask, store } = memory();
  await store({ "a.md": "a", "rules/good.md": "g" });
  const later = { "rules/bad-rule.md": "b", "other.md": "o", ".env": "" };
  const to = folderOf(later);
  const named = async (more) =>
    (await ask("restore", { to, overwrite: true, ...more })).warnings?.[0].message.match(/"[^"]+"/g);
  assert.deepEqual(await named(), ['"other.md"', '"rules/bad-rule.md"']);
  assert.deepEqual(await named({ names: ["rules"] }), ['"rules/bad-rule.md"']);
  assert.equal(await named({ names: ["a.md"] }), undefined);
  assert.deepEqual(contentOf(to), { ...later, "a.md": "a", "rules/good.md": "g" });
});

test("missing writes only what the folder lacks, from any snapshot", async () => {
  const { ok, fails, store } = memory();
  const snapshot_id = await store({ "edited.md": "old", "lost.md": "lost" });
  await store({ "edited.md": "new" });
  const to = folderOf({ "edited.md": "newer" });
  assert.deepEqual((await ok("restore", { to, missing: true, snapshot_id })).written, ["lost.md"]);
  assert.deepEqual(contentOf(to), { "edited.md": "newer", "lost.md": "lost" });
  await fails("restore", { to, missing: true, overwrite: true }, "INVALID_ARGS", /not both/);
  await fails("restore", { missing: true }, "INVALID_ARGS", /only together with to/);
});

inBothFormats(
  "overwrite puts back a mode or a link, and a restore without it says that they differ",
  async (format) => {
    const { ask, ok } = memory({ format });
    const source = folderOf({ "run.sh": "r", "AGENTS.md": "a", "plain.md": "p" });
    chmodSync(join(source, "run.sh"), 0o755);
    symlinkSync(join(source, "AGENTS.md"), join(source, "CLAUDE.md"));
    await ok("backup", { from: [source] });

    const to = folderOf({ "run.sh": "r", "AGENTS.md": "a", "CLAUDE.md": "a" });
    assert.match((await ask("restore", { to })).warnings[0].message, /"CLAUDE.md", "run.sh"/);
    rmSync(join(to, "plain.md"));
    symlinkSync("AGENTS.md", join(to, "plain.md"));
    assert.deepEqual((await ok("restore", { to, overwrite: true })).written.sort(), [
      "CLAUDE.md",
      "plain.md",
      "run.sh",
    ]);
    assert.deepEqual(
      [statSync(join(to, "run.sh")).mode & 0o777, readlinkSync(join(to, "CLAUDE.md"))],
      [0o755, "AGENTS.md"],
    );
    assert.deepEqual(contentOf(to), contentOf(source));

    const alone = temporaryFolder();
    await ok("restore", { to: alone, names: ["CLAUDE.md"] });
    assert.deepEqual(contentOf(alone), { "CLAUDE.md": "a" });
  },
);
