// Colony takes 60 writes an hour. Hooks use about 50 at most, and leave the rest for thinning and for the user.
import { readNote, writeNote } from "../notes.js";

const HOUR_MS = 3_600_000;
const UNHURRIED_WRITES = 30;
const SPACING_MS = 180_000;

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
