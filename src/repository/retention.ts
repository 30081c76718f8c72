import type { Pin } from "../format/pins.js";

/** A snapshot stays if any rule keeps it. The newest and the user's pins always stay. */
export interface Retention {
  keep: number;
  /** The newest snapshot of each of so many days (UTC) that have one. */
  daily?: number;
  weekly?: number;
  monthly?: number;
  /** Whether the wipe guard's pins stay too, as they do under `prune_keep`. */
  sparesGuardPins?: boolean;
}

export interface Candidate {
  pin: Pin | undefined;
  /** Needed only `byCalendar`. */
  createdAt?: string | undefined;
}

const DAY_MS = 24 * 3600 * 1000;
const PERIODS = {
  daily: (time: Date) => Math.floor(time.getTime() / DAY_MS),
  // 1970 began on a Thursday, and weeks begin on Monday.
  weekly: (time: Date) => Math.floor((time.getTime() / DAY_MS + 3) / 7),
  monthly: (time: Date) => time.getUTCFullYear() * 12 + time.getUTCMonth(),
};

export function byCalendar({ daily, weekly, monthly }: Retention): boolean {
  return Boolean(daily || weekly || monthly);
}

/** The snapshots that a policy lets go, given all of them newest first. */
export function expired<T extends Candidate>(newestFirst: readonly T[], retention: Retention): T[] {
  const kept = new Set(newestFirst.slice(0, Math.max(retention.keep, 1)));
  for (const rule of ["daily", "weekly", "monthly"] as const) {
    const periods = new Set<number>();
    for (const snapshot of newestFirst) {
      if (periods.size >= (retention[rule] ?? 0)) break;
      const period = PERIODS[rule](new Date(snapshot.createdAt ?? Number.NaN));
      if (periods.has(period)) continue;
      // One whose time is unknown stays, and takes no period's place.
      if (!Number.isNaN(period)) periods.add(period);
      kept.add(snapshot);
    }
  }
  const pinned = ({ pin }: T): boolean =>
    pin?.kind === "user" || (pin !== undefined && retention.sparesGuardPins === true);
  return newestFirst.filter((snapshot) => !kept.has(snapshot) && !pinned(snapshot));
}
