import { Credits } from "../../history/credits.js";
import type { PageChange, PageData, PageSnapshot } from "../data.js";

export interface Snapshot extends PageSnapshot {
  index: number;
  /** By the name that the file had before. */
  changeFrom: Map<string | null, PageChange>;
}

/** The page's data, and any earlier state of the memory, worked out backwards from the newest. */
export class Memory {
  readonly snapshots: Snapshot[];
  readonly newest: Snapshot;
  readonly machines: string[];
  /** The ids of the snapshots that lost something. */
  readonly lossy: Set<string>;
  readonly #files: Map<string, string>;
  readonly #byId: Map<string | undefined, Snapshot>;
  readonly #changeCounts = new Map<string | null, number>();

  constructor(readonly data: PageData) {
    this.snapshots = data.snapshots.map((snapshot, index) => {
      return { ...snapshot, index, changeFrom: new Map(snapshot.changes.map((change) => [change.from, change])) };
    });
    const newest = this.snapshots.at(-1);
    if (!newest) throw new Error("The page holds no snapshot.");
    this.newest = newest;
    this.machines = [...new Set(this.snapshots.flatMap(({ origin }) => origin.machine ?? []))];
    this.lossy = new Set(data.losses.map(({ removedIn }) => removedIn));
    this.#files = new Map(data.files);
    this.#byId = new Map(this.snapshots.map((snapshot) => [snapshot.id, snapshot]));
    for (const { to } of this.snapshots.flatMap(({ changes }) => changes)) {
      this.#changeCounts.set(to, this.changesTo(to) + 1);
    }
  }

  changesTo(name: string | null): number {
    return this.#changeCounts.get(name) ?? 0;
  }

  find(id: string | undefined): Snapshot | undefined {
    return this.#byId.get(id);
  }

  /** What to call a snapshot in a command: its short id, unless another shares that. */
  handleOf(id: string): string {
    const short = this.find(id)?.shortId;
    return short && this.snapshots.filter(({ shortId }) => shortId === short).length === 1 ? short : id;
  }

  /** Whether snapshots that the page lacks may have made some of this one's changes. */
  followsGap({ afterGap, index }: Snapshot): boolean {
    return afterGap || (index === 0 && this.data.omitted > 0);
  }

  namesAt({ index }: Snapshot): string[] {
    const names = new Set(this.#files.keys());
    for (const { changes } of this.snapshots.slice(index + 1).reverse()) {
      for (const { to } of changes) if (to !== null) names.delete(to);
      for (const { from } of changes) if (from !== null) names.add(from);
    }
    return [...names].sort();
  }

  /** The text of a file that this snapshot has. */
  textAt({ index }: Snapshot, name: string | null): string {
    const later: PageChange[] = [];
    let current = name;
    for (const { changeFrom } of this.snapshots.slice(index + 1)) {
      const change = current === null ? undefined : changeFrom.get(current);
      if (!change) continue;
      later.push(change);
      current = change.to;
    }
    return later.reduceRight(undone, current === null ? "" : (this.#files.get(current) ?? ""));
  }

  creditsAt({ index }: Snapshot): Credits {
    const credits = new Credits();
    for (const snapshot of this.snapshots.slice(1, index + 1)) credits.apply(snapshot.index, snapshot);
    return credits;
  }
}

/** The text before a change, from the text after it. */
export function undone(text: string, { edits }: PageChange): string {
  let [before, at] = ["", 0];
  for (const { after, removed } of edits) {
    before += text.slice(at, after.start) + removed;
    at = after.end;
  }
  return before + text.slice(at);
}
