import type { TracedChange } from "./change.js";

type Files = Map<string | null, Int32Array>;

const NONE = new Int32Array(0);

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
    return this.#files.get(name)?.[line] ?? 0;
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
      shared.set(
        to,
        credits.map((credit, line) => (credit === snapshot ? this.of(to, line) : credit)),
      );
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

function creditsAfter(files: Files, snapshot: number, { from, edits, moves }: TracedChange): Int32Array {
  const old = files.get(from) ?? NONE;
  const last = edits.at(-1);
  if (!last) return old;
  const tail = Math.max(0, old.length - last.before.line - last.before.lines);
  const credits = new Int32Array(last.after.line + last.after.lines + tail);
  let [read, written] = [0, 0];
  for (const { before, after } of edits) {
    credits.set(old.subarray(read, before.line), written);
    [read, written] = [before.line + before.lines, after.line + after.lines];
    credits.fill(snapshot, after.line, written);
  }
  credits.set(old.subarray(read), written);
  for (const move of moves) {
    const source = files.get(move.from) ?? NONE;
    credits.fill(0, move.line, move.line + move.lines);
    credits.set(source.subarray(move.fromLine, move.fromLine + move.lines), move.line);
  }
  return credits;
}
