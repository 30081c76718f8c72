import type { StoredRecord } from "../../format/v2/record.js";
import { isRun, type Run, type Section } from "../../format/v2/section.js";
import { MB, sizeOf } from "../../limits.js";

/** Runs stay in memory up to this size. Past it, only those do that are in use. */
export const HELD_BYTES = 48 * MB;

/** All that a root says of a run, its packs' hashes too. So any root that says the same means the same records. */
const keyOf = (run: Run): string => JSON.stringify(run);

/** The runs of a label that have been read, under whichever root. */
export class HeldRuns {
  readonly #held = new Map<string, { size: number; records: Promise<StoredRecord[]> }>();

  get(run: Run): Promise<StoredRecord[]> | undefined {
    return this.#held.get(keyOf(run))?.records;
  }

  /** A failure is not kept, as it may be one of that root alone. */
  add(run: Run, records: Promise<StoredRecord[]>): void {
    this.#held.set(keyOf(run), { size: run.size, records });
    records.catch(() => this.#held.delete(keyOf(run)));
  }

  makeRoom(bytes: number, inUse: () => Section[]): void {
    if (sizeOf(this.#held.values()) + bytes <= HELD_BYTES) return;
    const needed = new Set(inUse().filter(isRun).map(keyOf));
    for (const key of this.#held.keys()) if (!needed.has(key)) this.#held.delete(key);
  }
}
