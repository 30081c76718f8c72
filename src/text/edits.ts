// What a diff is made of. It runs in the viewer too.
import { countLines, type Lined, lineStart, skipLines } from "./lines.js";

const CONTEXT_LINES = 3;

/** Whole lines of a text: their offsets, the number of the first (from 0), and how many they are. */
export interface Span {
  start: number;
  end: number;
  line: number;
  lines: number;
}

/** Lines of the text before, and what stands in their place after. One of the two may be empty. */
export interface Edit {
  before: Span;
  after: Span;
}

/** Edits that lie close together. Its spans take in the unchanged lines around them. */
export interface Hunk extends Edit {
  edits: Edit[];
}

export function hunksOf(before: Lined, edits: readonly Edit[]): Hunk[] {
  const groups: Edit[][] = [];
  let lastLine = -Infinity;
  for (const edit of edits) {
    if (edit.before.line - lastLine > 2 * CONTEXT_LINES) groups.push([]);
    groups.at(-1)?.push(edit);
    lastLine = edit.before.line + edit.before.lines;
  }
  return groups.flatMap((group) => {
    const [first, last] = [group[0], group.at(-1)];
    if (!first || !last) return [];
    let start = first.before.start;
    for (let line = 0; line < CONTEXT_LINES; line++) start = lineStart(before, start - 1);
    const end = skipLines(before, last.before.end, CONTEXT_LINES);
    const [above, below] = [countLines(before, start, first.before.start), countLines(before, last.before.end, end)];
    const widened = (side: keyof Edit): Span => ({
      start: first[side].start - (first.before.start - start),
      end: last[side].end + (end - last.before.end),
      line: first[side].line - above,
      lines: above + last[side].line + last[side].lines - first[side].line + below,
    });
    return { before: widened("before"), after: widened("after"), edits: group };
  });
}
