import type { TracedChange } from "./change.js";

type Files = Map<string | null, Runs>;

/** What a snapshot changed, as `Step` tells it, without the text. */
export interface Trace {
  changes: readonly TracedChange[];
  side?: boolean;
  merged?: readonly TracedChange[];
}

/**
 * For each line of each file, the number of the snapshot that brought it. Lines that it does not list are from
 * snapshot 0, so the first snapshot need not be applied. It needs no text, and runs in the viewer too.
 */
export class Credits {
  #files: Files = new Map();
  /** As of the last snapshot that all machines shared, while one machine's own versions follow it. */
  #shared: Files | undefined;

  of(name: string, line: number): number {
    return this.#files.get(name)?.at(line) ?? 0;
  }

  apply(snapshot: number, { changes, side, merged }: Trace): void {
    if (side) this.#shared ??= new Map(this.#files);
    advance(this.#files, snapshot, changes);
    const shared = this.#shared;
    if (!merged || !shared) return;
    // A line keeps the credit of whichever side had it already.
    advance(shared, snapshot, merged);
    for (const { to } of merged) {
      const credits = shared.get(to);
      if (to === null || !credits) continue;
      shared.set(to, credits.replacing(snapshot, this.#files.get(to) ?? NONE));
    }
    this.#files = shared;
    this.#shared = undefined;
  }
}

function advance(files: Files, snapshot: number, changes: readonly TracedChange[]): void {
  // Every change reads the files as they were before the snapshot.
  const results = changes.map((change) => creditsAfter(files, snapshot, change));
  for (const { from } of changes) files.delete(from);
  for (const [index, { to }] of changes.entries()) if (to !== null) files.set(to, results[index] ?? NONE);
}

function creditsAfter(files: Files, snapshot: number, { from, edits, moves }: TracedChange): Runs {
  const old = files.get(from) ?? NONE;
  const credits = new Runs();
  let [read, written, nextMove] = [0, 0, 0];
  for (const { before, after } of edits) {
    credits.copy(written, old, read, before.line);
    [read, written] = [before.line + before.lines, after.line + after.lines];
    credits.set(after.line, snapshot);
    for (let move = moves[nextMove]; move && move.line < written; move = moves[++nextMove]) {
      credits.copy(move.line, files.get(move.from) ?? NONE, move.fromLine, move.fromLine + move.lines);
      credits.set(move.line + move.lines, snapshot);
    }
  }
  credits.copy(written, old, read, Infinity);
  return credits;
}

/** One file's credits, kept only where they change, so that memory does not follow the count of lines. Written in order. */
class Runs {
  readonly #firstLines = [0];
  readonly #snapshots = [0];

  at(line: number): number {
    return this.#snapshots[this.#indexOf(line)] ?? 0;
  }

  /** From this line on. */
  set(line: number, snapshot: number): void {
    if (this.#firstLines.at(-1) === line) for (const list of [this.#firstLines, this.#snapshots]) list.pop();
    if (this.#snapshots.at(-1) === snapshot) return;
    this.#firstLines.push(line);
    this.#snapshots.push(snapshot);
  }

  /** From this line on, as `source` has them from its line `from` up to `to`. */
  copy(line: number, source: Runs, from: number, to: number): void {
    for (let index = source.#indexOf(from); (source.#firstLines[index] ?? to) < to && from < to; index++) {
      this.set(line + Math.max(0, (source.#firstLines[index] ?? 0) - from), source.#snapshots[index] ?? 0);
    }
  }

  /** With the credits of `other` for the lines that `snapshot` has here. */
  replacing(snapshot: number, other: Runs): Runs {
    const result = new Runs();
    for (const [index, line] of this.#firstLines.entries()) {
      const source = this.#snapshots[index] === snapshot ? other : this;
      result.copy(line, source, line, this.#firstLines[index + 1] ?? Infinity);
    }
    return result;
  }

  #indexOf(line: number): number {
    let low = 0;
    for (let high = this.#firstLines.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((this.#firstLines[middle] ?? 0) <= line) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

const NONE = new Runs();
