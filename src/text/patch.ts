import { type StructuredPatchHunk, structuredPatch } from "diff";
import { bytesInBinaryForm } from "./binary-form.js";
import { changedRegion, countLineFeeds } from "./changed-region.js";

const CONTEXT_LINES = 3;
/** The search for the shortest diff is quadratic. Past this, the changed region is shown as replaced whole. */
const MAX_EDITS = 2000;

export interface LineCounts {
  added: number;
  removed: number;
}

/** One document's unified diff, as git writes it. Undefined stands for a document that is absent. */
export function patchOf(name: string, before: string | undefined, after: string | undefined): string {
  const [oldPath, newPath] = [headerPath(`a/${name}`), headerPath(`b/${name}`)];
  const [from, to] = [before === undefined ? "/dev/null" : oldPath, after === undefined ? "/dev/null" : newPath];
  const header = [`diff --git ${oldPath} ${newPath}`];
  if (before === undefined) header.push("new file mode 100644");
  if (after === undefined) header.push("deleted file mode 100644");
  if (isBinary(before) || isBinary(after)) return `${header.join("\n")}\nBinary files ${from} and ${to} differ\n`;
  const hunks = hunksOf(before ?? "", after ?? "").map(hunkText);
  // A tab tells `patch` where a name with spaces ends.
  const ended = (path: string): string => (path.includes(" ") ? `${path}\t` : path);
  if (hunks.length > 0) header.push(`--- ${ended(from)}`, `+++ ${ended(to)}`);
  return `${[...header, ...hunks].join("\n")}\n`;
}

export function countChangedLines(before = "", after = ""): LineCounts {
  const counts = { added: 0, removed: 0 };
  if (isBinary(before) || isBinary(after)) return counts;
  for (const line of hunksOf(before, after).flatMap((hunk) => hunk.lines)) {
    if (line.startsWith("+")) counts.added++;
    if (line.startsWith("-")) counts.removed++;
  }
  return counts;
}

const isBinary = (text = ""): boolean => text.includes("\0") || bytesInBinaryForm(text) !== undefined;

/** Quoted only where it must be, so that Chinese names stay readable. */
function headerPath(path: string): string {
  const octal = (character: string): string =>
    [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  const escaped = path.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, octal);
  return escaped === path ? path : `"${escaped}"`;
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  if (before === after) return [];
  // Only the changed region and its context are split into lines.
  const { start, beforeEnd, afterEnd } = changedRegion(before, after);
  let [from, to] = [start, beforeEnd];
  for (let line = 0; line < CONTEXT_LINES; line++) {
    from = from < 2 ? 0 : before.lastIndexOf("\n", from - 2) + 1;
    to = before.indexOf("\n", to) + 1 || before.length;
  }
  const [head, tail] = [before.slice(from, start), before.slice(beforeEnd, to)];
  const [old, now] = [before.slice(start, beforeEnd), after.slice(start, afterEnd)];
  const worthSearching = old !== "" && now !== "" && Math.abs(countLineFeeds(old) - countLineFeeds(now)) <= MAX_EDITS;
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_EDITS };
  const shortest = worthSearching
    ? structuredPatch("", "", head + old + tail, head + now + tail, undefined, undefined, options)
    : undefined;
  const skipped = countLineFeeds(before, 0, from);
  return (shortest?.hunks ?? [replacement(head, old, now, tail)]).map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skipped,
    newStart: hunk.newStart + skipped,
  }));
}

function replacement(head: string, old: string, now: string, tail: string): StructuredPatchHunk {
  const marked = (sign: string, text: string): string[] => {
    const lines = text.split("\n").map((line) => sign + line);
    return lines.at(-1) === sign ? lines.slice(0, -1) : [...lines, "\\ No newline at end of file"];
  };
  const lines = marked(" ", head).concat(marked("-", old), marked("+", now), marked(" ", tail));
  const count = (sign: string): number => lines.filter((line) => line[0] === " " || line[0] === sign).length;
  return { oldStart: 1, oldLines: count("-"), newStart: 1, newLines: count("+"), lines };
}

function hunkText({ oldStart, oldLines, newStart, newLines, lines }: StructuredPatchHunk): string {
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join("\n")}`;
}
