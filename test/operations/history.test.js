import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { applyPatch } from "diff";
import fc from "fast-check";
import { parseTime } from "../../src/operations/point-in-time.ts";
import { countChangedLines, patchOf } from "../../src/text/patch.ts";
import { contentOf, folderOf, inBothFormats, memory } from "../support/folders.js";

inBothFormats("merge, expect_latest, skip_unchanged and dry_run", async (format) => {
  const { ok, fails, store } = memory({ format });
  const first = await store({ a: "1", b: "2" }, { expect_latest: null, message: "first" });
  await fails("backup", { documents: { a: "" }, expect_latest: null }, "CONFLICT", new RegExp(first));
  await fails("backup", { documents: { a: null } }, "INVALID_ARGS", /merge/);
  const edit = { documents: { a: null, c: "3" }, merge: true, expect_latest: first };
  const planned = await ok("backup", { ...edit, dry_run: true });
  assert.deepEqual(planned.changes, { added: ["c"], modified: [], removed: ["a"] });
  const second = await ok("backup", edit);
  await fails("backup", edit, "CONFLICT", /expect_latest/);
  assert.deepEqual(await ok("restore"), { b: "2", c: "3" });
  assert.equal(await store({ b: "2", c: "3" }, { skip_unchanged: true }), second.snapshot_id);
  assert.notEqual(await store({ b: "2", c: "3" }), second.snapshot_id);
  assert.deepEqual(
    (await ok("list_snapshots")).map((info) => info.message),
    [null, null, "first"],
  );
});

inBothFormats("list_snapshots filters by document, and counts lines", async (format) => {
  const { ok, store } = memory({ format });
  const ids = [await store({ a: "1\n2\n", b: "" })];
  for (let round = 1; round <= 11; round++) ids.push(await store({ b: `${round}\n` }, { merge: true }));
  ids.push(await store({ a: "1\n3\n4\n", b: "last\n" }), await store({ b: "last\n" }));
  const elsewhere = await store({ a: "" }, { label: "other" });
  const list = async (args) => (await ok("list_snapshots", args)).map((info) => [info.snapshot_id, info.lines]);
  assert.deepEqual(await list({ limit: 2 }), [
    [elsewhere, undefined],
    [ids[13], undefined],
  ]);
  assert.deepEqual(await list({ label: "default", name: "a", lines: true }), [
    [ids[13], { added: 0, removed: 3 }],
    [ids[12], { added: 2, removed: 1 }],
    [ids[0], { added: 2, removed: 0 }],
  ]);
  const all = await list({ label: "default", lines: true });
  assert.deepEqual(all[1], [ids[12], { added: 3, removed: 2 }]);
  assert.deepEqual(await list({ label: "default", lines: true, limit: 3 }), all.slice(0, 3));
});

inBothFormats("at restores the memory as it was then", async (format, t) => {
  const { ok, fails, store } = memory({ format });
  t.mock.timers.enable({ apis: ["Date"] });
  for (const time of ["2026-06-01T10:00:00.200Z", "2026-06-01T10:00:00.700Z", "2026-06-05T10:00:00.000Z"]) {
    t.mock.timers.setTime(Date.parse(time));
    await store({ time });
  }
  const at = async (when) => (await ok("restore", { at: when })).time;
  assert.equal(await at("2026-06-01T10:00:00.5Z"), "2026-06-01T10:00:00.200Z");
  assert.equal(await at("2026-06-01T10:00:00Z"), "2026-06-01T10:00:00.700Z");
  assert.equal(await at("2 days ago"), "2026-06-01T10:00:00.700Z");
  assert.equal(await at("now"), "2026-06-05T10:00:00.000Z");
  await fails("restore", { at: "1w" }, "SnapshotNotFound", /oldest is from 2026-06-01T10:00:00Z/);
  await fails("restore", { at: "1w", snapshot_id: "x" }, "INVALID_ARGS", /not both/);
});

