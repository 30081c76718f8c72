import assert from "node:assert/strict";
import fs, { rmSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import { filesOf } from "../../src/sync/files.ts";
import { newState } from "../../src/sync/state.ts";
import { thinned, withVersion } from "../../src/sync/waiting.ts";
import { interrupted } from "../support/memory-vault.js";
import { pair, Replica, settled } from "../support/synced.js";

const filesNamed = (...names) => Object.fromEntries(names.map((name) => [`${name}.md`, `All about ${name}\n`]));
const FIVE = filesNamed(1, 2, 3, 4, 5);
const WIPE = { "1.md": null, "2.md": null, "3.md": null };
const WIPED = Object.keys(WIPE);

test("a file that is left out is neither deleted nor overwritten", async () => {
  const { a, b } = await pair(FIVE);
  await a.append("1.md", "A\n").sync();
  const key = "-----BEGIN PRIVATE KEY-----\n";
  await b.write({ "2.md": null, "3.md": key }).sync({ exclude: ["1.md", "2.md"] });
  assert.deepEqual([b.files["1.md"], b.files["3.md"], await b.stored()], [FIVE["1.md"], key, a.files]);
  assert.deepEqual((await b.sync()).pulled, ["1.md", "2.md"]);
});

test("an emptied or missing folder is a new machine", async () => {
  const { a } = await pair(filesNamed(1, 2));
  await a.append("1.md", "waiting\n").syncOffline();
  const { files } = a;
  await a.write({ "1.md": null, "2.md": null }).sync();
  assert.deepEqual([a.files, await a.stored()], [files, files]);
  rmSync(a.dir, { recursive: true });
  assert.deepEqual((await a.sync()).pulled, ["1.md", "2.md"]);
});

test("a wipe here is held while the rest goes on, however the memory grows, until the files are back", async () => {
  const { a, b } = await pair(FIVE);
  const { held, pushed, warnings } = await a.write(WIPE).append("4.md", "A\n").sync();
  assert.deepEqual([held, pushed], [WIPED, ["4.md"]]);
  assert.match(warnings.SHRINK, /--accept-loss/);
  await a.write(filesNamed(6, 7, 8, 9)).sync();
  assert.deepEqual((await a.sync()).held, WIPED);
  await b.sync();
  assert.equal(Object.keys(b.files).length, 9);
  await a.ok("restore", { to: a.dir, missing: true });
  assert.deepEqual([(await a.sync()).held, a.files], [[], b.files]);
});

test("a wipe in the vault is held until each machine accepts it", async () => {
  const { a, b } = await pair(FIVE);
  await a.write(WIPE).sync({ accept_loss: true });
  assert.deepEqual((await b.write(filesNamed(6, 7, 8)).sync()).held, WIPED);
  assert.deepEqual([(await b.sync()).held, Object.keys(b.files).length], [WIPED, 8]);
  await b.sync({ accept_loss: true });
  assert.deepEqual(await settled(a, b), filesNamed(4, 5, 6, 7, 8));
});

test("moving every file is no wipe, nor is deleting two of three", async () => {
  const { a, b } = await pair(FIVE);
  const moved = Object.entries(FIVE).flatMap(([name, text]) => [
    [name, null],
    [`new/${name}`, text],
  ]);
  a.write(Object.fromEntries(moved));
  assert.equal(Object.keys(await settled(a, b)).length, 5);
  const small = await pair(filesNamed(1, 2, 3));
  small.a.write({ "1.md": null, "2.md": null });
  assert.deepEqual(await settled(small.a, small.b), filesNamed(3));
});

test("a file that shrinks goes through, pinned, and both machines name the revert", async () => {
  const long = Array.from({ length: 400 }, (_, index) => `Fact number ${index}\n`).join("");
  const { a, b } = await pair({ ...FIVE, "long.md": long });
  const { snapshot_id, warnings } = await a.write({ "long.md": "Condensed\n" }).sync();
  await a.append("long.md", "Later\n").sync();
  for (const told of [warnings, (await b.sync()).warnings])
    assert.match(told.SHRINK, new RegExp(`revert ${snapshot_id}`));
  assert.deepEqual([b.files, (await a.history())[0].pinned], [a.files, true]);
});

test("a merged file of Hermes's warns when it is over the cap", async () => {
  const { a, b } = await pair({ "USER.md": "first" });
  await a.append("USER.md", `\n§\n${"a".repeat(700)}`).sync();
  assert.match((await b.append("USER.md", `\n§\n${"b".repeat(700)}`).sync()).warnings.OVER_CAP, /1375/);
});

test("the waiting versions are thinned and bounded, and one whose text was wiped is spared", () => {
  const add = (state, text, index) => {
    const files = filesOf({ documents: new Map([["a.md", text]]) });
    const next = withVersion(state, files, { at: new Date(index * 60_000).toISOString() });
    return { ...next, waiting: thinned(next) };
  };
  const texts = ({ waiting }) => waiting.map(({ files }) => files.documents.get("a.md"));
  const growing = Array.from({ length: 300 }, (_, index) => "line\n".repeat(index + 1));
  assert.deepEqual(texts(["wiped\n", ...growing].reduce(add, newState())), ["wiped\n", ...growing.slice(-50)]);
  const rewritten = texts(growing.map((_, index) => `${index}\n`).reduce(add, newState()));
  assert.deepEqual([rewritten.length <= 200, rewritten.at(-1)], [true, "299\n"]);
});

const SECRET = "hunter2-token";
const LEAKY = { "a.md": `1\nkey ${SECRET}\n3\n`, "run.py": `x\nkey = "${SECRET}"\n`, "b.md": "b\n" };

async function assertErased(...replicas) {
  await settled(...replicas);
  const everything = [await replicas[0].history(), replicas[0].files, ...replicas.map((replica) => replica.kept())];
  assert.ok(!JSON.stringify(everything).includes(SECRET));
}

test("purged text leaves the state at once, and comes back from no conflict, outage or old copy", async () => {
  const { a, b, vault } = await pair(LEAKY);
  await a.append("b.md", `${SECRET}\n`).syncOffline();
  await a.write({ "b.md": "b\n" }).ok("purge", { text: SECRET });
  assert.ok(!a.kept().includes(SECRET));
  await a.write({ "run.py": "a\n" }).sync();
  await b.write({ "run.py": `b\nkey = "${SECRET}"\n` }).syncOffline();
  await b.append("a.md", "B\n").sync();
  await assertErased(a, b, new Replica(vault).write(LEAKY));
  assert.equal(a.files["a.md"], "1\nkey [purged]\n3\nB\n");
});

test("a purged line that was then deleted does not come back from a machine that was killed before it wrote", async (t) => {
  const { a, b } = await pair({ "a.md": LEAKY["a.md"] });
  await a.ok("purge", { text: SECRET });
  await a.sync();
  await a.write({ "a.md": "1\n3\n" }).sync();
  const { renameSync } = fs;
  const kill = () => {
    throw new Error("Killed.");
  };
  t.mock.method(fs, "renameSync", (from, to) => (to.endsWith("a.md") ? kill() : renameSync(from, to)));
  syncBuiltinESMExports();
  assert.equal((await b.trySync()).status, "error");
  t.mock.restoreAll();
  syncBuiltinESMExports();
  assert.deepEqual(await settled(b, a), { "a.md": "1\n3\n" });
});

test("a purge between a sync's read and its commit holds", async () => {
  const { a, b, vault } = await pair(LEAKY);
  const raced = interrupted(
    vault,
    ({ method }) => method === "put",
    () => a.ok("purge", { text: SECRET }),
  );
  await b.append("b.md", "B\n").sync({}, raced);
  await assertErased(a, b);
});

test("of a purged document only new lines stay, and a copy that arrives later is left alone", async () => {
  const { a, b, vault } = await pair(LEAKY);
  await a.append("a.md", "A\n").ok("purge", { names: ["a.md", "run.py"] });
  assert.ok(!a.kept().includes(SECRET));
  b.append("a.md", "B\n");
  await assertErased(a, b);
  assert.deepEqual(a.files, { "a.md": "A\nB\n", "b.md": "b\n" });
  const late = new Replica(vault).write({ "run.py": LEAKY["run.py"] });
  assert.match((await late.sync()).warnings.SKIPPED_FILE, /purged/);
  await late.append("b.md", "C\n").sync();
  assert.deepEqual([late.files["run.py"], (await late.stored())["run.py"]], [LEAKY["run.py"], undefined]);
});
