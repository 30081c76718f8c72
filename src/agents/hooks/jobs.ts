// Which sources a burst of turns may have changed, whose turn it was, and when they may be saved.

import type { Options } from "../../config/options.js";
import { stateFolders } from "../../config/paths.js";
import type { Source } from "../../config/sources.js";
import { bestEffort } from "../../errors.js";
import { scanFolder } from "../../files/scan.js";
import { hasChanged } from "../../sync/status.js";
import { readNote, writeNote } from "../notes.js";
import { laidOut } from "../sources.js";
import type { Turn } from "./mailbox.js";

// Colony takes 60 writes an hour. Hooks use about 50 at most, and leave the rest for thinning and for the user.
const HOUR_MS = 3_600_000;
const UNHURRIED_WRITES = 30;
const SPACING_MS = 180_000;

export interface Job {
  source: Source;
  /** The turn that changed it, if that is known. */
  author?: Turn | undefined;
  /** Even if nothing has changed here. */
  pulls?: boolean;
}

/** An added folder belongs to no runtime, and any agent may write there. */
export const isWrittenBy = (source: Source, runtime: string): boolean => (source.runtime ?? runtime) === runtime;

export function jobFor(source: Source, turns: Turn[]): Job {
  const its = turns.filter(({ runtime }) => isWrittenBy(source, runtime));
  return { source, author: authorAmong(its, source), pulls: its.some(({ pulls }) => pulls) };
}

export function jobsFor(options: Options, turns: Turn[]): Job[] {
  const { dataDir } = stateFolders(options);
  return (options.sources ?? [])
    .filter((source) => turns.some(({ runtime }) => isWrittenBy(source, runtime)))
    .map((source) => jobFor(source, turns))
    .filter(({ source, pulls }) => pulls || hasChanged(dataDir, source));
}

/** Of several sessions, that whose turn was the first to end after the last write. */
function authorAmong(turns: Turn[], source: Source): Turn | undefined {
  const known = turns.filter(({ session }) => session);
  if (new Set(known.map(({ session }) => session)).size < 2) return known[0];
  const { dir, exclude, layout } = laidOut(source);
  const files = bestEffort(() => scanFolder(dir, { exclude, takes: layout.takes }).files) ?? [];
  const writtenAt = files.reduce((last, { attributes }) => Math.max(last, attributes.mtime ?? 0), 0);
  return known.find(({ at }) => at >= writtenAt) ?? known.at(-1);
}

function recentWrites(dataDir: string, now: number): number[] {
  const times = readNote(dataDir, "writes")?.times ?? [];
  return times.filter((time) => time > now - HOUR_MS && time <= now);
}

export function millisecondsToWait(dataDir: string, now: number): number {
  const times = recentWrites(dataDir, now);
  const last = times.at(-1) ?? 0;
  if (times.length < UNHURRIED_WRITES) return 0;
  // One run may have written for several sources.
  const writesThen = times.filter((time) => time === last).length;
  return Math.max(0, last + writesThen * SPACING_MS - now);
}

export function noteWrites(dataDir: string, count: number, now: number): void {
  if (count > 0) writeNote(dataDir, "writes", { times: [...recentWrites(dataDir, now), ...Array(count).fill(now)] });
}