test("times as people write them", () => {
  process.env.TZ = "Asia/Shanghai";
  const now = new Date("2026-06-10T12:00:00Z");
  for (const [forms, expected] of [
    [["2026-06-01", "2026/06/01", "20260601", " ２０２６-０６-０１ "], "2026-06-01T15:59:59.999Z"],
    [
      ["2026-06-01 14:30", "2026-06-01T06:30Z", "2026-06-01 06:30:00 UTC", "20260601T063000Z"],
      "2026-06-01T06:30:00.999Z",
    ],
    [["2026-06-01T12:00:00.25+05:30", "2026-06-01T01:30:00,250000-05"], "2026-06-01T06:30:00.250Z"],
    [["90m", "1h30m", "1.5 Hours ago", "90 min"], "2026-06-10T10:30:00.000Z"],
    [["a week ago", "7d"], "2026-06-03T12:00:00.000Z"],
    [["yesterday"], "2026-06-09T15:59:59.999Z"],
  ]) {
    for (const form of forms) assert.equal(new Date(parseTime(form, now)).toISOString(), expected, form);
  }
  for (const form of ["01/02/2026", "1.2.26", "01-02-2026 10:00", "3M"])
    assert.throws(() => parseTime(form, now), /ambiguous/);
  for (const form of ["", "3", "2026", "2026-02-30", "2026-13-01", "2026-06-01T25:00", "3 moons", "9999999y"]) {
    assert.throws(() => parseTime(form, now), /not a time/, form);
  }
});

inBothFormats("diff gives a patch that git applies", async (format) => {
  const { ask, ok, store } = memory({ format });
  const before = { "MEMORY.md": "a\nb\nc\n", "gone.md": "bye", "记忆 1.md": "茶\r\n", 'odd"\n.md': "1\n", same: "s" };
  const after = { "MEMORY.md": "a\nB\nc\n", "new/empty.md": "", "记忆 1.md": "绿茶\r\n", 'odd"\n.md': "1", same: "s" };
  const [first, second] = [await store(before), await store(after)];
  const { patch, ...changes } = await ok("diff");
  const modified = ["MEMORY.md", 'odd"\n.md', "记忆 1.md"];
  assert.deepEqual(changes, {
    added: ["new/empty.md"],
    modified,
    removed: ["gone.md"],
    base: first,
    snapshot_id: second,
  });
  const folder = folderOf(before);
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd: folder, input: patch });
  assert.deepEqual(contentOf(folder), after);

  const one = "diff --git a/MEMORY.md b/MEMORY.md\n--- a/MEMORY.md\n+++ b/MEMORY.md\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n";
  assert.equal((await ok("diff", { names: ["MEM*"] })).patch, one);
  const short = await ask("diff", { max_bytes: one.length });
  assert.deepEqual([short.result.patch, short.result.modified, short.warnings[0].code], [one, modified, "TRUNCATED"]);
  await store({ other: "" });
  assert.equal((await ok("diff", { snapshot_id: second })).patch, patch);
  assert.equal((await ok("diff", { snapshot_id: first })).added.length, 5);
  assert.deepEqual((await ok("diff", { snapshot_id: first, base: second })).added, ["gone.md"]);
});

inBothFormats("diff compares files on disk with a snapshot", async (format) => {
  const { ok, fails } = memory({ format });
  const from = [folderOf({ "a.md": "1\n", "b.png": Buffer.from([0xff]) })];
  await fails("diff", { from }, "SnapshotNotFound", /no snapshot/);
  await ok("backup", { from });
  assert.equal((await ok("diff", { from })).patch, "");
  folderOf({ "b.png": Buffer.from([0xfe]), "c.md": "new\n" }, from[0]);
  const { added, modified, patch } = await ok("diff", { from });
  assert.deepEqual([added, modified], [["c.md"], ["b.png"]]);
  assert.match(patch, /^Binary files a\/b.png and b\/b.png differ$/m);
  assert.deepEqual((await ok("diff", { from: [folderOf({})] })).removed, ["a.md", "b.png"]);
});

test("any patch turns the old text into the new", () => {
  const text = fc
    .array(fc.constantFrom("a\n", "a\n", "b\n", "\n", "-", "a"), { maxLength: 14 })
    .map((parts) => parts.join(""));
  const applies = (before, after) => applyPatch(before, patchOf("f", before, after)) === after;
  fc.assert(
    fc.property(text, text, text, text, (head, old, now, tail) => applies(head + old + tail, head + now + tail)),
    { numRuns: 3000 },
  );
  const lines = (word) => `top\n${Array.from({ length: 3000 }, (_, index) => `${word} ${index}\n`).join("")}end\n`;
  assert.ok(applies(lines("old"), lines("new")));
  assert.deepEqual(countChangedLines(lines("old"), lines("new")), { added: 3000, removed: 3000 });
});
