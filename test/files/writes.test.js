import assert from "node:assert/strict";
import fs, { existsSync, readdirSync, readlinkSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { applyWrites } from "../../src/files/apply-writes.ts";
import { planWrites } from "../../src/files/plan-writes.ts";
import { writesOf } from "../../src/files/writes.ts";
import { Text } from "../../src/text/text.ts";
import { temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";

const namesOf = (entries) => entries.map(({ name }) => name);

test("a file is replaced or deleted only while it is as it was read", async () => {
  const folder = folderOf({ "a.md": "1", "edited.md": "2", "old/gone.md": "1", "kept.md": "2", "taken.md": "2" });
  const plan = planWrites(folder, [
    { name: "a.md", bytes: new Text("new"), was: new Text("1") },
    { name: "edited.md", bytes: new Text("new"), was: new Text("1") },
    { name: "old/gone.md", bytes: null, was: new Text("1") },
    { name: "kept.md", bytes: null, was: new Text("1") },
    { name: "taken.md", bytes: new Text("new"), was: null },
    { name: "deleted.md", bytes: new Text("new"), was: new Text("1") },
  ]);
  assert.deepEqual(plan.conflicts, ["edited.md", "kept.md", "taken.md", "deleted.md"]);
  assert.equal(contentOf(folder)["a.md"], "1");
  assert.deepEqual(await applyWrites(plan), { written: ["a.md"], deleted: ["old/gone.md"], refused: [] });
  assert.deepEqual(contentOf(folder), { "a.md": "new", "edited.md": "2", "kept.md": "2", "taken.md": "2" });
  assert.equal(existsSync(join(folder, "old")), false);
});

test("what is written between the plan and the rename stays", async () => {
  const folder = folderOf({ "a.md": "1", "b.md": "1", "d.md": "1" });
  utimesSync(join(folder, "a.md"), 1000, 1000);
  const writes = Object.entries({ "a.md": "new", "b.md": null, "c.md": "new", "d.md": "new" });
  const plan = planWrites(
    folder,
    writes.map(([name, document]) => ({ name, bytes: document === null ? null : new Text(document) })),
    { overwrite: true },
  );
  const around = (name, write) => {
    if (name !== "d.md") writeFileSync(join(folder, name), "2");
    if (name === "a.md") utimesSync(join(folder, name), 1000, 1000);
    write();
  };
  const { written, refused } = await applyWrites(plan, { around });
  assert.deepEqual([written, namesOf(refused)], [["d.md"], ["a.md", "c.md", "b.md"]]);
  assert.deepEqual(contentOf(folder), { "a.md": "2", "b.md": "2", "c.md": "2", "d.md": "new" });
});

test("nothing is written or deleted outside the folder, or through a link", async () => {
  const base = folderOf({ "outside/private.md": "p", "folder/real/a.md": "a" });
  const folder = join(base, "folder");
  for (const [name, target] of Object.entries({
    door: "../outside",
    "file.md": "../outside/private.md",
    inner: "real",
  })) {
    symlinkSync(target, join(folder, name));
  }
  const names = ["../outside/private.md", "door/private.md", "door/new.md", "file.md", "inner/a.md"];
  const { refused } = await applyWrites(
    planWrites(
      folder,
      names.map((name) => ({ name, bytes: new Text("x") })),
      { overwrite: true },
    ),
  );
  assert.deepEqual(namesOf(refused), names);
  await applyWrites(
    planWrites(
      folder,
      names.map((name) => ({ name, bytes: null })),
      { overwrite: true },
    ),
  );
  assert.deepEqual(
    [contentOf(join(base, "outside")), contentOf(join(folder, "real"))],
    [{ "private.md": "p" }, { "a.md": "a" }],
  );
});

test("a stored link that would lead out, loop or hold something else becomes its copy", async () => {
  const base = folderOf({ "private.md": "copy", "folder/other.md": "other" });
  const folder = join(base, "folder");
  symlinkSync("..", join(folder, "door"));
  const targets = [
    "../private.md",
    join(base, "private.md"),
    "door/private.md",
    "self/../private.md",
    "../folder/real.md",
    "absent.md",
    "other.md",
    "7",
    "9",
    "8",
    "",
  ];
  const documents = new Map([
    ["real.md", "copy"],
    ["good.md", "copy"],
    ...targets.map((_, index) => [`${index}`, "copy"]),
  ]);
  const links = { ...targets, "good.md": "./real.md", self: ".", up: "..", root: "/", via: "self/.." };
  const attributes = new Map(Object.entries(links).map(([name, link]) => [name, { link }]));
  const { refused } = await applyWrites(planWrites(folder, writesOf({ documents, attributes })));
  assert.deepEqual(namesOf(refused), ["up", "root", "via"]);
  const made = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
  assert.deepEqual(
    namesOf(made).map((name) => `${name} ${readlinkSync(join(folder, name))}`),
    ["door ..", "good.md ./real.md", "self ."],
  );
  for (const index of targets.keys()) assert.equal(statSync(join(folder, `${index}`)).size, 4);
});

test("many files are written as a few are", async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`${index % 7}/${index}.md`, `${index}`]));
  const folder = join(temporaryFolder(), "new");
  await applyWrites(planWrites(folder, writesOf({ documents: new Map(Object.entries(files)) })));
  assert.deepEqual(contentOf(folder), files);
});

test("a disk that fills changes no file, and keeps nothing staged", async (t) => {
  const folder = folderOf({ "a.md": "old" });
  const plan = planWrites(
    folder,
    ["a.md", "b.md"].map((name) => ({ name, bytes: new Text("new") })),
    { overwrite: true },
  );
  const full = () => {
    throw Object.assign(new Error("full"), { code: "ENOSPC" });
  };
  t.mock.method(fs, "writeFileSync").mock.mockImplementationOnce(full, 1);
  syncBuiltinESMExports();
  await assert.rejects(applyWrites(plan), /b.md" \(ENOSPC\).*No file was changed/);
  assert.deepEqual(contentOf(folder), { "a.md": "old" });
});
