import { alignIds } from "./align.js";
import type { Edit, Span } from "./edits.js";
import { lineIds } from "./line-ids.js";
import { countLines, skipLines } from "./lines.js";
import { changedRegion } from "./shared-ends.js";

/** An edit takes far more memory than a short line. */
export const MAX_EDITS = 200_000;
/** Aligning takes up to 50 bytes a line, so it looks only so many lines ahead in each text. */
const WINDOW_LINES = 2 ** 19;

/**
 * In order, and never touching. Always a true diff; the shortest one unless the texts are very far apart.
 * The last of the `most` edits takes in all the rest.
 */
export function lineEdits(before: Buffer, after: Buffer, most = MAX_EDITS): Edit[] {
  const { start, beforeEnd, afterEnd } = changedRegion(before, after);
  if (start === beforeEnd && start === afterEnd) return [];
  const line = countLines(before, 0, start);
  const left = new Cursor(before.subarray(0, beforeEnd), start, line);
  const right = new Cursor(after.subarray(0, afterEnd), start, line);
  const edits: Edit[] = [];
  const extendLast = (by: Edit): void => {
    const last = edits.pop() ?? by;
    edits.push({ before: spanning(last.before, by.before), after: spanning(last.after, by.after) });
  };
  for (const edit of editsBetween(left, right)) {
    if (edits.at(-1)?.before.end === edit.before.start) extendLast(edit);
    else if (edits.length < Math.max(most, 1)) edits.push(edit);
    else extendLast({ before: left.takeRest(), after: right.takeRest() });
  }
  return edits;
}

/** Whether `before` has a line that `after` lacks. */
export function losesLines(before: Buffer, after: Buffer): boolean {
  if (before.equals(after.subarray(0, before.length))) return false;
  return lineEdits(before, after).some((edit) => edit.before.lines > 0);
}

function spanning({ start, line }: Span, last: Span): Span {
  return { start, end: last.end, line, lines: last.line + last.lines - line };
}

/** Two in a row may touch, where one window ends and the next begins. */
function* editsBetween(left: Cursor, right: Cursor): Generator<Edit> {
  while (!left.isDone && !right.isDone) {
    const [old, now] = alignIds(...lineIds(left.window(), right.window()));
    // What follows the last match may yet match beyond the window. Half of it is settled anyway, to bound the work.
    const [oldEnd, nowEnd] = [old.lastIndexOf(1) + 1, now.lastIndexOf(1) + 1];
    const least = Math.max(oldEnd, nowEnd) < WINDOW_LINES / 2 ? WINDOW_LINES / 2 : 0;
    left.follow(old.subarray(0, Math.max(oldEnd, least)));
    right.follow(now.subarray(0, Math.max(nowEnd, least)));
    while (left.marksAhead + right.marksAhead > 0) {
      const shared = Math.min(left.runOf(1), right.runOf(1));
      const edit = { before: left.take(shared || left.runOf(0)), after: right.take(shared || right.runOf(0)) };
      if (shared === 0) yield edit;
    }
  }
  if (!left.isDone || !right.isDone) yield { before: left.takeRest(), after: right.takeRest() };
}

/** Walks the lines of one side. */
class Cursor {
  /** For each of the next lines, 1 if the other side has it too. */
  #marks: Uint8Array = new Uint8Array(0);
  #index = 0;
  /** Where the current run of like marks ends. */
  #runEnd = 0;

  constructor(
    private readonly text: Buffer,
    private offset: number,
    private line: number,
  ) {}

  get isDone(): boolean {
    return this.offset === this.text.length;
  }

  get marksAhead(): number {
    return this.#marks.length - this.#index;
  }

  window(): Buffer {
    const isShort = this.text.length - this.offset <= WINDOW_LINES;
    return this.text.subarray(this.offset, isShort ? undefined : skipLines(this.text, this.offset, WINDOW_LINES));
  }

  follow(marks: Uint8Array): void {
    [this.#marks, this.#index, this.#runEnd] = [marks, 0, 0];
  }

  /** How many lines from here on have this mark. */
  runOf(mark: 0 | 1): number {
    if (this.#marks[this.#index] !== mark) return 0;
    if (this.#runEnd <= this.#index) this.#runEnd = this.#marks.indexOf(1 - mark, this.#index);
    if (this.#runEnd === -1) this.#runEnd = this.#marks.length;
    return this.#runEnd - this.#index;
  }

  take(lines: number): Span {
    const span = { start: this.offset, end: skipLines(this.text, this.offset, lines), line: this.line, lines };
    this.offset = span.end;
    this.line += lines;
    this.#index += lines;
    return span;
  }

  takeRest(): Span {
    const span = this.take(countLines(this.text, this.offset));
    this.follow(new Uint8Array(0));
    return span;
  }
}
