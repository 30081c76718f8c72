import { type Stats, statSync } from "node:fs";
import { bestEffort } from "../errors.js";

/** A file system's clock moves in ticks, of at most 16 ms where it keeps fractions of a second. */
export const SETTLE_MS = 25;
/** FAT counts in steps of two seconds. */
const COARSE_SETTLE_MS = 2000 + SETTLE_MS;

/** Stands for one version of a file. Compare with `sameStamp`. */
export type Stamp = string;

/** The stamp of a file that could be edited again without a trace in its times. It equals no stamp. */
export const UNSURE: Stamp = "";
const ABSENT: Stamp = "absent";

/** The stamps of a folder's files, and of its folders, which tell of new names. Plain JSON. */
export interface Fingerprint {
  paths: string[];
  stamps: Stamp[];
}

/** No program can set ctime, so it tells of an edit that keeps size and mtime. */
export function versionOf(stats: Stats | undefined): Stamp {
  return stats ? `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${stats.ino}` : ABSENT;
}

/** Git's rule for racy timestamps. `now` is from before the stats were taken. */
export function stampOf(stats: Stats | undefined, now: number): Stamp {
  if (!stats) return ABSENT;
  const tick = stats.ctimeMs % 1000 === 0 ? COARSE_SETTLE_MS : SETTLE_MS;
  const racy = stats.ctimeMs > now - tick || Math.abs(stats.mtimeMs - now) < tick;
  return racy ? UNSURE : versionOf(stats);
}

/** FAT and exFAT keep no ctime of their own, and give it away by counting in hundredths of a second at best. */
export function isTelling(stamp: Stamp): boolean {
  const [, , ctimeMs] = stamp.split(":");
  return Number(ctimeMs) % 10 > 0;
}

export function sameStamp(left: Stamp | undefined, right: Stamp | undefined): boolean {
  return Boolean(left) && left === right;
}

/** Whether a scan with the same patterns would surely find what it found then. It reads no file and no folder. */
export function isUnchanged({ paths, stamps }: Fingerprint): boolean {
  return paths.every((path, index) => sameStamp(stamps[index], versionOf(statsIfAny(path))));
}

/** Of what a path leads to. */
export function statsIfAny(path: string): Stats | undefined {
  return bestEffort(() => statSync(path, { throwIfNoEntry: false }));
}
