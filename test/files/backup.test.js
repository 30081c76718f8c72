import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import Database from "libsql";
import { BINARY_PREFIX, bytesOf, documentOf } from "../../src/text/binary-form.ts";
import { localAgent, temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf, inBothFormats, memory } from "../support/folders.js";

const skipped = (reply) =>
  (reply.warnings ?? []).filter(({ code }) => code === "SKIPPED_FILE").map(({ message }) => /"(.*?)"/.exec(message)[1]);

inBothFormats("every file comes back byte for byte", async (format) => {
  const { ok } = memory({ format });
  const binary = Buffer.from([0x89, 0x50, 0, 0xff]);
  const source = folderOf({
    "MEMORY.md": "\ufeffone\r\ntwo\rthree",
    "notes/记忆 🧠.md": "绿茶\n",
    "latin1.txt": Buffer.from("café", "latin1"),
    "utf16.txt": Buffer.from("\ufeffhello", "utf16le"),
    "half-a-pair": Buffer.from([0xed, 0xa0, 0x80]),
    "image.png": binary,
    "looks-binary.txt": documentOf(binary),
    "looks-doubly-binary.txt": documentOf(Buffer.from(documentOf(binary))),
    "looks-nearly-binary.txt": `${BINARY_PREFIX}aGk=`,
    ["__proto__"]: "a name",
    "...": "dots",
    "line\nfeed [1] *.md": "odd",
    empty: "",
  });
  const stored = await ok("backup", { from: [source] });
  assert.equal(stored.format, format);
  const target = join(temporaryFolder(), "new/place");
  assert.equal((await ok("restore", { to: target })).written.length, 13);
  assert.deepEqual(contentOf(target, null), contentOf(source, null));
  assert.equal((await ok("restore"))["image.png"], "data:application/octet-stream;base64,iVAA/w==");
  assert.equal((await ok("backup", { from: target, skip_unchanged: true })).snapshot_id, stored.snapshot_id);
});

test("files and documents map one to one", () => {
  const wrapped = fc.tuple(fc.uint8Array(), fc.nat(3), fc.constantFrom("", "\n", "=")).map(([start, depth, end]) => {
    let bytes = Buffer.from(start);
    for (let level = 0; level < depth; level++) bytes = Buffer.from(BINARY_PREFIX + bytes.toString("base64") + end);
    return bytes;
  });
  fc.assert(fc.property(wrapped, (bytes) => bytesOf(documentOf(bytes)).equals(bytes)));
  fc.assert(fc.property(wrapped, (bytes) => documentOf(bytesOf(bytes.toString())) === bytes.toString()));
});

const CLUTTERED = {
  "MEMORY.md": "m",
  "MEMORY.md.lock": "",
  "run.log": "l",
  "data.JSON": "{}",
  ".git/config": "g",
  "app/node_modules/x.js": "n",
  ".env": "KEY=1",
  "auth.json": "{}",
  "credentials/token": "t",
  "credentials/README.md": "r",
  "tls/site.pem": "p",
  "identity.txt": `# created: today\nAGE-SECRET-KEY-1${"Q".repeat(58)}\n`,
};

test("clutter is listed and secrets are warned of", async () => {
  const source = folderOf(CLUTTERED);
  symlinkSync(".env", join(source, "innocent.md"));
  const reply = await memory().ask("backup", { from: [source] });
  assert.deepEqual(reply.result.doc_names, ["MEMORY.md", "data.JSON", "run.log"]);
  assert.deepEqual(reply.result.excluded, [".git/", "MEMORY.md.lock", "app/node_modules/"]);
  const secrets = [".env", "auth.json", "credentials/", "identity.txt", "innocent.md", "tls/site.pem"];
  assert.deepEqual(skipped(reply).sort(), secrets);
});

test("patterns leave out more, and bring back only what they name", async () => {
  const { ok } = memory();
  const source = folderOf(CLUTTERED);
  const taken = async (args) => (await ok("backup", { from: [source], dry_run: true, ...args })).doc_names.join(" ");
  assert.equal(await taken({ exclude: ["*.log", "!*.pem", "!.env"] }), ".env MEMORY.md data.JSON tls/site.pem");
  assert.equal(await taken({ exclude: ["*.*", "!credentials/README.md"] }), "credentials/README.md");
  assert.equal(await taken({ exclude: ["*.*", "!credentials/"] }), "credentials/token");
  assert.equal(await taken({ exclude: ["*", "!*/", "!*.md", "!*.json"] }), "MEMORY.md");
  assert.equal(await taken({ extensions: [".md", "json"] }), "MEMORY.md data.JSON");
  assert.equal(await taken({ from: [join(source, "run.log")], extensions: [".md"] }), "run.log");
  const lines = "\ufeff*.log\r\n# a comment\r\n/.colony*\r\n!identity.txt\r\n";
  for (const encoding of ["utf8", "utf16le"]) {
    writeFileSync(join(source, ".colony-memory-ignore"), lines, encoding);
    assert.equal(await taken(), "MEMORY.md data.JSON identity.txt");
  }
  assert.equal(await taken({ exclude: ["!run.log", "identity.txt"] }), "MEMORY.md data.JSON run.log");
});

