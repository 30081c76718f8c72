import { MB } from "../limits.js";
import type { Edit } from "../text/edits.js";
import { lineIds } from "../text/line-ids.js";
import { skipLines } from "../text/lines.js";
import type { Move } from "./change.js";
import { insertedBy, partsOf, removedBy, type TextChange } from "./text-change.js";

/** Lines with fewer letters and digits than this, such as a fence or a rule, are the same by chance. */
const MIN_LETTERS = 8;
const LETTER = /[\p{L}\p{N}]/gu;
/** How many equal lines are tried as the start of a move. */
const MAX_TRIES = 16;
/** In a snapshot that removes or inserts more than this, no moves are looked for. */
const MAX_SEARCHED = { bytes: 16 * MB, lines: 500_000 };

export type Traced = TextChange & { moves: Move[] };

/** The changes of one snapshot, each with the lines that it took from any of them. */
export function withMoves(changes: TextChange[]): Traced[] {
  if (!isSearched(changes, "before") || !isSearched(changes, "after"))
    return changes.map((change) => ({ ...change, moves: [] }));

  const all = (part: typeof removedBy): Buffer => Buffer.concat(partsOf(changes, part).flatMap(({ pieces }) => pieces));
  const [removedIds, insertedIds] = lineIds(all(removedBy), all(insertedBy));
  const pool = new Pool(changes, removedIds);
  let first = 0;
  return changes.map((change) => {
    const moves = change.edits.flatMap((edit) => {
      first += edit.after.lines;
      const ids = insertedIds.subarray(first - edit.after.lines, first);
      return pool.movesInto(ids, insertedBy(change, edit).bytes(), edit.after.line);
    });
    return { ...change, moves };
  });
}

function isSearched(changes: TextChange[], side: keyof Edit): boolean {
  let [bytes, lines] = [0, 0];
  for (const { edits } of changes) {
    for (const { [side]: span } of edits) [bytes, lines] = [bytes + span.end - span.start, lines + span.lines];
  }
  return bytes > 0 && bytes <= MAX_SEARCHED.bytes && lines <= MAX_SEARCHED.lines;
}

function hasEnoughLetters(text: string): boolean {
  LETTER.lastIndex = 0;
  let count = 0;
  while (count < MIN_LETTERS && LETTER.test(text)) count++;
  return count === MIN_LETTERS;
}

/** The lines that one edit removed. */
interface Block {
  name: string;
  line: number;
  /** Its place among all removed lines. */
  first: number;
  end: number;
}

/** Every line that a snapshot removed. */
class Pool {
  readonly #blocks: Block[] = [];
  readonly #blockOf: Int32Array;
  /** Chains of equal lines: the first by id, then the next by place. -1 ends one. */
  readonly #first: Int32Array;
  readonly #next: Int32Array;

  constructor(
    changes: TextChange[],
    private readonly ids: Int32Array,
  ) {
    this.#blockOf = new Int32Array(ids.length);
    for (const { from, edits } of changes) {
      for (const { line, lines } of edits.map((edit) => edit.before)) {
        const first = this.#blocks.at(-1)?.end ?? 0;
        this.#blockOf.fill(this.#blocks.length, first, first + lines);
        this.#blocks.push({ name: from ?? "", line, first, end: first + lines });
      }
    }
    this.#first = new Int32Array(ids.length).fill(-1);
    this.#next = new Int32Array(ids.length);
    for (let at = ids.length - 1; at >= 0; at--) {
      const id = ids[at] ?? 0;
      this.#next[at] = this.#first[id] ?? -1;
      this.#first[id] = at;
    }
  }

  movesInto(ids: Int32Array, text: Buffer, firstLine: number): Move[] {
    const moves: Move[] = [];
    for (let line = 0, offset = 0, claimed = 0; line < ids.length; ) {
      const { at, length } = this.#longestRun(ids, line);
      const end = skipLines(text, offset, length || 1);
      const block = this.#blocks[this.#blockOf[at] ?? -1];
      if (block && hasEnoughLetters(text.toString("utf8", offset, end))) {
        // Blank lines just before it were too common to be found by themselves.
        let back = 0;
        while (line - back > claimed && at - back > block.first && ids[line - back - 1] === this.ids[at - back - 1])
          back++;
        const fromLine = block.line + at - block.first - back;
        moves.push({ from: block.name, fromLine, line: firstLine + line - back, lines: length + back });
        claimed = line + length;
      }
      line += length || 1;
      offset = end;
    }
    return moves;
  }

  #longestRun(ids: Int32Array, line: number): { at: number; length: number } {
    const best = { at: -1, length: 0 };
    let at = this.#first[ids[line] ?? -1] ?? -1;
    for (let tries = 0; at !== -1 && tries < MAX_TRIES; tries++, at = this.#next[at] ?? -1) {
      const room = Math.min((this.#blocks[this.#blockOf[at] ?? 0]?.end ?? 0) - at, ids.length - line);
      let length = 1;
      while (length < room && this.ids[at + length] === ids[line + length]) length++;
      if (length > best.length) [best.at, best.length] = [at, length];
    }
    return best;
  }
}
