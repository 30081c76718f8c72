// A merge sees one file in three versions. It misses a line that a later snapshot moved elsewhere, or reworded.
import type { Texts } from "../format/documents.js";
import { MB } from "../limits.js";
import { kindOf } from "../text/merge/file.js";
import { saysSomething } from "../text/merge/regions.js";
import type { Text } from "../text/text.js";
import { linesOf, withoutLines } from "../text/utf8.js";
import { Credits } from "./credits.js";
import { type Step, traceOf } from "./steps.js";
import { insertedBy, partsOf, plainText, removedBy, type TextChange } from "./text-change.js";
import { resemblance, sentencesOf, Wording } from "./wording.js";

/** Of all the lines that the undone snapshots brought, so much is followed. The merge sees to them all. */
const FOLLOWED = { lines: 100_000, bytes: 4 * MB, lineBytes: 100_000 };
/** What `Credits` is told in place of a snapshot's number. */
const [LATER, UNDONE] = [0, 1];

/** Empty, which says nothing, for a line that is too long to follow. */
const stringOf = (line: Text): string => (line.size > FOLLOWED.lineBytes ? "" : line.toString());

/** It takes no more once it is full. */
class FollowedLines extends Set<string> {
  #length = 0;

  get isFull(): boolean {
    return this.size >= FOLLOWED.lines || this.#length >= FOLLOWED.bytes;
  }

  override add(line: string): this {
    if (this.isFull || this.has(line)) return this;
    this.#length += line.length;
    return super.add(line);
  }
}

/** What became of the lines that the undone snapshots brought. */
export class Offspring {
  readonly #credits = new Credits();
  /** Those that say something new, rather than repeat what the same snapshot removed. */
  readonly #brought = new FollowedLines();
  /** Lines by which later snapshots replaced them with much the same words. */
  readonly #rewordings = new FollowedLines();
  /** Only these files can hold any of them. */
  readonly #changed = new Set<string | null>();

  add(step: Step, undone: boolean): void {
    for (const { to } of step.changes) this.#changed.add(to);
    if (undone) this.#noteBrought(step.changes);
    else for (const change of step.changes) this.#noteRewordings(change);
    this.#credits.apply(undone ? UNDONE : LATER, traceOf(step));
  }

  /**
   * Takes the moved lines out of `merged`, which the merge made of `newest`, where a file is notes or records.
   * Returns the files in which a line or its rewording stays.
   */
  removeFrom(merged: Map<string, Text>, newest: Texts, wanted: (name: string) => boolean): string[] {
    const stays: string[] = [];
    for (const [name, text] of this.#brought.size > 0 ? merged : []) {
      if (!this.#changed.has(name) || !wanted(name)) continue;
      const surplus = this.#surplus(name, newest.get(name), text);
      if (surplus.size > 0) merged.set(name, without(surplus, name, text));
      if (surplus.size > 0 || this.#holdsRewording(merged.get(name))) stays.push(name);
    }
    return stays;
  }

  #noteBrought(changes: TextChange[]): void {
    let room = FOLLOWED.bytes;
    const added = partsOf(changes, insertedBy).map((part) => {
      const start = part.part(0, part.size > room ? part.lineStart(room) : part.size);
      room -= start.size;
      return start;
    });
    const repeated = Wording.common(partsOf(changes, removedBy), added);
    for (const inserted of added) {
      for (const text of linesOf(inserted)) {
        if (this.#brought.isFull) return;
        const line = stringOf(text);
        if (this.#brought.has(line) || !saysSomething(line)) continue;
        if ([...sentencesOf(text)].some(({ words }) => !repeated.holds(words))) this.#brought.add(line);
      }
    }
  }

  #noteRewordings(change: TextChange): void {
    for (const edit of change.edits) {
      const [old, replaced] = [new FollowedLines(), new FollowedLines()];
      let number = edit.before.line;
      for (const text of linesOf(removedBy(change, edit))) {
        const line = stringOf(text);
        const isOurs = this.#credits.of(change.from ?? "", number++) === UNDONE && this.#brought.has(line);
        if ((isOurs || this.#rewordings.has(line)) && !old.has(line)) replaced.add(line);
        old.add(line);
      }
      if (replaced.size === 0) continue;
      const rewords = resemblance(replaced);
      for (const text of linesOf(insertedBy(change, edit))) {
        if (this.#rewordings.isFull) return;
        const line = stringOf(text);
        if (line === "" || old.has(line)) continue;
        if ([...sentencesOf(text)].some(({ words }) => rewords(words))) this.#rewordings.add(line);
      }
    }
  }

  /** How many times each brought line stands in `merged` beyond the times that others wrote it. */
  #surplus(name: string, newest: Text | undefined, merged: Text): Map<string, number> {
    const credited = new Set<string>();
    const counts = new Map<string, number>();
    const count = (line: string, by: number): unknown => counts.set(line, (counts.get(line) ?? 0) + by);
    let number = 0;
    for (const line of plainLinesOf(newest)) {
      const isUndone = this.#credits.of(name, number++) === UNDONE;
      if (!this.#brought.has(line)) continue;
      if (isUndone) credited.add(line);
      else count(line, -1);
    }
    if (credited.size > 0) for (const line of plainLinesOf(merged)) if (credited.has(line)) count(line, 1);
    return new Map([...counts].filter(([, surplus]) => surplus > 0));
  }

  #holdsRewording(text: Text | undefined): boolean {
    if (this.#rewordings.size > 0) for (const line of plainLinesOf(text)) if (this.#rewordings.has(line)) return true;
    return false;
  }
}

function* plainLinesOf(text: Text | undefined): Generator<string> {
  for (const line of linesOf(plainText(text))) yield stringOf(line);
}

/** Removes each line so many times from notes or records, and counts them off. */
function without(surplus: Map<string, number>, name: string, document: Text): Text {
  if (!["prose", "records"].includes(kindOf(name, [document]))) return document;
  return withoutLines(document, (text) => {
    const line = stringOf(text).replace(/\r$/, "");
    const count = surplus.get(line) ?? 0;
    if (count > 1) surplus.set(line, count - 1);
    else surplus.delete(line);
    return count > 0;
  });
}
