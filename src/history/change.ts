import type { Edit } from "../text/edits.js";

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

export type TracedChange<E extends Edit = Edit> = FileChange<E> & { moves: Move[] };
