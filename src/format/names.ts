import { randomHex } from "../crypto/hash.js";

/** What the names of both formats start with. */
export const COMMON_PREFIX = "cmem";
export const LABEL_PATTERN = "[a-z0-9_-]+";
export const SNAPSHOT_ID_PATTERN = "\\d{8}T\\d{12}Z-[0-9a-f]{6}";

export const isSnapshotId = (text: string): boolean => new RegExp(`^${SNAPSHOT_ID_PATTERN}$`).test(text);

/** The label as it stands in file names; empty if nothing of it is left. */
export function reduceLabel(given: string): string {
  return given
    .toLowerCase()
    .replace(/[^a-z0-9_-]+/g, "-")
    .replace(/^-+|(?<!-)-+$/g, "");
}

/** `YYYY-MM-DDThh:mm:ssZ` */
export function timestamp(time: Date): string {
  return `${time.toISOString().slice(0, 19)}Z`;
}

/**
 * An id from the clock, unless that would not sort after `after`: then the next microsecond.
 * So ids keep the order of commits under a wrong clock, which the Python library relies on.
 */
export function newSnapshotId(now: Date, after: string | undefined): string {
  let time = idTime(now, 0);
  if (after !== undefined && time <= after) {
    const parts = after.replace(/^(....)(..)(..)T(..)(..)(..)(...).*/, "$1-$2-$3T$4:$5:$6.$7Z");
    const microseconds = Number(after.slice(18, 21)) + 1;
    const next = new Date(Date.parse(parts) + Math.floor(microseconds / 1000));
    if (next.getUTCFullYear() <= 9999) time = idTime(next, microseconds % 1000);
  }
  return `${time}-${randomHex(3)}`;
}

/** An id's random end, which is what `log` shows. */
export function shortId(snapshotId: string): string {
  return snapshotId.slice(snapshotId.lastIndexOf("-") + 1);
}

function idTime(time: Date, microseconds: number): string {
  return `${time.toISOString().replace(/[-:.Z]/g, "")}${String(microseconds).padStart(3, "0")}Z`;
}
