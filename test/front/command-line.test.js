import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { generateSecret } from "../../src/crypto/age.ts";
import { argumentsFrom, grammarOf } from "../../src/front/cli/arguments.ts";
import { COMMANDS, loadCommand } from "../../src/front/cli/commands.ts";
import { parseFlags } from "../../src/front/cli/flags.ts";
import { GLOBAL_FLAGS } from "../../src/front/cli/global-flags.ts";
import { commandHelp } from "../../src/front/cli/help.ts";
import { argumentsOf, parseArguments } from "../../src/operations/arguments.ts";
import { perform } from "../../src/operations/run.ts";
import { VERSION } from "../../src/version.ts";
import { colonyAgent, finished, localAgent, ROOT, temporaryFolder } from "../support/agent.js";
import { contentOf, folderOf } from "../support/folders.js";
import { NO_INPUT, onTerminal, scriptArguments } from "../support/terminal.js";

const commands = new Map(await Promise.all(COMMANDS.map(async (name) => [name, await loadCommand(name)])));

function parse(name, ...words) {
  const grammar = grammarOf(commands.get(name));
  return parseFlags(words, { ...grammar, flags: { ...GLOBAL_FLAGS, ...grammar.flags } });
}

async function result(agent, words, input) {
  const { code, stdout, stderr } = await agent.command(words, input);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

test("every argument of every operation has a flag in its help", () => {
  for (const [name, operation] of commands) {
    const help = commandHelp("colony-memory", name, operation);
    for (const argument of Object.keys(operation.args.shape))
      assert.ok(help.includes(`--${argument.replaceAll("_", "-")}`));
  }
});

test("every example in the help and the manual is a valid command", () => {
  const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
  const manual = pages.filter((page) => page.endsWith(".md")).map((page) => readFileSync(join(ROOT, page), "utf8"));
  const help = [...commands].map(([name, operation]) => commandHelp("colony-memory", name, operation));
  const blocks = manual.join("\n").match(/^```sh\n.*?^```/gms);
  const lines = [
    ...help.join("\n").match(/(?<=^ {2}colony-memory ).*/gm),
    ...blocks.join("\n").match(/(?<=^colony-memory )[a-z].*/gm),
  ];
  for (const line of lines) {
    const words = line.replace(/ +([#|<>]|&&) .*/, "").match(/(?:'[^']*'|"[^"]*"|\S)+/g);
    const [name, ...rest] = words.map((word) => word.replace(/^['"]|['"]$/g, ""));
    const operation = commands.get(name.replaceAll("_", "-"));
    assert.ok(operation, line);
    // A lone dash would read this test's stdin.
    const parsed = parse(name.replaceAll("_", "-"), ...rest.map((word) => (word === "-" ? "piped" : word)));
    const { action: _, ...given } = argumentsFrom(parsed, grammarOf(operation));
    assert.doesNotThrow(() => parseArguments(name, argumentsOf(operation, "command"), given), line);
  }
});

test("flags in each of their spellings", () => {
  for (const [words, flags, positionals = []] of [
    [["backup", "--from", "a", "b", "--from=c", "--prune_keep", "3"], { from: ["a", "b", "c"], "prune-keep": "3" }],
    [["backup", "--exclude", "x", "folder"], { exclude: ["x"] }, ["folder"]],
    [["backup", "--from", "a", "--exclude", "x", "y"], { from: ["a"], exclude: ["x", "y"] }],
    [["backup", "-m", "- a note", "--no-skip_unchanged"], { message: "- a note", "skip-unchanged": false }],
    [["backup", "--message=--from_x", "--merge=false"], { message: "--from_x", merge: false }],
    [["restore", "--verify", "false", "--overwrite"], { verify: false, overwrite: true }],
    [["search", "-> x", "--history", "--", "--no_such", "-n"], { history: true }, ["-> x", "--no_such", "-n"]],
  ]) {
    assert.deepEqual(parse(...words), { flags, positionals });
  }
});

test("a mistake is named on stderr, with nothing on stdout and nothing stored", async () => {
  const agent = localAgent();
  for (const [words, cause] of [
    [["bakup"], /UNKNOWN_ACTION.*Did you mean backup/],
    [["backup", "--prunekeep=private"], /Did you mean --prune-keep/],
    [["backup", "--label", "--json"], /--label needs a value/],
    [["backup", "--merge=private"], /true or false/],
    [["backup", "--documents", "{private"], /INVALID_JSON/],
    [["prune", "--keep", ""], /keep must be a number/],
    [["prune", "private"], /belongs to no flag/],
    [["status", "--secret", "private"], /no flag "--secret"/],
    [["--api-key", "private", "status"], /no flag "--api-key"/],
    [["--json", "bakup"], /UNKNOWN_ACTION/],
    [["status", "--vault", "private"], /INVALID_CONFIG: --vault must be/],
    [["--accept-rollback"], /needs a command/],
  ]) {
    const { code, stdout, stderr } = await agent.command(words);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, cause);
    assert.doesNotMatch(stderr, /private/);
  }
  assert.equal(JSON.parse((await agent.command(["restore", "--json"])).stderr).error.code, "SnapshotNotFound");
  assert.equal(existsSync(agent.env.COLONY_MEMORY_VAULT), false);
});

test("piped, a command prints the bare result, and warnings go to stderr", async () => {
  const agent = localAgent();
  const folder = folderOf({ "a.md": "a", ".env": "x" });
  const { stdout, stderr } = await agent.command(["backup", folder, "--expect-latest", "none"]);
  assert.match(stderr, /^warning SKIPPED_FILE: .*\.env/);
  assert.equal((await result(agent, ["backup", folder])).snapshot_id, JSON.parse(stdout).snapshot_id);
  assert.match((await agent.command(["backup", folder, "--expect-latest", "null"])).stderr, /CONFLICT/);
  await result(agent, ["backup", "--merge", "--documents", "-"], '{"b":"b"}');
  await result(agent, ["backup", "--merge", "--documents", `@${join(folderOf({ f: '{"a.md":null}' }), "f")}`]);
  assert.deepEqual(await result(agent, ["restore"]), { b: "b" });
  await result(agent, ["--label", "other", "backup", folder]);
  const counts = [["list"], ["list_snapshots", "-n", "2"], ["restore", "--list"], ["log"], ["log", "b"]];
  const lists = await Promise.all(counts.map((words) => result(agent, words)));
  assert.deepEqual(
    lists.map((list) => list.length),
    [4, 2, 3, 3, 1],
  );
  assert.equal((await agent.command(["--version"])).stdout, `colony-memory ${VERSION}\n`);
  assert.match((await agent.command(["help", "diff"])).stdout, /Usage: colony-memory diff/);
});

test("text on stdin loses the mark and the line ends that an editor added", async () => {
  const agent = localAgent();
  await agent.backup({ a: "key tok_123 leaked" });
  const saved = Buffer.from("\ufefftok_123\r\n\r\n", "utf16le");
  assert.deepEqual(await result(agent, ["purge", "--text", "-"], saved), { snapshots_changed: 1 });
  assert.doesNotMatch((await agent.restore()).a, /tok_123/);
});

test("a setting's flag outranks its variable, also for a request on stdin", async () => {
  const agent = localAgent();
  const vault = ["--vault", temporaryFolder()];
  await result(agent, vault, '{"action":"backup","documents":{"a":"1"}}');
  assert.deepEqual(await result(agent, ["restore", ...vault]), { a: "1" });
  assert.equal(await result(agent, ["latest"]), null);
});

test("a terminal gets tables and colours, and none of the user's control characters", async () => {
  const agent = localAgent();
  const title = "\x1b]0;title\x07\x9b\u202e";
  await agent.backup({ [`a${title}`]: "old\n" });
  await agent.backup({ [`a${title}`]: `new ${title}\n` }, { message: `note ${title}` });
  const coloured = onTerminal(agent, ["diff"]);
  assert.ok(coloured.includes("\x1b[31m-old\x1b[39m\n\x1b[32m+new \\u001b]0;title"), coloured);
  for (const [words, expected] of [
    [["diff"], /^-old\n\+new/m],
    [["list"], /^SNAPSHOT +TIME +LABEL.*\n\d{8}T.* note /],
    [["log"], /^[0-9a-f]{6} .* 1 file {2}\+1 -1 {2}\S+\n {2}note .*\n {2}~ a/],
    [["search", "old", "--history"], /:1 {2}removed; last in \d{8}T.*\n {2}old/],
    [["restore"], /^==> a.*\nnew/],
    [["restore", "--to", temporaryFolder()], /^Wrote 1 file/],
    [["latest"], /^message +note/m],
    [["latest", "--json"], /^ {2}"message": "note/m],
    [["backup", folderOf({ [title]: "" }), "--dry-run"], /^Would store 1 file/],
    [["status", "--detail"], /used; no quota.\n\nLABEL .*\ndefault /],
  ]) {
    const shown = onTerminal(agent, words, { NO_COLOR: "1" });
    assert.match(shown, expected);
    assert.doesNotMatch(shown.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
  }
});

test("slow work shows progress on a terminal, and erases it", async (t) => {
  const { agent } = await colonyAgent(t, {}, { delay: 150 });
  const words = ["backup", folderOf({ a: "" })];
  const { stdout } = await finished(spawn("script", scriptArguments(words), { env: agent.env, stdio: NO_INPUT }));
  const [, progress, ...later] = stdout.split("\r\x1b[K");
  assert.match(stripVTControlCharacters(progress), /^\[\d+ s\] [A-Z].+$/);
  assert.match(later.at(-1), /^Stored /);
  assert.equal((await agent.command(words)).stderr, "");
});

test("each kind of long work names its steps", async () => {
  const [steps, folder, secretFile] = [[], folderOf({ "a.md": "leak" }), join(temporaryFolder(), "new.key")];
  const options = { home: temporaryFolder(), vault: "local", secret: await generateSecret() };
  writeFileSync(secretFile, await generateSecret());
  for (const [name, args, expected] of [
    ["backup", { from: [folder] }, /Reading a.md.*Storing/],
    ["restore", { to: temporaryFolder() }, /Writing file 1 of 1/],
    ["sync", { dir: temporaryFolder() }, /Syncing.*Writing file 1 of 1/],
    ["verify", {}, /Checking snapshot 1 of 1/],
    ["view", { open: false }, /Reading snapshot 1/],
    ["copy", { to_vault: temporaryFolder() }, /Copying default/],
    ["purge", { text: "leak" }, /Rewriting snapshot 1 of 1/],
    ["rekey", { new_secret_file: secretFile }, /Encrypting default anew.*Rewriting snapshot 1 of 1/],
  ]) {
    const progress = (step) => steps.push(step);
    const reply = await perform(name, await loadCommand(name), args, options, { caller: "command", progress });
    assert.equal(reply.status, "ok", reply.error?.message);
    assert.match(steps.splice(0).join(), expected);
  }
});

test("the old plugin's cron and boot lines keep working", () => {
  const agent = localAgent();
  const old = (...words) => {
    const program = join(ROOT, "bin/colony-memory-hermes.js");
    const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...words], { env: agent.env });
    assert.equal(status, 0, String(stderr));
    return JSON.parse(stdout);
  };
  folderOf({ "SOUL.rst": "s", "memory/sub/a.MD": "a", "memory/run.py": "", "memory/a.md.bak.1": "" }, agent.home);
  const stored = old("backup", "--from", "~/SOUL.rst", "--from", "~/memory", temporaryFolder(), "--prune", "14");
  assert.deepEqual(stored.doc_names, ["SOUL.rst", "sub/a.MD"]);
  const target = folderOf({ "SOUL.rst": "stale" });
  old("restore", "--to", target, "--snapshot-id", stored.snapshot_id, "--no-verify");
  assert.deepEqual(contentOf(target), { "SOUL.rst": "s", "sub/a.MD": "a" });
  assert.deepEqual(old("restore", "--list"), old("list", "--label", "default"));
  assert.ok(old("status").used_bytes > 0);
});
