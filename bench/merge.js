// Pairs of the notebook's real edits, merged by us and by git: node --import tsx bench/merge.js til-history.jsonl.gz
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { changesOf } from "../src/text/merge/regions.ts";
import { mergeFile } from "../test/support/diff.js";
import { folderOf } from "../test/support/folders.js";
import { printTable, readVersions } from "./support.js";

/** So that the one file that changes in most versions does not decide the figures. */
const MAX_PAIRS_A_FILE = 40;

const histories = new Map();
for (const documents of readVersions(process.argv[2])) {
  for (const [name, text] of Object.entries(documents)) {
    const history = histories.get(name) ?? [];
    if (history.at(-1) !== text) histories.set(name, [...history, text]);
  }
}

/** The edit from `before` to `after` alone, made on `base`. An edit of lines that the base lacks cannot be moved. */
function transplanted(base, before, after) {
  const [lines, old] = [base.split("\n"), before.split("\n")];
  const earlier = changesOf(lines, old, "theirs");
  for (const { from, to, added } of changesOf(old, after.split("\n"), "ours").reverse()) {
    let shift = 0;
    for (const change of earlier) {
      const [start, end] = [change.from + shift, change.from + shift + change.added.length];
      if (from < end && to > start) return undefined;
      if (end <= from) shift += change.added.length - (change.to - change.from);
    }
    lines.splice(from - shift, to - from, ...added);
  }
  return lines.join("\n");
}

/** Two edits of one version: each later edit beside the first, and all of them together beside the first. */
function* pairsIn(history) {
  for (const [index, base] of history.slice(0, -2).entries()) {
    const theirs = history[index + 1];
    for (let later = index + 2; later < history.length; later++) {
      yield { base, theirs, ours: transplanted(base, history[later - 1], history[later]) };
      yield { base, theirs, ours: history[later] };
    }
  }
}

const counts = { pairs: 0, clean: 0, unlikeGit: 0, conflicts: 0, lost: 0, returned: 0 };
const folder = folderOf({});
for (const [name, history] of histories) {
  const pairs = [...pairsIn(history.slice(0, 30))].filter(({ base, ours }) => ours !== undefined && ours !== base);
  for (const texts of pairs.slice(0, MAX_PAIRS_A_FILE)) {
    const { document, lost } = mergeFile(name, texts);
    const paths = ["ours", "base", "theirs"].map((side) => join(folder, side));
    folderOf(texts, folder);
    const git = spawnSync("git", ["merge-file", "-p", ...paths], { encoding: "utf8" });
    if (git.error) throw git.error;
    const [base, ours, theirs, merged] = [texts.base, texts.ours, texts.theirs, document].map(
      (text) => new Set(text.split(/\r?\n/)),
    );
    counts.pairs++;
    if (git.status === 0) counts.clean++;
    if (git.status === 0 && git.stdout.trimEnd() !== document.trimEnd()) counts.unlikeGit++;
    if (lost) counts.conflicts++;
    else counts.lost += [...ours, ...theirs].filter((line) => line && !base.has(line) && !merged.has(line)).length;
    counts.returned += [...merged].filter((line) => line && !ours.has(line) && !theirs.has(line)).length;
  }
}
printTable(
  ["Pairs", "Clean in git", "Of those, unlike git", "Conflicts for us", "Added lines lost", "Removed lines back"],
  [Object.values(counts)],
);
process.exitCode = counts.unlikeGit + counts.lost + counts.returned > 0 ? 1 : 0;
