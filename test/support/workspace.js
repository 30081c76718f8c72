import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { noise, ROOT, temporaryFolder } from "./agent.js";
import { folderOf } from "./folders.js";

/** Every entry as what it is: a link's words, or a mode with the content. */
function treeOf(folder, prefix = "") {
  const entries = readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return [[prefix + name, `-> ${readlinkSync(path)}`]];
    const mode = (stats.mode & 0o777).toString(8);
    if (stats.isDirectory()) return [[`${prefix}${name}/`, mode], ...Object.entries(treeOf(path, `${prefix}${name}/`))];
    return [[prefix + name, `${mode} ${readFileSync(path, "hex")}`]];
  });
  return Object.fromEntries(entries);
}

export function rowsOf(path) {
  const script = `console.log(JSON.stringify(new (require("libsql"))(process.argv[1]).prepare("SELECT v FROM t").pluck().all()))`;
  return JSON.parse(execFileSync(process.execPath, ["-e", script, path], { cwd: ROOT }));
}

/** Another process that has run this SQL, and keeps the database open. */
export async function connection(t, path, sql) {
  const script = `globalThis.db = new (require("libsql"))(process.argv[1]); db.exec(process.argv[2]); console.log(); process.stdin.resume()`;
  const child = spawn(process.execPath, ["-e", script, path, sql], { cwd: ROOT, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  await once(child.stdout, "data");
  return { kill: () => child.kill("SIGKILL") && once(child, "exit") };
}

/** A realistic workspace goes up by this agent's auto-backup, and comes back equal on a second machine. */
export async function checkWorkspaceRoundTrip(t, agent) {
  const workspace = folderOf({
    "AGENTS.md": "# Rules\n",
    "memory/2026-01-05.md": "- Met Ana.\n",
    "memory.jsonl": '{"fact":"tea"}\n',
    "oauth-notes.md": "How sign-in works.\n",
    "token-usage.json": '{"tokens":12}',
    "scripts/run.sh": "#!/bin/sh\necho ran\n",
    "scripts/tidy.py": "pass\n",
    "private/diary.md": "Mine.\n",
    "avatar.png": Buffer.from([0x89, 0x50, 0, 0xff]),
    ".colony-memory-ignore": "./drafts\n",
    "drafts/a.md": "draft",
    ".venv/lib/big.so": noise(100_000),
    "google_token.json": "{}",
    "mcp-tokens/calendar.json": "{}",
  });
  const at = (name) => join(workspace, name);
  mkdirSync(at("inbox"));
  for (const [name, mode] of Object.entries({
    "scripts/run.sh": 0o755,
    private: 0o700,
    "private/diary.md": 0o600,
    "memory.jsonl": 0o664,
  }))
    chmodSync(at(name), mode);
  const links = {
    "CLAUDE.md": "AGENTS.md",
    "scripts/today.md": "../memory/2026-01-05.md",
    notes: "memory",
    shared: folderOf({ "a.md": "" }),
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, at(name));
  const longAgo = new Date("2026-01-05T10:00:00Z");
  utimesSync(at("memory/2026-01-05.md"), longAgo, longAgo);
  await connection(t, at("facts.db"), "PRAGMA journal_mode = wal; CREATE TABLE t (v); INSERT INTO t VALUES ('live')");

  const first = agent.with({ COLONY_MEMORY_DIR: workspace });
  const up = await first.command(["auto-backup"]);
  assert.equal(up.code, 0, up.stderr);
  const { excluded, skipped } = JSON.parse(up.stdout);
  assert.deepEqual(excluded, [".venv/", "drafts/", "facts.db-shm", "facts.db-wal"]);
  assert.deepEqual(
    skipped.map(({ name }) => name),
    ["google_token.json", "mcp-tokens/", "shared"],
  );
  for (const { name } of skipped) assert.ok(up.stderr.includes(`"${name}"`), up.stderr);

  const copy = join(temporaryFolder(), "workspace");
  const second = first.elsewhere({ COLONY_MEMORY_DIR: copy });
  const down = await second.command(["auto-restore"]);
  assert.deepEqual([down.code, down.stderr], [0, ""]);
  const without = (tree, names) =>
    Object.entries(tree).filter(([name]) => !names.some((start) => name.startsWith(start)));
  const named = [...excluded, ...skipped.map(({ name }) => name)];
  assert.deepEqual(without(treeOf(copy), ["facts.db"]), without(treeOf(workspace), [...named, "facts.db"]));
  assert.deepEqual(lstatSync(join(copy, "memory/2026-01-05.md")).mtime, longAgo);
  assert.equal(execFileSync(join(copy, "scripts/run.sh"), { encoding: "utf8" }), "ran\n");

  utimesSync(join(copy, "AGENTS.md"), longAgo, longAgo);
  const again = await second.command(["auto-backup"]);
  assert.deepEqual([JSON.parse(again.stdout).unchanged, again.stderr], [true, ""]);
  assert.deepEqual(rowsOf(join(copy, "facts.db")), ["live"]);
}
