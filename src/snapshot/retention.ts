export interface Retention {
  keep: number;
}

/** The snapshots that a policy lets go, given all of them newest first. The newest always stays. */
export function expired<T>(newestFirst: readonly T[], { keep }: Retention): T[] {
  return newestFirst.slice(Math.max(keep, 1));
}