test("what cannot be taken is warned of, and a link to a file is followed", async () => {
  const { ask, ok } = memory();
  const source = folderOf({ "a.md": "a", "..\\up.md": "u" });
  symlinkSync(join(folderOf({ real: "linked" }), "real"), join(source, "link.md"));
  for (const [name, target] of Object.entries({ broken: "nowhere", loop: "loop", up: ".." })) {
    symlinkSync(target, join(source, name));
  }
  execFileSync("mkfifo", [join(source, "pipe")]);
  const expected = ["..\\\\up.md", "broken", "loop", "pipe", "up"];
  // Other systems refuse to make such a name.
  if (process.platform === "linux") {
    writeFileSync(Buffer.concat([Buffer.from(`${source}/z`), Buffer.from([0xe9])]), "x");
    expected.push("z\ufffd");
  }
  assert.deepEqual(skipped(await ask("backup", { from: [source] })).sort(), expected);
  assert.deepEqual(await ok("restore"), { "a.md": "a", "link.md": "linked" });
});

test("a bad source is an error, and stores nothing", async () => {
  const { fails, vault } = memory();
  const [good, other] = [folderOf({ "a.md": "1" }), folderOf({ "a.md": "2" })];
  const huge = folderOf({ huge: "" });
  truncateSync(join(huge, "huge"), 65 * 1024 * 1024);
  await fails("backup", { from: [good, join(good, "missing")] }, "FILE_ERROR", /missing.*ENOENT/);
  await fails("backup", { from: [good, temporaryFolder()] }, "INVALID_ARGS", /empty/);
  await fails("backup", { from: [good], exclude: ["*"] }, "INVALID_ARGS", /left out 1/);
  await fails("backup", { from: [good, other] }, "INVALID_ARGS", /both be stored as "a.md"/);
  await fails("backup", { from: [good, huge] }, "INPUT_TOO_LARGE", /huge/);
  await fails("backup", { from: [""] }, "INVALID_ARGS", /must not be empty/);
  await fails("backup", { from: [good], documents: { a: "" } }, "INVALID_ARGS", /not both/);
  await fails("backup", { documents: { a: "" }, exclude: ["a"] }, "INVALID_ARGS", /only together with from/);
  assert.equal(vault.files.size, 0);
});

test("a file that is deleted during the backup is warned of", async () => {
  const source = folderOf({ "a.md": "a", "b.tmp": "b" });
  const progress = () => rmSync(join(source, "b.tmp"), { force: true });
  const reply = await memory({}, { progress }).ask("backup", { from: [source] });
  assert.deepEqual([reply.result.doc_names, skipped(reply)], [["a.md"], ["b.tmp"]]);
});

test("a request stays within COLONY_MEMORY_DIR, and a command need not", async () => {
  const base = folderOf({ "memory/a.md": "a", "memory-other/private.md": "p" });
  const [memoryDir, outside] = [join(base, "memory"), join(base, "memory-other")];
  symlinkSync(join(outside, "private.md"), join(memoryDir, "link.md"));
  symlinkSync(outside, join(memoryDir, "door"));
  const { ask, fails } = memory({ memoryDir });
  const reply = await ask("backup", { from: [memoryDir] });
  assert.deepEqual([reply.result.doc_names, skipped(reply)], [["a.md"], ["door", "link.md"]]);
  for (const path of [outside, `${memoryDir}/..`, `${memoryDir}/link.md`, `${memoryDir}/door/new`, "~"]) {
    await fails("backup", { from: [path] }, "INVALID_ARGS", /outside COLONY_MEMORY_DIR/);
    await fails("diff", { from: [path] }, "INVALID_ARGS", /outside COLONY_MEMORY_DIR/);
    await fails("restore", { to: path }, "INVALID_ARGS", /outside COLONY_MEMORY_DIR/);
  }
  const commanded = await memory({ memoryDir }, { caller: "command" }).ok("backup", { from: [memoryDir] });
  assert.deepEqual(commanded.doc_names, ["a.md", "link.md"]);
});

test("a vault inside the source is not backed up into itself", async () => {
  const source = folderOf({ "a.md": "a" });
  const agent = localAgent({ COLONY_MEMORY_VAULT: join(source, "vault") });
  await agent.ok({ action: "backup", from: [source] });
  const reply = await agent.ask({ action: "backup", from: [source] });
  assert.deepEqual([reply.result.doc_names, skipped(reply)], [["a.md"], ["vault/"]]);
});

test("a SQLite database is copied as of its last commit, or left out with a warning", async () => {
  const agent = localAgent();
  const source = folderOf({ "a.md": "a" });
  const live = new Database(join(source, "live #1.db"));
  live.exec("PRAGMA journal_mode = wal; CREATE TABLE t (v); INSERT INTO t VALUES ('committed')");
  live.exec("BEGIN; INSERT INTO t VALUES ('pending')");
  const locked = new Database(join(source, "locked.db"));
  locked.exec("CREATE TABLE t (v); BEGIN EXCLUSIVE; INSERT INTO t VALUES (1)");
  new Database(join(source, "idle.db")).exec("CREATE TABLE t (v)");

  const reply = await agent.ask({ action: "backup", from: [source] });
  assert.deepEqual([reply.result.doc_names, skipped(reply)], [["a.md", "idle.db", "live #1.db"], ["locked.db"]]);
  const target = temporaryFolder();
  await agent.restore({ to: target });
  assert.deepEqual(readFileSync(join(target, "idle.db")), readFileSync(join(source, "idle.db")));
  assert.deepEqual(new Database(join(target, "live #1.db")).prepare("SELECT v FROM t").all(), [{ v: "committed" }]);
  await agent.fails({ action: "restore", to: source, overwrite: true }, "CONFLICT", /SQLite database in use/);
  live.close();
  locked.close();
});
