import { alignIds } from "./align.js";
import type { Edit, Span } from "./edits.js";
import { lineIds } from "./line-ids.js";
import { skipLines } from "./lines.js";
import { changedRegion } from "./shared-ends.js";
import { Text } from "./text.js";

/** An edit takes far more memory than a short line. */
export const MAX_EDITS = 200_000;
/** Aligning takes up to 50 bytes a line, so it looks only so far ahead in each text. */
const WINDOW = { lines: 2 ** 19, bytes: 2 ** 24 };

/**
 * In order, and never touching. Always a true diff; the shortest one unless the texts are very far apart.
 * The last of the `most` edits takes in all the rest.
 */
export function lineEdits(before: Text, after: Text, most = MAX_EDITS): Edit[] {
  const { start, beforeEnd, afterEnd } = changedRegion(before, after);
  if (start === beforeEnd && start === afterEnd) return [];
  const line = before.part(0, start).countLines();
  const left = new Cursor(before.part(0, beforeEnd), start, line);
  const right = new Cursor(after.part(0, afterEnd), start, line);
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

/** The same text, whose lines take no memory of their own where `like` has them too. */
export function sharingLines(like: Text, text: Text): Text {
  const edits = lineEdits(like, text);
  if (edits.length === 0) return like;
  const pieces: Buffer[] = [];
  let read = 0;
  for (const { before, after } of edits) {
    like.sliceInto(pieces, read, before.start);
    if (after.lines > 0) pieces.push(text.part(after.start, after.end).copy().bytes());
    read = before.end;
  }
  like.sliceInto(pieces, read, like.size);
  return new Text(pieces);
}

/** Whether `before` has a line that `after` lacks. */
export function losesLines(before: Text, after: Text): boolean {
  if (before.equals(after.part(0, before.size))) return false;
  return lineEdits(before, after).some((edit) => edit.before.lines > 0);
}

function spanning({ start, line }: Span, last: Span): Span {
  return { start, end: last.end, line, lines: last.line + last.lines - line };
}

/** Two in a row may touch, where one window ends and the next begins. */
function* editsBetween(left: Cursor, right: Cursor): Generator<Edit> {
  // One line against one needs no aligning, and a huge one is then not copied.
  const differWhole = (): boolean => left.isAtLastLine && right.isAtLastLine && !left.rest.equals(right.rest);
  while (!left.isDone && !right.isDone && !differWhole()) {
    const [old, now] = alignIds(...lineIds(left.window(), right.window()));
    // What follows the last match may yet match beyond the window. Half of it is settled anyway, to bound the work.
    const [oldEnd, nowEnd] = [old.lastIndexOf(1) + 1, now.lastIndexOf(1) + 1];
    const [oldLeast, nowLeast] = [left.leastSettled(old), right.leastSettled(now)];
    const isEnough = oldEnd >= oldLeast || nowEnd >= nowLeast;
    left.follow(old.subarray(0, isEnough ? oldEnd : oldLeast));
    right.follow(now.subarray(0, isEnough ? nowEnd : nowLeast));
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
  #window: Buffer = Buffer.alloc(0);
  #windowStart = 0;
  /** For each of the next lines, 1 if the other side has it too. */
  #marks: Uint8Array = new Uint8Array(0);
  #index = 0;
  /** Where the current run of like marks ends. */
  #runEnd = 0;

  constructor(
    private readonly text: Text,
    private offset: number,
    private line: number,
  ) {}

  get isDone(): boolean {
    return this.offset === this.text.size;
  }

  get isAtLastLine(): boolean {
    return this.text.lineEnd(this.offset) === this.text.size;
  }

  get rest(): Text {
    return this.text.part(this.offset);
  }

  get marksAhead(): number {
    return this.#marks.length - this.#index;
  }

  window(): Buffer {
    const ahead = this.text.part(this.offset, this.text.lineEnd(this.offset + WINDOW.bytes)).bytes();
    this.#window = ahead.length > WINDOW.lines ? ahead.subarray(0, skipLines(ahead, 0, WINDOW.lines)) : ahead;
    this.#windowStart = this.offset;
    return this.#window;
  }

  /** How many of the window's lines, which have these marks, are not to be aligned again. */
  leastSettled(marks: Uint8Array): number {
    return this.#windowStart + this.#window.length === this.text.size ? marks.length : Math.ceil(marks.length / 2);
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
    this.#index += lines;
    return this.#moveTo(this.#windowStart + skipLines(this.#window, this.offset - this.#windowStart, lines), lines);
  }

  takeRest(): Span {
    this.follow(new Uint8Array(0));
    return this.#moveTo(this.text.size, this.rest.countLines());
  }

  #moveTo(end: number, lines: number): Span {
    const span = { start: this.offset, end, line: this.line, lines };
    [this.offset, this.line] = [end, this.line + lines];
    return span;
  }
}
