import { isBinary } from "./binary-form.js";
import { type Hunk, hunksOf, type Span } from "./edits.js";
import { lineEdits } from "./line-diff.js";
import { LINE_FEED } from "./lines.js";
import { NO_TEXT, type Text } from "./text.js";
import { runsOfLines } from "./utf8.js";

const PIECE_BYTES = 1024 * 1024;

export interface LineCounts {
  added: number;
  removed: number;
}

/** One document's unified diff, as git writes it, in pieces. Undefined stands for a document that is absent. */
export function* patchOf(name: string, before: Text | undefined, after: Text | undefined): Generator<Buffer> {
  const [oldPath, newPath] = [headerPath(`a/${name}`), headerPath(`b/${name}`)];
  const [from, to] = [before ? oldPath : "/dev/null", after ? newPath : "/dev/null"];
  const header = [`diff --git ${oldPath} ${newPath}`];
  if (!before) header.push("new file mode 100644");
  if (!after) header.push("deleted file mode 100644");
  const [old, now] = [before ?? NO_TEXT, after ?? NO_TEXT];
  const hasLines = !isBinary(old) && !isBinary(now);
  const hunks = hasLines ? old.withBytes((bytes) => hunksOf(bytes, lineEdits(old, now))) : [];
  // A tab tells `patch` where a name with spaces ends.
  const ended = (path: string): string => (path.includes(" ") ? `${path}\t` : path);
  if (hunks.length > 0) header.push(`--- ${ended(from)}`, `+++ ${ended(to)}`);
  if (!hasLines) header.push(`Binary files ${from} and ${to} differ`);
  yield Buffer.from(`${header.join("\n")}\n`);
  for (const hunk of hunks) yield* hunkText(hunk, old, now);
}

export function countChangedLines(before = NO_TEXT, after = NO_TEXT): LineCounts {
  const counts = { added: 0, removed: 0 };
  if (isBinary(before) || isBinary(after)) return counts;
  for (const edit of lineEdits(before, after)) {
    counts.added += edit.after.lines;
    counts.removed += edit.before.lines;
  }
  return counts;
}

/** Quoted only where it must be, so that Chinese names stay readable. */
function headerPath(path: string): string {
  const octal = (character: string): string =>
    [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  const escaped = path.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, octal);
  return escaped === path ? path : `"${escaped}"`;
}

function* hunkText(hunk: Hunk, before: Text, after: Text): Generator<Buffer> {
  const range = ({ line, lines }: Span): string => `${lines === 0 ? line : line + 1},${lines}`;
  yield Buffer.from(`@@ -${range(hunk.before)} +${range(hunk.after)} @@\n`);
  let at = hunk.before.start;
  for (const edit of hunk.edits) {
    yield* marked(" ", before.part(at, edit.before.start));
    yield* marked("-", before.part(edit.before.start, edit.before.end));
    yield* marked("+", after.part(edit.after.start, edit.after.end));
    at = edit.before.end;
  }
  yield* marked(" ", before.part(at, hunk.before.end));
}

function* marked(sign: string, lines: Text): Generator<Buffer> {
  const mark = sign.charCodeAt(0);
  for (const run of runsOfLines(lines, PIECE_BYTES)) {
    if (run.size > PIECE_BYTES) {
      yield* [Buffer.from(sign), ...run.pieces];
      continue;
    }
    const [bytes, result] = [run.bytes(), Buffer.allocUnsafe(run.size + run.countLines())];
    for (let from = 0, to = 0; from < bytes.length; from++) {
      if (from === 0 || bytes[from - 1] === LINE_FEED) result[to++] = mark;
      result[to++] = bytes[from] ?? 0;
    }
    yield result;
  }
  if (!lines.endsLine()) yield Buffer.from("\n\\ No newline at end of file\n");
}
