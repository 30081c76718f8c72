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

export const FENCE = /^\s*(```|~~~)/;
export const LAYOUT = /^[\s|:=*_>#+-]*$/;
const MAX_LAYOUT_RUN = 8;

/** Blank lines, rules and fences repeat by nature: that two of them are equal does not make them the same one. */
export const saysSomething = (line: string): boolean => !LAYOUT.test(line) && !FENCE.test(line);

/** The side that changed a value; `both` if they changed it differently. */
export function changer<T>(
  { base, ours, theirs }: Three<T>,
  same: (left: T, right: T) => boolean = Object.is,
): Side | "both" {
  if (same(ours, theirs) || same(theirs, base)) return "ours";
  return same(ours, base) ? "theirs" : "both";
}

export function mapThree<T, U>({ base, ours, theirs }: Three<T>, convert: (value: T) => U): Three<U> {
  return { base: convert(base), ours: convert(ours), theirs: convert(theirs) };
}

export function changesOf(base: Items, version: Items, side: Side): Change[] {
  const ids = new Map<string, number>();
  const idOf = (item: string): number => ids.get(item) ?? ids.set(item, ids.size).size - 1;
  const [kept, old] = alignIds(Int32Array.from(base, idOf), Int32Array.from(version, idOf));
  const gaps: Gap[] = [];
  for (let to = 0, end = 0; to < base.length || end < version.length; to++, end++) {
    let [from, start] = [to, end];
    while (kept[to] === 0) to++;
    while (old[end] === 0) end++;
    // Among repeated items a change could be in several places. Both sides must pick the same: the last.
    while (kept[to] && old[end] && isOneSided({ from, to, start, end }) && base[from] === version[start]) {
      [from, to, start, end] = [from + 1, to + 1, start + 1, end + 1];
      while (kept[to] === 0) to++;
      while (old[end] === 0) end++;
    }
    if (from < to || start < end) gaps.push({ from, to, start, end });
  }
  return withLayoutLast(gaps, version).map(({ from, to, start, end }) => ({
    side,
    from,
    to,
    added: version.slice(start, end),
  }));
}

/** The base's items `from` up to `to` became the version's `start` up to `end`. */
type Gap = Record<"from" | "to" | "start" | "end", number>;

const isOneSided = ({ from, to, start, end }: Gap): boolean => (from === to) !== (start === end);

/** A blank line or a fence between two changes could be any of those that the second adds. Here too, it is the last. */
function withLayoutLast(gaps: Gap[], version: Items): Gap[] {
  for (let index = gaps.length - 1; index > 0; index--) {
    const [first, second] = [gaps[index - 1], gaps[index]];
    if (!first || !second || second.start - first.end > MAX_LAYOUT_RUN) continue;
    const run = version.slice(first.end, second.start);
    if (run.some(saysSomething)) continue;
    let shift = second.end - second.start;
    while (!run.every((item, offset) => item === version[first.end + shift + offset])) shift--;
    first.end += shift;
    second.start += shift;
  }
  return gaps.filter(({ from, to, start, end }) => from < to || start < end);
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

export function countsOf(items: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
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
