import type { Edit } from "../text/line-diff.js";

/** Lines that left one place and arrived at another in the same snapshot. */
export interface Move {
  /** The file that had them, by its name before the snapshot. */
  from: string;
  fromLine: number;
  line: number;
  lines: number;
}

/** What one snapshot did to one file. A new file has no `from`, a removed one no `to`, and a renamed one two names. */
export type FileChange<E extends Edit = Edit> = { edits: E[] } & (
  | { from: string | null; to: string }
  | { from: string; to: null }
);

export const nameOf = (change: FileChange): string => (change.to === null ? change.from : change.to);

/** With the file's plain text on both sides, to which the edits refer. */
export type TextChange = FileChange & { before: string; after: string };

export type TracedChange<E extends Edit = Edit> = FileChange<E> & { moves: Move[] };

export const removedBy = (change: TextChange, { before }: Edit): string =>
  change.before.slice(before.start, before.end);

export const insertedBy = (change: TextChange, { after }: Edit): string => change.after.slice(after.start, after.end);

/** What each edit of these changes removed, or inserted. */
export function partsOf(changes: TextChange[], part: typeof removedBy): string[] {
  return changes.flatMap((change) => change.edits.map((edit) => part(change, edit)));
}

export const lengthOf = (texts: string[]): number => texts.reduce((sum, text) => sum + text.length, 0);

/** A slice keeps the whole text that it was cut from alive. This copy does not. */
export const detached = (slice: string): string => structuredClone(slice);
