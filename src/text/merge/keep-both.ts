// The merge that never conflicts: an item that either side removed goes, and one that either added stays.
import {
  agreedItems,
  type Change,
  changesOf,
  countsOf,
  FENCE,
  grouped,
  type Items,
  LAYOUT,
  type Region,
  regionsOf,
  type Side,
  sameItems,
  saysSomething,
  type Three,
} from "./regions.js";
import { toldApart, unmarked } from "./scopes.js";

/** In prose a line means something by its place. A record means the same anywhere. */
export type Style = "prose" | "records";

/** Items of the result, with the side that brought them if only one did. */
interface Piece {
  items: Items;
  side?: Side;
  /** They were in the base too, and so part one place from the next. */
  old?: true;
}

type Counts = Map<string, number>;

export function keepBoth(versions: Three<Items>, style: Style): Items {
  const { base } = versions;
  const pieces: Piece[] = [];
  let collided = false;
  let at = 0;
  const regions = regionsOf(versions);
  for (const region of style === "prose" ? toldApart(regions) : regions) {
    pieces.push({ items: base.slice(at, region.from), old: true });
    const items = agreedItems(base, region);
    if (items) pieces.push({ items, side: region.changes.length === 1 ? region.changes[0]?.side : undefined });
    else for (const piece of collision(region, style)) pieces.push(piece);
    collided ||= !items;
    at = region.to;
  }
  pieces.push({ items: base.slice(at) });
  const merged = withoutTwins(pieces, style);
  return withoutStaleMoves(style === "prose" ? merged.map(unmarked) : merged, versions, collided);
}

/** Changes that only touch keep the base's order, as rows of a table must. */
function* collision({ changes }: Region, style: Style): Generator<Piece> {
  const overlaps = (place: Region, { from, to, added }: Change): boolean => {
    if (from < place.to || to === place.from) return true;
    const neighbours = new Set(place.changes.at(-1)?.added.filter(saysSomething));
    return added.some((item) => neighbours.has(item));
  };
  for (const place of grouped(changes, overlaps)) {
    const addedBy = (side: Side): Items =>
      place.changes.flatMap((change) => (change.side === side ? change.added : []));
    if (style === "prose") yield* weave(addedBy("theirs"), addedBy("ours"));
    else yield* inTurn(addedBy("theirs"), addedBy("ours"));
  }
}

function inTurn(theirs: Items, ours: Items): Piece[] {
  return [
    { items: theirs, side: "theirs" },
    { items: ours, side: "ours" },
  ];
}

/** Lines that both added, such as a day's heading, stand once, and each side's lines stay under theirs. */
function* weave(theirs: Items, ours: Items): Generator<Piece> {
  const placesIn = (lines: Items): number[] => lines.flatMap((line, index) => (saysSomething(line) ? index : []));
  const [theirPlaces, ourPlaces] = [placesIn(theirs), placesIn(ours)];
  const changes = changesOf(theirs.filter(saysSomething), ours.filter(saysSomething), "ours");
  let [theirNext, ourNext, theirStart, ourStart] = [0, 0, 0, 0];
  for (const { from, to, added } of [...changes, { from: theirPlaces.length, to: 0, added: [] }]) {
    while (theirNext < from) {
      const [theirAt = 0, ourAt = 0] = [theirPlaces[theirNext++], ourPlaces[ourNext++]];
      yield* between(theirs.slice(theirStart, theirAt), ours.slice(ourStart, ourAt), theirStart > 0);
      yield { items: theirs.slice(theirAt, theirAt + 1) };
      [theirStart, ourStart] = [theirAt + 1, ourAt + 1];
    }
    [theirNext, ourNext] = [to, ourNext + added.length];
  }
  yield* between(theirs.slice(theirStart), ours.slice(ourStart), theirStart > 0);
}

/** What lies between two shared lines. */
function between(theirs: Items, ours: Items, afterShared: boolean): Piece[] {
  if (sameItems(theirs, ours)) return [{ items: theirs }];
  const onlyLayoutOf = (few: Items, other: Items): boolean => {
    const counts = countsOf(other);
    return few.every((line) => !saysSomething(line) && take(counts, line));
  };
  if (onlyLayoutOf(ours, theirs)) return inTurn(theirs, []);
  if (onlyLayoutOf(theirs, ours)) return inTurn([], ours);

  // A shared line within a block of code: the block must open and close once.
  const [theirFence, ourFence] = [unpairedFence(theirs), unpairedFence(ours)];
  if (theirFence !== -1 && ourFence !== -1) {
    return [
      ...between(theirs.slice(0, theirFence), ours.slice(0, ourFence), afterShared),
      { items: theirs.slice(theirFence, theirFence + 1) },
      ...between(theirs.slice(theirFence + 1), ours.slice(ourFence + 1), true),
    ];
  }
  // The blank line under a shared heading, or the rule under a table's head.
  const shared = afterShared ? theirs.findIndex((line, index) => line !== ours[index] || !LAYOUT.test(line)) : 0;
  return inTurn(theirs, ours.slice(Math.max(shared, 0)));
}

function unpairedFence(lines: Items): number {
  const isFence = (line: string): boolean => FENCE.test(line);
  return lines.filter(isFence).length % 2 === 1 ? lines.findIndex(isFence) : -1;
}

/** Drops the second of two equal items that each side added: anywhere for records, in one place for prose. */
function withoutTwins(pieces: Piece[], style: Style): Items {
  const unpaired = { ours: new Map<string, number>(), theirs: new Map<string, number>() };
  return pieces.flatMap(({ items, side, old }) => {
    if (old && style === "prose" && items.some((line) => !LAYOUT.test(line))) {
      unpaired.ours.clear();
      unpaired.theirs.clear();
    }
    if (!side) return items;
    return items.filter((item) => {
      if (style === "prose" && !saysSomething(item)) return true;
      if (take(unpaired[side === "ours" ? "theirs" : "ours"], item)) return false;
      add(unpaired[side], item);
      return true;
    });
  });
}

/**
 * To a diff, a move is a removal and an addition. A line that both sides moved must not double, and one that moved
 * with its section must not outlive the other side's edit of it.
 */
function withoutStaleMoves(merged: Items, versions: Three<Items>, collided: boolean): Items {
  const base = countsOf(versions.base);
  const countsOfOld = (items: Items): Counts => countsOf(items.filter((item) => base.has(item)));
  const [ours, theirs] = [countsOfOld(versions.ours), countsOfOld(versions.theirs)];
  const seen = new Set<string>();
  return merged.filter((item) => {
    const [inOurs = 0, inTheirs = 0] = [ours.get(item), theirs.get(item)];
    if (base.get(item) !== 1 || inOurs > 1 || inTheirs > 1 || !saysSomething(item)) return true;
    if (inOurs !== inTheirs) return !collided;
    return !seen.has(item) && seen.add(item);
  });
}

function add(counts: Counts, item: string): void {
  counts.set(item, (counts.get(item) ?? 0) + 1);
}

/** False if none is left. */
function take(counts: Counts, item: string): boolean {
  const count = counts.get(item) ?? 0;
  if (count > 0) counts.set(item, count - 1);
  return count > 0;
}
