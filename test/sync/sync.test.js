import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs, {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { Mailbox } from "../../src/agents/hooks/mailbox.ts";
import { readNote, writeNote } from "../../src/agents/notes.ts";
import { generateSecret } from "../../src/crypto/age.ts";
import { ColonyMemoryError } from "../../src/errors.ts";
import { hasChanged, statusOf } from "../../src/sync/status.ts";
import { bytesOf } from "../../src/text/binary-form.ts";
import { filesUnder, noise, ROOT, temporaryFolder } from "../support/agent.js";
import { folderOf } from "../support/folders.js";
import { intercepted, interrupted, logged, MemoryVault, outage } from "../support/memory-vault.js";
import { historyOf, pair, Replica, settled } from "../support/synced.js";

const NOTES = { "a.md": "1\n2\n", "b.md": "b\n", "dir/c.md": "c\n" };
const isPut = ({ method }) => method === "put";
const lists = ({ pushed, pulled, merged }) => ({ pushed, pulled, merged });
const sourceOf = (replica) => [replica.options.home, { label: "default", dir: replica.dir }];

test("changes travel both ways, and are named by the way they went", async () => {
  const { a, b } = await pair(NOTES);
  assert.deepEqual(b.files, NOTES);
  await a.append("a.md", "A\n").write({ "dir/c.md": null }).sync();
  const result = await b.append("a.md", "B\n").append("new.md", "n\n").sync({ message: "Why" });
  assert.deepEqual(lists(result), { pushed: ["new.md"], pulled: ["dir/c.md"], merged: ["a.md"] });
  assert.deepEqual(await settled(a, b), { "a.md": "1\n2\nA\nB\n", "b.md": "b\n", "new.md": "n\n" });
  const { snapshot_id, message, origin } = await a.ok("latest");
  assert.deepEqual([snapshot_id, message, origin.machine], [result.snapshot_id, "Why", "b"]);
});

test("with no change, a sync makes one request and opens no file of the folder", async (t) => {
  const { a, b, vault } = await pair(NOTES);
  const opened = t.mock.method(fs, "openSync");
  syncBuiltinESMExports();
  for (const replica of [a, b]) {
    const spy = logged(vault);
    assert.equal(hasChanged(...sourceOf(replica)), false);
    assert.deepEqual(lists(await replica.sync({}, spy.vault)), { pushed: [], pulled: [], merged: [] });
    assert.equal(spy.log.length, 1);
  }
  const inFolders = () => opened.mock.calls.filter(({ arguments: [path] }) => /\.md$/.test(path));
  assert.deepEqual(inFolders(), []);
  const spy = logged(vault);
  a.write({ "b.md": "B\n" });
  assert.equal(hasChanged(...sourceOf(a)), true);
  await a.sync({}, spy.vault);
  assert.equal(spy.writes().length, 1);
  assert.notDeepEqual(inFolders(), []);
  t.mock.restoreAll();
  syncBuiltinESMExports();
});

test("a dry run tells the same, and changes nothing", async () => {
  const { a, b, vault } = await pair(NOTES);
  await a.append("a.md", "A\n").sync();
  const [files, kept, spy] = [b.append("a.md", "B\n").files, b.kept(), logged(vault)];
  const dry = await b.sync({ dry_run: true }, spy.vault);
  assert.deepEqual([b.files, b.kept(), spy.writes()], [files, kept, []]);
  assert.deepEqual(lists(dry), lists(await b.sync()));
});

test("the version that loses a conflict is in a pinned snapshot", async () => {
  const { a, b } = await pair({ "run.py": "x\n" });
  await a.write({ "run.py": "a\n" }).sync();
  const { conflicts, warnings } = await b.write({ "run.py": "b\n" }).sync();
  assert.match(warnings.MERGE_CONFLICT, /run\.py/);
  assert.deepEqual(await settled(a, b), { "run.py": "b\n" });
  const loser = (await a.history()).find(({ snapshot_id }) => snapshot_id === conflicts[0].snapshot_id);
  assert.deepEqual([loser.documents, loser.pinned], [{ "run.py": "a\n" }, true]);
});

test("a first sync keeps the lines of both, and puts what else it replaces into history", async () => {
  const { a, vault } = await pair({ "a.md": "s\nA\n", "x.json": "[1]" });
  const c = new Replica(vault).write({ "a.md": "s\nC\n", "x.json": "[2]" });
  const { conflicts } = await c.sync();
  assert.deepEqual(await settled(a, c), { "a.md": "s\nA\nC\n", "x.json": "[1]" });
  const loser = (await a.history()).find(({ snapshot_id }) => snapshot_id === conflicts[0].snapshot_id);
  assert.deepEqual([loser?.documents["x.json"], loser?.pinned], ["[2]", true]);
});

test("a runtime's templates and first files give way to the memory", async () => {
  const files = { "SOUL.md": "mine\n", "phase2_workspace_diff.md": "scratch\n" };
  const { a, vault } = await pair(files);
  assert.deepEqual(await a.stored(), { "SOUL.md": "mine\n" });
  const fresh = new Replica(vault).write({ "SOUL.md": "Fill me in\n", "BOOTSTRAP.md": "Wake up\n" });
  const { conflicts } = await fresh.sync();
  assert.deepEqual([fresh.files, await a.stored()], Array(2).fill({ "SOUL.md": "mine\n" }));
  assert.equal((await a.stored(conflicts[0].snapshot_id))["SOUL.md"], "Fill me in\n");
});

test("the base outlives a prune, and the last copy of deleted text goes into history", async () => {
  const { a, b } = await pair(NOTES);
  await a.write({ "a.md": "1\n" }).sync();
  await a.ok("prune", { keep: 1 });
  await b.append("a.md", "B\n").sync();
  assert.equal((await settled(a, b))["a.md"], "1\nB\n");
  assert.ok((await a.history()).some(({ documents }) => documents["a.md"] === "1\n2\nB\n"));
});

test("a vault that was put back, or emptied, deletes nothing", async () => {
  const { a, vault } = await pair(NOTES);
  const old = new Map(vault.files);
  const files = a.append("a.md", "A\n").append("new.md", "n\n").files;
  for (const content of [old, new Map()]) {
    await a.sync();
    vault.files = new Map(content);
    await a.sync();
    assert.deepEqual([a.files, await a.stored()], [files, files]);
  }
});

test("a file that the agent writes meanwhile stays, and the next sync merges it", async () => {
  const { a, b, vault } = await pair(NOTES);
  await a.append("a.md", "A\n").write({ "b.md": null, "renamed.md": "b\n" }).sync();
  const busy = interrupted(vault, isPut, () => b.append("a.md", "late\n").append("b.md", "late\n"));
  const { warnings, pulled } = await b.append("dir/c.md", "B\n").sync({}, busy);
  assert.deepEqual([pulled, b.files["a.md"]], [[], "1\n2\nlate\n"]);
  assert.match(warnings.FILE_CHANGED, /a\.md/);
  assert.equal(hasChanged(...sourceOf(b)), true);
  assert.deepEqual(await settled(b, a), { "a.md": "1\n2\nA\nlate\n", "renamed.md": "b\nlate\n", "dir/c.md": "c\nB\n" });
});

test("a commit whose reply was lost is not merged a second time", async () => {
  const { a, b, vault } = await pair(NOTES);
  const deaf = intercepted(vault, async (request, perform) => {
    const answer = await perform();
    return isPut(request) ? Promise.reject(outage()) : answer;
  });
  let isCut = false;
  const cut = intercepted(deaf, (request, perform) => {
    if (isCut) throw outage();
    isCut = isPut(request);
    return perform();
  });
  assert.equal((await a.append("a.md", "draft\n").trySync({}, cut)).status, "error");
  await b.append("b.md", "B\n").sync();
  await b.ok("prune", { keep: 1 });
  a.write({ "a.md": "1\n2\nfinal\n" });
  assert.equal((await settled(a, b))["a.md"], "1\n2\nfinal\n");
});

test("after a power cut among the writes, what had arrived is not taken for our own", async (t) => {
  const { a, b } = await pair(NOTES);
  await a.append("a.md", "draft\n").append("a2.md", "new\n").append("z.md", "z\n").sync();
  const { renameSync } = fs;
  t.mock.method(fs, "renameSync", (from, to) => {
    if (to.endsWith("z.md")) throw new Error("Killed.");
    renameSync(from, to);
  });
  syncBuiltinESMExports();
  await b.trySync();
  for (const path of filesUnder(b.options.home).filter((path) => path.includes("journal-"))) rmSync(path);
  t.mock.restoreAll();
  syncBuiltinESMExports();
  assert.deepEqual(b.files, { ...NOTES, "a.md": "1\n2\ndraft\n", "a2.md": "new\n" });
  await a.write({ "a.md": "1\n2\nfinal\n" }).sync();
  b.append("a.md", "B\n");
  const expected = { ...NOTES, "a.md": "1\n2\nfinal\nB\n", "z.md": "z\n", "a2.md": "new\n" };
  assert.deepEqual(await settled(b, a), expected);
});

test("a writer that gets in first is merged too", async () => {
  const { a, b, vault } = await pair(NOTES);
  const raced = interrupted(vault, isPut, () => b.append("a.md", "B\n").sync());
  await a.append("a.md", "A\n").sync({}, raced);
  assert.equal(a.files["a.md"], "1\n2\nB\nA\n");
});

test("versions from an outage are stored in order, in one write, each merged", async () => {
  const { a, b, vault } = await pair(NOTES);
  await a.append("a.md", "fleeting\n").syncOffline();
  await a.write({ "a.md": "1\n2\n" }).syncOffline();
  await a.syncOffline();
  const { waiting, lastRun } = statusOf(...sourceOf(a));
  assert.deepEqual([waiting, lastRun.error.code], [2, "VAULT_UNAVAILABLE"]);
  await b.append("a.md", "B\n").sync();
  const spy = logged(vault);
  await a.append("a.md", "A\n").sync({}, spy.vault);
  assert.equal(spy.writes().length, 1);
  const texts = (await a.history()).map(({ documents }) => documents["a.md"].slice(4));
  assert.deepEqual(texts, ["", "B\n", "B\nfleeting\n", "B\n", "B\nA\n"]);
  assert.deepEqual([statusOf(...sourceOf(a)).waiting, statusOf(...sourceOf(a)).lastRun.error], [0, undefined]);
});

test("syncs past the hour's last write wait, more of them than retention keeps, and every sentence reaches history", async () => {
  const { a, vault } = await pair(NOTES);
  let writesLeft = 3;
  const metered = intercepted(vault, (request, perform) => {
    if (isPut(request) && writesLeft-- <= 0) throw new ColonyMemoryError("RATE_LIMITED", "The hour is spent.");
    return perform();
  });
  const sentences = Array.from({ length: 60 }, (_, turn) => `Sentence ${turn}\n`);
  const outcomes = new Set();
  for (const sentence of sentences)
    outcomes.add((await a.write({ "b.md": sentence }).trySync({}, metered)).error?.code);
  assert.deepEqual([...outcomes], [undefined, "RATE_LIMITED"]);
  const spy = logged(vault);
  await a.sync({}, spy.vault);
  assert.ok(spy.writes().length <= 2);
  const texts = [];
  for await (const { documents } of await historyOf(vault)) texts.push(documents.get("b.md"));
  assert.deepEqual(texts.toSorted(), ["b\n", ...sentences].sort());
});

test("a waiting version that does not fit does not keep out the one that does", async () => {
  const { a } = await pair(NOTES, {}, new MemoryVault(100_000));
  const big = noise(400_000);
  assert.equal((await a.write({ "big.md": big }).trySync()).error.code, "QuotaExceeded");
  const { warnings } = await a.write({ "big.md": null }).append("a.md", "A\n").sync();
  assert.match(warnings.HISTORY_THINNED, /no room for 1 version/);
  assert.deepEqual(await a.stored(), a.files);
});

for (const [where, name] of [
  ["beside the vault's files", "a-big.md"],
  ["woven into the vault's file", "b-big.md"],
]) {
  test(`a waiting version that passes the size limit ${where} keeps out neither the present one nor others`, async () => {
    const { a, b } = await pair(NOTES);
    const half = (letter) => `${letter.repeat(999)}\n`.repeat(34_000);
    // Stretches this long on both sides would be a conflict, so each side has its own end of the file.
    const middle = noise(100_000).replace(/.{100}/g, "$&\n");
    await a.write({ "b-big.md": middle }).sync();
    await b.sync();
    await a.append("a.md", "fleeting\n").syncOffline();
    await b.write({ "b-big.md": half("b") + middle }).sync();
    const before = a.files[name];
    a.write({ "a.md": "1\n2\n", [name]: (before ?? "") + half("a") });
    const { error } = await a.trySync();
    assert.deepEqual([error.code, error.message.startsWith("The merge is too large")], ["INPUT_TOO_LARGE", true]);

    const { warnings } = await a.write({ [name]: before ?? null, "b.md": "now\n" }).sync();
    assert.match(warnings.HISTORY_THINNED, /^1 of the versions that had waited/);
    assert.deepEqual([(await a.stored())["b.md"], a.files["b-big.md"].length], ["now\n", 34e6 + middle.length]);
    assert.ok((await a.history()).some(({ documents }) => documents["a.md"].includes("fleeting")));
  });
}

test("a waiting version that is too large only as JSON does not keep out the present one", async () => {
  const { a } = await pair(NOTES);
  const { error } = await a.write({ "big.md": "\x1b".repeat(23e6) }).trySync();
  assert.match(error.message, /As JSON/);
  const { warnings } = await a.write({ "big.md": null }).append("a.md", "A\n").sync();
  assert.match(warnings.HISTORY_THINNED, /^1 of the versions that had waited/);
  assert.deepEqual(await a.stored(), a.files);
});

test("if held deletions keep a merge too large, the error names the way out", async () => {
  const { a } = await pair(NOTES);
  const logs = (text) => Object.fromEntries([1, 2, 3, 4, 5].map((day) => [`logs/${day}.md`, text]));
  await a.write(logs("\x1b".repeat(5e6))).trySync();
  const { error } = await a.write(logs(null)).trySync();
  assert.match(error.message, /too large to store.*logs\/1\.md.*--accept-loss/);
  await a.append("a.md", "A\n").sync({ accept_loss: true });
  assert.deepEqual(await a.stored(), a.files);
});

test("an edit that waited while its file was excluded is not lost", async () => {
  const { a, b } = await pair(NOTES);
  await a.append("a.md", "A\n").syncOffline();
  await a.append("b.md", "A\n").sync({ exclude: ["a.md"] });
  assert.equal((await a.stored())["a.md"], "1\n2\n");
  assert.equal((await settled(a, b))["a.md"], "1\n2\nA\n");
});

test("the executable bit travels, and other modes stay each machine's own", async () => {
  const { a, b } = await pair({ "run.sh": "x\n" });
  chmodSync(join(b.dir, "run.sh"), 0o600);
  chmodSync(join(a.dir, "run.sh"), 0o755);
  await settled(a, b);
  assert.equal(statSync(join(b.dir, "run.sh")).mode & 0o777, 0o700);
});

test("a link to a file stays a link when that file is pulled or merged", async () => {
  const { a, b, vault } = await pair(NOTES);
  symlinkSync("a.md", join(a.dir, "link.md"));
  await settled(a, b);
  await a.append("a.md", "A\n").sync();
  await b.append("a.md", "B\n").sync();
  const c = new Replica(vault);
  assert.equal((await settled(a, b, c))["a.md"], "1\n2\nA\nB\n");
  for (const { dir } of [a, b, c]) assert.equal(fs.readlinkSync(join(dir, "link.md")), "a.md");
});

test("a file and a folder change places", async () => {
  const { a, b } = await pair({ ...NOTES, x: "file\n" });
  rmSync(join(a.dir, "dir"), { recursive: true });
  await a.write({ x: null, "x/y": "in\n", dir: "file now\n" }).sync();
  await b.sync();
  assert.deepEqual(b.files, a.files);
});

test("with a secret the state is encrypted, and one that does not open is made anew", async () => {
  const { a, b } = await pair({ "a.md": "private words\n2\n" }, { secret: await generateSecret() });
  await b.append("a.md", "more words\n").syncOffline();
  assert.doesNotMatch(b.kept(), /words/);
  const stranger = Object.assign(new Replica(b.vault, { home: b.options.home }), { dir: b.dir });
  assert.equal((await stranger.trySync()).error.code, "MISSING_SECRET");
  await stranger.syncOffline();
  assert.doesNotMatch(b.kept(), /words/);

  await a.write({ "a.md": "private words\n" }).sync();
  const states = filesUnder(join(b.options.home, "sync")).filter((path) => path.endsWith("state"));
  for (const path of states) writeFileSync(path, "damaged");
  assert.match((await b.sync()).warnings.SYNC_STATE_LOST, /made anew/);
  assert.deepEqual(await settled(a, b), { "a.md": "private words\nmore words\n" });
});

test("a state that the disk fails to give is an error, and the versions that wait in it are kept", async (t) => {
  const { a } = await pair(NOTES);
  await a.append("a.md", "fleeting\n").syncOffline();
  a.write(NOTES);
  for (const [method, ending, action, args] of [
    ["readFileSync", /state$/, "sync", { dir: a.dir }],
    ["readFileSync", /part-\w+$/, "sync", { dir: a.dir }],
    ["statSync", /state$/, "sync", { dir: a.dir }],
    ["readFileSync", /state$/, "purge", { text: "unknown" }],
    ["readdirSync", /sync\/\w+$/, "purge", { text: "unknown" }],
  ]) {
    const real = fs[method];
    const failing = t.mock.method(fs, method, (path, ...rest) => {
      if (ending.test(path)) throw Object.assign(new Error("EIO"), { code: "EIO" });
      return real(path, ...rest);
    });
    syncBuiltinESMExports();
    const { error } = await a.ask(action, args);
    failing.mock.restore();
    syncBuiltinESMExports();
    assert.equal(error?.code, "FILE_ERROR", `${action}, ${method}, ${ending}`);
  }
  await a.sync();
  assert.equal((await a.history())[1].documents["a.md"], "1\n2\nfleeting\n");
});

test("a purge reaches the messages that unattended runs left for later", async () => {
  const { a } = await pair({ ...NOTES, "diary-of-ann.md": "The code is hunter2.\n" });
  const { home } = a.options;
  const error = { code: "QuotaExceeded", message: 'The largest parts are "diary-of-ann.md" and "hunter2".' };
  writeNote(home, "refusals", { backups: [{ at: "", vault: "local", label: "default", error }] });
  writeNote(home, "timer", { at: "", error });
  new Mailbox(home).addNotice(error.message);
  new Mailbox(home).setAlarm(error.message);
  await a.ok("purge", { text: "hunter2" });
  await a.ok("purge", { names: ["diary-of-ann.md"] });
  const left = [readNote(home, "refusals").backups[0].error.message, readNote(home, "timer").error.message];
  const message = 'The largest parts are "[purged]" and "[purged]".';
  assert.deepEqual([...left, ...new Mailbox(home).takeNotices()], Array(4).fill(message));
});

test("the versions that wait outlive a change of secret", async () => {
  const { a } = await pair(NOTES, { secret: await generateSecret() });
  await a.append("a.md", "fleeting\n").syncOffline();
  const secret = await generateSecret();
  await a.ok("rekey", { new_secret_file: join(folderOf({ key: secret }), "key") });
  a.options.secret = secret;
  await a.write(NOTES).sync();
  assert.equal((await a.history())[1].documents["a.md"], "1\n2\nfleeting\n");
});

test("a database whose writer left its journal behind is replaced, and its rows are kept in history", async () => {
  const write = (dir, value) => {
    const script = `new (require("libsql"))(process.argv[1]).exec("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT '${value}'");
      process.kill(process.pid, "SIGKILL")`;
    spawnSync(process.execPath, ["-e", script, join(dir, "m.sqlite")], { cwd: ROOT });
    assert.ok(statSync(join(dir, "m.sqlite-wal")).size > 0);
  };
  const vault = new MemoryVault();
  const [a, b] = [new Replica(vault), new Replica(vault)];
  write(b.dir, "row of b");
  write(a.dir, "row of a");
  await a.sync();
  const { pulled, conflicts } = await b.sync();
  assert.deepEqual([pulled, readdirSync(b.dir)], [["m.sqlite"], ["m.sqlite"]]);
  assert.match(b.files["m.sqlite"], /row of a/);
  assert.match(bytesOf((await b.stored(conflicts[0].snapshot_id))["m.sqlite"]).toString(), /row of b/);
  assert.deepEqual([(await a.sync()).pushed, (await b.sync()).pushed], [[], []]);
});

test("two machines may delete the last two files, and go on", async () => {
  const { a, b } = await pair({ "a.md": "a\n", "b.md": "b\n" });
  a.write({ "a.md": null });
  b.write({ "b.md": null });
  assert.deepEqual(await settled(a, b), {});
  a.write({ "c.md": "c\n" });
  assert.deepEqual(await settled(a, b), { "c.md": "c\n" });
});

test("a hostile snapshot writes nothing outside the folder, through a link, or among its secrets", async () => {
  const { a, b } = await pair(NOTES);
  const outside = temporaryFolder();
  writeFileSync(join(outside, "file"), "outside\n");
  symlinkSync(outside, join(b.dir, "out"));
  symlinkSync(join(outside, "file"), join(b.dir, "link.md"));
  symlinkSync("dir", join(b.dir, "within"));
  const names = [
    "../up.md",
    join(outside, "abs.md"),
    "out/x.md",
    "link.md",
    "within/x.md",
    ".git/hooks/x",
    ".env",
    "x//y",
  ];
  const documents = Object.fromEntries(names.map((name) => [name, "planted\n"]));
  await a.ok("backup", { documents, merge: true });
  const { pulled, warnings } = await b.sync();
  assert.deepEqual([pulled, b.files, readdirSync(outside)], [[], NOTES, ["file"]]);
  assert.equal(fs.readFileSync(join(outside, "file"), "utf8"), "outside\n");
  assert.match(warnings.SKIPPED_FILE, /up\.md/);
  await b.append("a.md", "B\n").sync();
  assert.deepEqual(await b.stored(), { ...documents, ...b.files });
});

test("what cannot be written fails the sync, after the rest is done", async () => {
  const { a, b } = await pair(NOTES);
  mkdirSync(join(b.dir, "new.md"));
  await a.append("a.md", "A\n").append("new.md", "n\n").sync();
  const { error } = await b.trySync();
  assert.deepEqual([error.code, b.files["a.md"]], ["FILE_ERROR", "1\n2\nA\n"]);
  assert.match(error.message, /new\.md/);
  rmSync(join(b.dir, "new.md"), { recursive: true });
  assert.equal((await settled(b, a))["new.md"], "n\n");
});

test("a label in format 1, a file for a folder and a missing parent are refused", async () => {
  const a = new Replica(new MemoryVault()).write(NOTES);
  await a.ok("backup", { documents: NOTES, format: 1 });
  assert.match((await a.trySync()).error.message, /migrate/);
  assert.match((await a.trySync({ dir: join(a.dir, "a.md") })).error.message, /not a folder/);
  assert.match((await a.trySync({ dir: join(a.dir, "disk/memory") })).error.message, /mounted/);
});

test("a large memory's state lies in parts, which bring back what waited and go when they are not needed", async () => {
  const large = (name) => `${name}: ${"a line of a large file ".repeat(70_000)}\n`;
  const files = Object.fromEntries(["a", "b", "c", "d"].map((name) => [`${name}.md`, large(name)]));
  const { a, b } = await pair(files);
  const stored = () => filesUnder(join(a.options.home, "sync")).map((path) => readFileSync(path));
  await a.write({ "a.md": large("fleeting") }).syncOffline();
  await a.write({ "a.md": "short\n", "b.md": null }).syncOffline();
  for (const bytes of stored()) assert.ok(bytes[0] !== 0x1f || gunzipSync(bytes).length < 4_000_000);
  await b.append("c.md", "from b\n").sync();
  const expected = { "a.md": "short\n", "c.md": `${files["c.md"]}from b\n`, "d.md": files["d.md"] };
  assert.deepEqual(await settled(a, b), expected);
  assert.ok((await a.history()).some(({ documents }) => documents["a.md"] === large("fleeting")));
  assert.ok(a.kept().length < 7_000_000, "one copy is left");
});

test("of many conflicts, the first few have a warning each", async () => {
  const files = (text) => Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`${at}.py`, text]));
  const { a, b } = await pair(files("x\n"));
  await a.write(files("a\n")).sync();
  const { result, warnings } = await b.write(files("b\n")).trySync();
  assert.deepEqual(
    [result.conflicts.length, warnings.filter(({ code }) => code === "MERGE_CONFLICT").length],
    [30, 11],
  );
});
