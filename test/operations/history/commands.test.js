// blame, lost, revert, cat and view through the executable.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { EXECUTABLE, localAgent, temporaryFolder } from "../../support/agent.js";
import { NO_INPUT, onTerminal, scriptArguments } from "../../support/terminal.js";

const dataOf = (path) =>
  gunzipSync(Buffer.from(/id="data">([^<]*)/.exec(readFileSync(path, "utf8"))[1], "base64")).toString();

async function result(agent, ...words) {
  const { code, stdout, stderr } = await agent.command(words);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

test("a session is undone in a synced folder, and the next sync keeps the unsaved edit alone", async () => {
  const [agent, dir] = [localAgent(), temporaryFolder()];
  const [notes, image] = [join(dir, "MEMORY.md"), join(dir, "image.bin")];
  writeFileSync(notes, "honest\n");
  writeFileSync(image, Buffer.of(0, 255, 27));
  await result(agent, "sync", dir);
  writeFileSync(notes, "honest\nplanted\n");
  await result(agent.with({ COLONY_MEMORY_SESSION: "s1" }), "sync", dir);
  writeFileSync(notes, "honest\nplanted\nunsaved\n");
  await agent.ok({ action: "revert", session: "s1", dir });
  assert.deepEqual((await result(agent, "sync", dir)).conflicts, []);
  assert.equal(readFileSync(notes, "utf8"), "honest\nunsaved\n");
  assert.equal((await agent.command(["cat", "MEMORY.md", "--at", "now"])).stdout, "honest\nunsaved\n");
  const { stdout } = spawnSync(process.execPath, [EXECUTABLE, "cat", "image.bin"], { env: agent.env });
  assert.deepEqual(stdout, readFileSync(image));

  rmSync(image);
  assert.deepEqual((await result(agent, "restore", "--missing", "--to", dir)).written, ["image.bin"]);
});

test("a terminal gets none of the stored control codes", async () => {
  const agent = localAgent({ COLONY_MEMORY_SESSION: "s1", COLONY_MEMORY_MACHINE: "laptop" });
  const name = "a\x1b[2J.md";
  await agent.backup({ [name]: "This sentence \x1b]0;title\x07 will be dropped.\n" });
  await agent.backup({ [name]: "Kept \u202e\x1b[31m\n" });
  for (const [words, shown] of [
    [["blame", name], /^\w{6} {2}\d{4}-.*laptop.*s1\n {2}1 {2}Kept \\u202e\\u001b\[31m\n$/],
    [["lost"], /^a\\u001b\[2J.md {2}last in \w{6}, removed in \w{6} .*\n {2}This sentence \\u001b/],
    [["cat", name], /^Kept \\u202e/],
    [["revert", "latest"], /^Stored \w{6}\..*\n {2}~ a\\u001b/],
    [["view", "--no-open"], /^Wrote .*default.html: 3 snapshots.*\n.*plain text/],
  ]) {
    const output = onTerminal(agent, words, { NO_COLOR: "1" });
    assert.match(output, shown);
    assert.ok(!["\x1b", "\x07", "\u202e"].some((code) => output.includes(code)));
  }
});

test("the page is private and replaces no other file, and purged text is in no answer and no page", async () => {
  const agent = localAgent();
  await agent.backup({ "a.md": "The token is sk-leaked here.\n", "b.md": "A dropped note has sk-leaked too.\n" });
  await agent.backup({ "a.md": "The token is sk-leaked here.\n" }, { message: "sk-leaked" });
  const { path } = await result(agent, "view");
  assert.equal(statSync(path).mode & 0o777, 0o600);
  assert.match(dataOf(path), /sk-leaked/);
  writeFileSync(join(agent.home, "notes.md"), "mine");
  assert.match((await agent.command(["view", "--out", "notes.md"])).stderr, /is not a page/);

  await agent.ok({ action: "purge", text: "sk-leaked" });
  assert.equal(existsSync(path), false);
  const answers = [await result(agent, "blame", "a.md"), await result(agent, "lost")].map((answer) => answer[0].text);
  await result(agent, "revert", "latest");
  answers.push(
    (await agent.command(["cat", "b.md"])).stdout,
    dataOf((await result(agent, "view", "--out", "p.html")).path),
  );
  for (const answer of answers) assert.ok(/token|dropped/.test(answer) && !answer.includes("sk-leaked"), answer);
});

test("the log of one file says that the lines counted are that file's", async () => {
  const agent = localAgent();
  await agent.backup({ "a.md": "one\n", "b.md": "two\nthree\n" });
  assert.match(onTerminal(agent, ["log", "a.md"], { NO_COLOR: "1" }), /2 files {2}\+1 -0 {2}in a\.md/);
});

test("memory follows bytes, not the count of lines", async () => {
  const agent = localAgent();
  const lines = "a\nb\nc\n".repeat(500_000);
  await agent.backup({ "big.md": `${lines}This sentence will go.\n` });
  await agent.backup({ "big.md": `first\n${lines}last\n` });
  const small = agent.with({ NODE_OPTIONS: "--max-old-space-size=64" });
  assert.deepEqual((await result(small, "log"))[0].lines, { added: 2, removed: 1 });
  assert.ok((await result(small, "diff")).patch.endsWith("+last\n"));
  assert.equal((await result(small, "blame", "big.md", "--match", "last"))[0].line, 1_500_002);
  assert.match((await result(small, "lost"))[0].text, /This sentence will go/);
  assert.ok((await result(small, "view")).bytes > 0);
  await agent.backup({ "big.md": "gone\n" });
  const options = { env: { ...small.env, NO_COLOR: "1" }, stdio: NO_INPUT, maxBuffer: Infinity };
  assert.match(String(spawnSync("script", scriptArguments(["diff"]), options).stdout.subarray(-40)), /\+gone/);
});
