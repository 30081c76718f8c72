import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { applyPatch } from "diff";
import fc from "fast-check";
import { changedLines, patchText } from "../../support/diff.js";
import { contentOf, folderOf, inBothFormats, memory } from "../../support/folders.js";
import { MemoryVault, machine } from "../../support/memory-vault.js";
import { mapOf, storeUser } from "../../support/stores.js";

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
  const applies = (before, after) => applyPatch(before, patchText("f", before, after)) === after;
  fc.assert(
    fc.property(text, text, text, text, (head, old, now, tail) => applies(head + old + tail, head + now + tail)),
    { numRuns: 3000 },
  );
  const lines = (word) => `top\n${Array.from({ length: 3000 }, (_, index) => `${word} ${index}\n`).join("")}end\n`;
  assert.ok(applies(lines("old"), lines("new")));
  assert.deepEqual(changedLines(lines("old"), lines("new")), { added: 3000, removed: 3000 });
});

test("a short id and latest stand for an id, an ambiguous one is refused, and deleting never guesses", async () => {
  const { ask, ok, fails, store } = memory();
  const [first, second] = [await store({ a: "1" }), await store({ a: "2" })];
  const short = first.slice(-6);
  assert.deepEqual(await ok("restore", { snapshot_id: short }), { a: "1" });
  assert.deepEqual(await ok("restore", { snapshot_id: "latest" }), { a: "2" });
  assert.deepEqual((await ok("to_progenly_export", { snapshot_id: short })).memory, { a: "1" });
  assert.equal((await ok("diff", { base: short, snapshot_id: "latest" })).base, first);
  assert.equal((await ok("pin", { snapshot_id: short, reason: "Known good" })).snapshot_id, first);
  assert.equal((await ok("list_snapshots"))[1].pin_reason, "Known good");
  await fails("backup", { documents: { a: "3" }, expect_latest: short }, "CONFLICT", /newest/);
  await fails("restore", { snapshot_id: first.slice(0, 4) }, "INVALID_ARGS", /ambiguous/);
  await fails("delete_snapshot", { snapshot_id: "latest" }, "INVALID_ARGS", new RegExp(`never guesses.*${second}`));
  await fails("delete_snapshot", { snapshot_id: first.slice(0, -1) }, "INVALID_ARGS", /never guesses/);
  assert.equal((await ask("delete_snapshot", { snapshot_id: "nonsense" })).warnings[0].code, "NO_MATCH");
  assert.equal((await ok("list_snapshots")).length, 2);
  await ok("backup", { documents: { a: "2" }, expect_latest: second.slice(-6), skip_unchanged: true });
  await ok("delete_snapshot", { snapshot_id: second.slice(-6) });
  assert.deepEqual(await ok("restore"), { a: "1" });
});

test("history is narrowed by time and by session, and what is unknown names the nearest", async (t) => {
  const vault = new MemoryVault();
  const ask = (action, args) => machine().ask(vault, { action, ...args });
  t.mock.timers.enable({ apis: ["Date"] });
  for (const [day, session, text] of [
    [1, "alpha", "1\n"],
    [5, "beta", "1\n2\n3\n"],
    [9, "alpha", "3\n"],
  ]) {
    t.mock.timers.setTime(Date.UTC(2026, 5, day, 12));
    await machine({ machine: "laptop", session }).backup(vault, { "MEMORY.md": text }, { message: `day ${day}` });
  }
  const days = async (args) => (await ask("list_snapshots", args)).result.map(({ message }) => message);
  assert.deepEqual(await days({ since: "2026-06-05" }), ["day 9", "day 5"]);
  assert.deepEqual(await days({ session: "alpha" }), ["day 9", "day 1"]);
  assert.deepEqual(await days({ session: "alpha", since: "last week", limit: 5 }), ["day 9"]);
  assert.deepEqual((await ask("latest")).result.origin, { machine: "laptop", session: "alpha" });
  assert.match((await ask("list_snapshots", { session: "betta" })).warnings[0].message, /nearest: "beta"/);
  assert.match((await ask("list_snapshots", { name: "memory.md" })).warnings[0].message, /nearest: "MEMORY.md"/);
  assert.deepEqual((await ask("diff", { at: "2026-06-02", stat: true })).result.stat, [
    { name: "MEMORY.md", added: 1, removed: 1 },
  ]);
});

test("a time never stands for a version that sync set aside", async () => {
  const [vault, user] = [new MemoryVault(), await storeUser()];
  const version = (a, day) => ({ documents: mapOf({ a }), createdAt: new Date(2026, 0, day) });
  const earlier = [version("shared", 2), { ...version("lost a conflict", 1), side: true }];
  await user.on(vault).backup({ documents: mapOf({ a: "merged" }), earlier });
  assert.deepEqual(await machine().restore(vault, { at: "2026-01-03" }), { a: "shared" });
});
