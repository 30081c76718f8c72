// A merge sees one file in three versions. It misses a line that a later snapshot moved elsewhere, or reworded.
import type { Documents } from "../format/documents.js";
import { Text } from "../format/text.js";
import { linesOf, mapLines } from "../text/lines.js";
import { kindOf } from "../text/merge/file.js";
import { saysSomething } from "../text/merge/regions.js";
import { detached, insertedBy, partsOf, removedBy, type TextChange } from "./change.js";
import { Credits } from "./credits.js";
import { plainText, type Step, traceOf } from "./steps.js";
import { resemblance, sentencesOf, Wording } from "./wording.js";

/** Of all the lines that the undone snapshots brought, so many are followed. The merge sees to them all. */
const MAX_FOLLOWED = 100_000;
/** What `Credits` is told in place of a snapshot's number. */
const [LATER, UNDONE] = [0, 1];

/** What became of the lines that the undone snapshots brought. */
export class Offspring {
  readonly #credits = new Credits();
  /** Those that say something new, rather than repeat what the same snapshot removed. */
  readonly #brought = new Set<string>();
  /** Lines by which later snapshots replaced them with much the same words. */
  readonly #rewordings = new Set<string>();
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
  removeFrom(merged: Map<string, Text>, newest: Documents, wanted: (name: string) => boolean): string[] {
    const stays: string[] = [];
    for (const [name, text] of merged) {
      if (!this.#changed.has(name) || !wanted(name)) continue;
      const document = text.toString();
      const surplus = this.#surplus(name, plainText(newest.get(name)), plainText(document));
      const kept = ["prose", "records"].includes(kindOf(name, [document])) ? without(surplus, document) : document;
      merged.set(name, new Text(kept));
      if (surplus.size > 0 || this.#holdsRewording(plainText(kept))) stays.push(name);
    }
    return stays;
  }

  #noteBrought(changes: TextChange[]): void {
    const added = partsOf(changes, insertedBy);
    const repeated = Wording.common(partsOf(changes, removedBy), added);
    for (const inserted of added) {
      for (const line of linesOf(inserted)) {
        if (this.#brought.size === MAX_FOLLOWED) return;
        if (this.#brought.has(line) || !saysSomething(line)) continue;
        if ([...sentencesOf(line)].some(({ words }) => !repeated.holds(words))) this.#brought.add(detached(line));
      }
    }
  }

  #noteRewordings(change: TextChange): void {
    for (const edit of change.edits) {
      const replaced: string[] = [];
      const old = new Set<string>();
      let number = edit.before.line;
      for (const line of linesOf(removedBy(change, edit))) {
        const isOurs = this.#credits.of(change.from ?? "", number++) === UNDONE && this.#brought.has(line);
        if ((isOurs || this.#rewordings.has(line)) && !old.has(line)) replaced.push(line);
        if (old.size < MAX_FOLLOWED) old.add(line);
      }
      if (replaced.length === 0) continue;
      const rewords = resemblance(replaced.join("\n"));
      for (const line of linesOf(insertedBy(change, edit))) {
        if (this.#rewordings.size === MAX_FOLLOWED) return;
        if (old.has(line) || ![...sentencesOf(line)].some(({ words }) => rewords(words))) continue;
        this.#rewordings.add(detached(line));
      }
    }
  }

  /** How many times each brought line stands in `merged` beyond the times that others wrote it. */
  #surplus(name: string, newest: string, merged: string): Map<string, number> {
    const credited = new Set<string>();
    const counts = new Map<string, number>();
    const count = (line: string, by: number): unknown => counts.set(line, (counts.get(line) ?? 0) + by);
    let number = 0;
    for (const line of linesOf(newest)) {
      const isUndone = this.#credits.of(name, number++) === UNDONE;
      if (!this.#brought.has(line)) continue;
      if (isUndone) credited.add(line);
      else count(line, -1);
    }
    if (credited.size > 0) for (const line of linesOf(merged)) if (credited.has(line)) count(line, 1);
    return new Map([...counts].filter(([, surplus]) => surplus > 0));
  }

  #holdsRewording(text: string): boolean {
    if (this.#rewordings.size > 0) for (const line of linesOf(text)) if (this.#rewordings.has(line)) return true;
    return false;
  }
}

/** Removes each line so many times, and counts them off. */
function without(surplus: Map<string, number>, document: string): string {
  if (surplus.size === 0) return document;
  return mapLines(document, (line) => {
    const text = line.replace(/\r?\n?$/, "");
    const count = surplus.get(text) ?? 0;
    if (count > 1) surplus.set(text, count - 1);
    else surplus.delete(text);
    return count > 0 ? "" : line;
  });
}
