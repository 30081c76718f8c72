// What the page holds: the newest files, and for each snapshot what it takes to step back from it.
import type { TracedChange } from "../history/change.js";
import type { Trace } from "../history/credits.js";
import type { Edit } from "../text/edits.js";

export interface PageData {
  label: string;
  writtenAt: string;
  /** Plain text by name. It is empty for a file that is not text. */
  files: [name: string, text: string][];
  /** Oldest first. */
  snapshots: PageSnapshot[];
  /** How many older snapshots did not fit. */
  omitted: number;
  /** The size to which the history was cut, in words, if it was. */
  cutTo: string | null;
  losses: PageLoss[];
  /** Smaller ones that did not fit. */
  moreLosses: number;
  health: Finding[];
}

export interface PageSnapshot extends Trace {
  id: string;
  shortId: string;
  time: string;
  origin: { machine?: string; runtime?: string; session?: string };
  message: string | null;
  pinned: boolean;
  pinReason: string | null;
  afterGap: boolean;
  bytes: number;
  changes: PageChange[];
  /** Its changes alone are more than a page holds, and are left out. */
  tooLarge?: boolean;
}

export type PageChange = TracedChange<Edit & { removed: string }>;

export interface PageLoss {
  name: string;
  text: string;
  /** The id of the snapshot that removed it. */
  removedIn: string;
}

export interface Finding {
  state: "good" | "note" | "bad";
  title: string;
  detail: string;
  command?: string;
}
