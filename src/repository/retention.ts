import type { Pin } from "../format/pins.js";
import type { Root } from "../format/v2/root.js";

/** A snapshot stays if any rule keeps it. The newest and the user's pins always stay. */
export interface Retention {
  keep: number;
  /** The newest snapshot of each of so many local days that have one. */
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

/** What automatic retention keeps where it cannot thin. It was the old plugin's default. */
export const FEW_SNAPSHOTS = 14;

const DAY_MS = 24 * 3600 * 1000;
/** By this machine's calendar, as a date given for `at` is. */
const dayOf = (time: Date): number => Date.UTC(time.getFullYear(), time.getMonth(), time.getDate()) / DAY_MS;
const PERIODS = {
  daily: dayOf,
  // 1970 began on a Thursday, and weeks begin on Monday.
  weekly: (time: Date) => Math.floor((dayOf(time) + 3) / 7),
  monthly: (time: Date) => time.getFullYear() * 12 + time.getMonth(),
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

/** What `prune_keep` lets go, by `seq`. */
export function beyond(root: Root, keep: number | undefined, sparesGuardPins = true): number[] {
  if (keep === undefined) return [];
  const newestFirst = root.live.toReversed().map((seq) => ({ seq, pin: root.pins.get(seq) }));
  return expired(newestFirst, { keep, sparesGuardPins }).map(({ seq }) => seq);
}
