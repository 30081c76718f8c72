// diff3's first half: where two descendants of one sequence changed it, and where their changes touch.
// It stands on our own alignment, since node-diff3's has no bound on its time.
import { alignIds } from "../align.js";

export type Side = "ours" | "theirs";
export type Three<T> = Record<"base" | Side, T>;
export type Items = readonly string[];

/** One side put `added` in the place of the base's items `from` up to `to`. */
export interface Change {
  side: Side;
  from: number;
  to: number;
  added: Items;
}

/** Changes in the base's order, and the part of the base that they cover. */
export interface Region {
  from: number;
  to: number;
  changes: Change[];
}

/** The side that changed a value; `both` if they changed it differently. */
export function changer<T>({ base, ours, theirs }: Three<T>): Side | "both" {
  if (ours === theirs || theirs === base) return "ours";
  return ours === base ? "theirs" : "both";
}

export function mapThree<T, U>({ base, ours, theirs }: Three<T>, convert: (value: T) => U): Three<U> {
  return { base: convert(base), ours: convert(ours), theirs: convert(theirs) };
}

export function changesOf(base: Items, version: Items, side: Side): Change[] {
  const ids = new Map<string, number>();
  const idOf = (item: string): number => ids.get(item) ?? ids.set(item, ids.size).size - 1;
  const [kept, old] = alignIds(Int32Array.from(base, idOf), Int32Array.from(version, idOf));
  const changes: Change[] = [];
  for (let to = 0, end = 0; to < base.length || end < version.length; to++, end++) {
    let [from, start] = [to, end];
    while (kept[to] === 0) to++;
    while (old[end] === 0) end++;
    // Among repeated items a change could be in several places. Both sides must pick the same: the last.
    while (kept[to] && old[end] && slides(base, from, to, version, start, end)) {
      [from, to, start, end] = [from + 1, to + 1, start + 1, end + 1];
      while (kept[to] === 0) to++;
      while (old[end] === 0) end++;
    }
    if (from < to || start < end) changes.push({ side, from, to, added: version.slice(start, end) });
  }
  return changes;
}

function slides(base: Items, from: number, to: number, version: Items, start: number, end: number): boolean {
  const isInsertionOrRemoval = (from === to) !== (start === end);
  return isInsertionOrRemoval && base[from] === version[start];
}

/** Every change of both sides, with those that overlap or touch in one region. */
export function regionsOf({ base, ours, theirs }: Three<Items>): Region[] {
  const changes = [...changesOf(base, theirs, "theirs"), ...changesOf(base, ours, "ours")];
  changes.sort((left, right) => left.from - right.from || left.to - right.to);
  return grouped(changes, (region, change) => change.from <= region.to);
}

export function grouped(changes: Change[], belongs: (region: Region, change: Change) => boolean): Region[] {
  const regions: Region[] = [];
  for (const change of changes) {
    const last = regions.at(-1);
    if (last && belongs(last, change)) {
      last.to = Math.max(last.to, change.to);
      last.changes.push(change);
    } else regions.push({ from: change.from, to: change.to, changes: [change] });
  }
  return regions;
}

/** What a region becomes if only one side changed it, or both alike. */
export function agreedItems(base: Items, region: Region): Items | undefined {
  const [only, second] = region.changes;
  if (!second) return only?.added;
  const [ours, theirs] = [asSeenBy("ours", base, region), asSeenBy("theirs", base, region)];
  return sameItems(ours, theirs) ? ours : undefined;
}

export function sameItems(left: Items, right: Items): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

function asSeenBy(side: Side, base: Items, { from, to, changes }: Region): Items {
  const pieces: Items[] = [];
  let at = from;
  for (const change of changes.filter((change) => change.side === side)) {
    pieces.push(base.slice(at, change.from), change.added);
    at = change.to;
  }
  return [...pieces, base.slice(at, to)].flat();
}

/** Undefined if the two sides' changes touch. */
export function mergeIfApart(versions: Three<Items>): Items | undefined {
  const pieces: Items[] = [];
  let at = 0;
  for (const region of regionsOf(versions)) {
    const items = agreedItems(versions.base, region);
    if (!items) return undefined;
    pieces.push(versions.base.slice(at, region.from), items);
    at = region.to;
  }
  return [...pieces, versions.base.slice(at)].flat();
}
