import { bytesInBinaryForm } from "./binary-form.js";
import { type Hunk, hunksOf, lineEdits, type Span } from "./line-diff.js";
import { countLines } from "./lines.js";

const LINE_FEED = 10;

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
  const [old, now] = [before ?? "", after ?? ""];
  const hunks = hunksOf(old, lineEdits(old, now)).map((hunk) => hunkText(hunk, old, now));
  // A tab tells `patch` where a name with spaces ends.
  const ended = (path: string): string => (path.includes(" ") ? `${path}\t` : path);
  if (hunks.length > 0) header.push(`--- ${ended(from)}`, `+++ ${ended(to)}`);
  return `${header.join("\n")}\n${hunks.join("")}`;
}

export function countChangedLines(before = "", after = ""): LineCounts {
  const counts = { added: 0, removed: 0 };
  if (isBinary(before) || isBinary(after)) return counts;
  for (const edit of lineEdits(before, after)) {
    counts.added += edit.after.lines;
    counts.removed += edit.before.lines;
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

function hunkText(hunk: Hunk, before: string, after: string): string {
  const range = ({ line, lines }: Span): string => `${lines === 0 ? line : line + 1},${lines}`;
  const pieces = [`@@ -${range(hunk.before)} +${range(hunk.after)} @@\n`];
  let at = hunk.before.start;
  for (const edit of hunk.edits) {
    pieces.push(
      marked(" ", before.slice(at, edit.before.start)),
      marked("-", before.slice(edit.before.start, edit.before.end)),
      marked("+", after.slice(edit.after.start, edit.after.end)),
    );
    at = edit.before.end;
  }
  return pieces.join("") + marked(" ", before.slice(at, hunk.before.end));
}

/** Works on bytes, as `replaceAll` would keep a piece for each line. */
function marked(sign: string, lines: string): string {
  if (lines === "") return "";
  const bytes = Buffer.from(lines);
  const result = Buffer.allocUnsafe(bytes.length + countLines(lines));
  const mark = sign.charCodeAt(0);
  for (let from = 0, to = 0; from < bytes.length; from++) {
    if (from === 0 || bytes[from - 1] === LINE_FEED) result[to++] = mark;
    result[to++] = bytes[from] ?? 0;
  }
  return result.toString() + (lines.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
}
