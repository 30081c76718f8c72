// Replays a history into our blame and into git, and compares `blame` with `git blame -M -C` on every line.
// Usage: node --import tsx bench/blame.js HISTORY.jsonl.gz
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Authorship } from "../src/history/blame.ts";
import { blamedLines, stepsThrough } from "../test/support/history.js";
import { readVersions } from "./support.js";

const versions = readVersions(process.argv[2]);
const folder = mkdtempSync(join(tmpdir(), "blame-"));
const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
const git = (args, input) => execFileSync("git", args, { cwd: folder, env, input, maxBuffer: 2 ** 30 }).toString();

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
const commits = versions.map((version, index) => {
  const previous = versions[index - 1] ?? {};
  const removed = Object.keys(previous).filter((name) => !(name in version));
  const written = Object.entries(version).filter(([name, text]) => previous[name] !== text);
  return [
    `commit refs/heads/main\ncommitter bench <> ${index} +0000\n${data(String(index))}`,
    ...removed.map((name) => `D ${name}\n`),
    ...written.map(([name, text]) => `M 644 inline ${name}\n${data(text)}`),
  ].join("");
});
git(["init", "--quiet", "--initial-branch=main"]);
git(["fast-import", "--quiet"], commits.join(""));

const authorship = new Authorship();
for await (const step of stepsThrough(versions)) authorship.add(step);

/** Why the two differ on a line. */
function reason({ text, snapshot_id: ours }, theirs, isLast) {
  if (!/[\p{L}\p{N}]/u.test(text)) return "a blank line or bare punctuation, where two alignments are as short";
  if (ours > theirs) return "git credits an older copy of the line, which stayed where it was, or aligns otherwise";
  return isLast
    ? "the line only gained its line feed"
    : "the line is older than git says: it moved, or gained a line feed";
}

const counts = { all: 0, allSame: 0, later: 0, laterSame: 0 };
const reasons = new Map();
for (const [name, document] of Object.entries(versions.at(-1))) {
  const porcelain = git(["blame", "-M", "-C", "--line-porcelain", "main", "--", name]);
  const theirs = [...porcelain.matchAll(/^summary (\d+)$/gm)].map((match) => Number(match[1]));
  for (const line of blamedLines(authorship, name, document)) {
    const other = theirs[line.line - 1];
    const [same, later] = [other === line.snapshot_id, other > 0 || line.snapshot_id > 0];
    counts.all++;
    counts.allSame += same;
    counts.later += later;
    counts.laterSame += later && same;
    if (same) continue;
    const why = reason(line, other, line.line === theirs.length);
    reasons.set(why, [...(reasons.get(why) ?? []), `${name}:${line.line} (ours ${line.snapshot_id}, git ${other})`]);
  }
}
rmSync(folder, { recursive: true });

const share = (part, whole) => `${part} of ${whole} lines (${((100 * part) / whole).toFixed(2)}%)`;
console.log(`Agrees with git on ${share(counts.allSame, counts.all)}.`);
console.log(`Of those that either dates after the first version: ${share(counts.laterSame, counts.later)}.`);
for (const [why, lines] of reasons) console.log(`${lines.length}: ${why}\n  ${lines.slice(0, 5).join("\n  ")}`);
