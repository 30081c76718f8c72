// Times diff and search over a long history against a restore, each as a whole process with a warm cache.
// Usage: npm run build && node --import tsx bench/history.js HISTORY.jsonl.gz [FORMAT]
// The file has one version a line, as {changes: {name: text or null}}.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { gunzipSync } from "node:zlib";
import { answer } from "../src/operations/run.ts";
import { EXECUTABLE, localAgent } from "../test/support/agent.js";

const ROUNDS = 11;
const [path, format = "2"] = process.argv.slice(2);
if (!path) {
  console.error("Usage: node --import tsx bench/history.js HISTORY.jsonl.gz [FORMAT]");
  process.exit(1);
}

const { env } = localAgent();
const ids = [];
for (const line of gunzipSync(readFileSync(path)).toString().trim().split("\n")) {
  const request = { action: "backup", documents: JSON.parse(line).changes, merge: true, format: Number(format) };
  const reply = await answer(request, { vault: env.COLONY_MEMORY_VAULT, home: env.COLONY_MEMORY_HOME });
  assert.equal(reply.result?.format, Number(format), reply.error?.message);
  ids.push(reply.result.snapshot_id);
}

const search = (query, history) => ({ action: "search", query, history });
const cases = {
  restore: { action: "restore" },
  "diff, newest": { action: "diff" },
  "diff, oldest to newest": { action: "diff", base: ids[0] },
  "search, newest": search("sqlite full-text search"),
  "search, history": search("sqlite full-text search", true),
  "search, history, a sentence": search("how do I use python to run a command with a timeout?", true),
  "search, history, the word 'the'": search("the", true),
  "list with lines (log)": { action: "list_snapshots", lines: true },
};

function time(request) {
  const start = performance.now();
  const run = spawnSync(process.execPath, [EXECUTABLE], { env, input: JSON.stringify(request), maxBuffer: 2 ** 30 });
  const elapsed = performance.now() - start;
  assert.equal(run.status, 0, String(run.stdout.subarray(0, 500)));
  return elapsed;
}

// The cases take turns, so that a busy moment slows them all. The first round only warms the cache.
const rounds = Array.from({ length: ROUNDS + 1 }, () => Object.values(cases).map(time)).slice(1);
const median = (column) => rounds.map((round) => round[column]).sort((a, b) => a - b)[ROUNDS >> 1];
console.log(`${ids.length} versions, format ${format}; Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`);
for (const [column, name] of Object.keys(cases).entries()) {
  const ratio = (median(column) / median(0)).toFixed(2);
  console.log(`${name.padEnd(34)}${median(column).toFixed(0).padStart(6)} ms  ${ratio} × restore`);
}
