import { alignIds } from "./align.js";
import { changedRegion, countLineFeeds, countLines, lineIds, skipLines } from "./lines.js";

/** The last of so many edits takes in all the rest, so that memory does not follow the count of lines. */
const MAX_EDITS = 200_000;
/** Aligning takes up to 10 bytes a line. A changed region with more lines than this counts as replaced whole. */
const MAX_LINES = 16_000_000;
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

/** In order, and never touching. Always a true diff; the shortest one unless the texts are very far apart. */
export function lineEdits(before: string, after: string): Edit[] {
  if (before === after) return [];
  const { start, beforeEnd, afterEnd } = changedRegion(before, after);
  const line = countLineFeeds(before, 0, start);
  const [old, now] = [before.slice(start, beforeEnd), after.slice(start, afterEnd)];
  const whole: Edit = {
    before: { start, end: beforeEnd, line, lines: countLines(old) },
    after: { start, end: afterEnd, line, lines: countLines(now) },
  };
  if (old === "" || now === "" || whole.before.lines + whole.after.lines > MAX_LINES) return [whole];

  const [oldMatched, nowMatched] = alignIds(...lineIds(old, now));
  const [left, right] = [new Cursor(before, whole.before, oldMatched), new Cursor(after, whole.after, nowMatched)];
  const edits: Edit[] = [];
  while (edits.length < MAX_EDITS) {
    const shared = Math.min(left.runOf(1), right.runOf(1));
    left.take(shared);
    right.take(shared);
    if (left.remaining + right.remaining === 0) return edits;
    edits.push({ before: left.take(left.runOf(0)), after: right.take(right.runOf(0)) });
  }
  const { before: lastBefore, after: lastAfter } = edits.pop() ?? whole;
  return [...edits, { before: toEndOf(whole.before, lastBefore), after: toEndOf(whole.after, lastAfter) }];
}

function toEndOf(region: Span, { start, line }: Span): Span {
  return { start, end: region.end, line, lines: region.line + region.lines - line };
}

/** Walks the lines of one side's changed region. */
class Cursor {
  #index = 0;
  #offset: number;
  /** Where the current run of like marks ends. */
  #runEnd = 0;

  constructor(
    private readonly text: string,
    private readonly region: Span,
    private readonly matched: Uint8Array,
  ) {
    this.#offset = region.start;
  }

  get remaining(): number {
    return this.matched.length - this.#index;
  }

  /** How many lines from here on have this mark. */
  runOf(mark: 0 | 1): number {
    if (this.matched[this.#index] !== mark) return 0;
    if (this.#runEnd <= this.#index) this.#runEnd = this.matched.indexOf(1 - mark, this.#index);
    if (this.#runEnd === -1) this.#runEnd = this.matched.length;
    return this.#runEnd - this.#index;
  }

  take(lines: number): Span {
    const [start, line] = [this.#offset, this.region.line + this.#index];
    this.#offset = skipLines(this.text, start, lines);
    this.#index += lines;
    return { start, end: this.#offset, line, lines };
  }
}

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
