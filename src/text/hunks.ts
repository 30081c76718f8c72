import type { Edit } from "./line-diff.js";
import { countLines, skipLines } from "./line-ids.js";

const CONTEXT_LINES = 3;

/** Edits that lie close together. Its spans take in the unchanged lines around them. */
export interface Hunk extends Edit {
  edits: Edit[];
}

export function hunksOf(before: string, edits: readonly Edit[]): Hunk[] {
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
    for (let line = 0; line < CONTEXT_LINES; line++) start = start < 2 ? 0 : before.lastIndexOf("\n", start - 2) + 1;
    const head = before.slice(start, first.before.start);
    const tail = before.slice(last.before.end, skipLines(before, last.before.end, CONTEXT_LINES));
    const widened = (side: keyof Edit) => {
      const line = first[side].line - countLines(head);
      const lines = last[side].line + last[side].lines + countLines(tail) - line;
      return { start: first[side].start - head.length, end: last[side].end + tail.length, line, lines };
    };
    return { before: widened("before"), after: widened("after"), edits: group };
  });
}
