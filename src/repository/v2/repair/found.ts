// What a repair has found. A history may not fit in memory, so the bytes of a run are read again when they are needed.
import type { StoredRecord } from "../../../format/v2/record.js";
import { Replay } from "../../../format/v2/replay.js";
import type { Root } from "../../../format/v2/root.js";
import { isRun } from "../../../format/v2/section.js";
import { sizeOf } from "../../../limits.js";
import { HELD_BYTES } from "../held-runs.js";

export type Header = Pick<StoredRecord, "seq" | "base" | "description">;

/** When it was written. */
export type Age = Pick<Root, "epoch" | "generation">;

/** Records that stood together, in a run or in a tail. */
export interface Found extends Age {
  headers: Header[];
  size: number;
  read(): Promise<StoredRecord[]>;
}

/** A snapshot whose documents match its hash. */
export interface Saved extends Header, Age {
  source: Found;
  /** Its place in `source`. */
  index: number;
  /** What its changes apply to. */
  parent: Saved | undefined;
}

/** Keeps nothing of `records` but their headers. `read` must give the same records again. */
export function foundOf(records: StoredRecord[], { epoch, generation }: Age, read: Found["read"]): Found {
  const headers = records.map(({ seq, base, description }) => ({ seq, base, description }));
  return { headers, size: sizeOf(records), epoch, generation, read };
}

export function tailOf(root: Root): Found {
  const records = root.sections.flatMap((section) => (isRun(section) ? [] : section.records));
  return foundOf(records, root, async () => records);
}

/** Replays what was found. Past `HELD_BYTES`, it holds only the chain that it is in. */
export class FoundReader {
  readonly #held = new Map<Found, StoredRecord[]>();
  #replay = new Replay();
  #current: Saved | undefined;

  /** The documents of this snapshot, or none. The replay moves on with the next call. */
  async at(snapshot: Saved | undefined): Promise<Replay> {
    const path = pathTo(snapshot, this.#current);
    if (!snapshot || (path[0] && !path[0].parent)) this.#replay = new Replay();
    for (const { source, index } of path) {
      const record = (await this.records(source, snapshot))[index];
      if (!record) throw new Error("A run that was read again lacks a record.");
      this.#replay.apply(record);
    }
    this.#current = snapshot;
    return this.#replay;
  }

  /** Spares the runs that `inUse` is made of. */
  async records(found: Found, inUse: Saved | undefined): Promise<StoredRecord[]> {
    const held = this.#held.get(found);
    if (held) return held;
    if (sizeOf(this.#held.keys()) + found.size > HELD_BYTES) {
      const needed = new Set(pathTo(inUse).map(({ source }) => source));
      for (const other of this.#held.keys()) if (!needed.has(other)) this.#held.delete(other);
    }
    const records = await found.read();
    this.#held.set(found, records);
    return records;
  }
}

/** Oldest first: from after `from` if that is on the way, or else from the base. */
function pathTo(snapshot: Saved | undefined, from?: Saved): Saved[] {
  const path: Saved[] = [];
  for (let step = snapshot; step && step !== from; step = step.parent) path.push(step);
  return path.reverse();
}
