// Which items two sequences share, by Myers's "An O(ND) Difference Algorithm" (1986), with a bound on its work.
// The diff libraries keep an object for each line and have no such bound.

/** Up to this many differences, the alignment is the shortest. Past it, the search settles and goes on from there. */
const MAX_DEPTH = 1024;
/** Comparisons for one alignment, beyond a few for each item. What is left after them counts as replaced. */
const MAX_WORK = 30_000_000;

/** For each item of either side, 1 if it is matched. The matched items of the two sides are equal, in order. */
export type Alignment = [before: Uint8Array, after: Uint8Array];

/** Items are small non-negative numbers, as `lineIds` gives them. */
export function alignIds(before: Int32Array, after: Int32Array): Alignment {
  const kinds = 1 + Math.max(largest(before), largest(after));
  const [inBefore, inAfter] = [occurrences(before, kinds), occurrences(after, kinds)];
  // Items that one side lacks cannot match, and in prose they are most of the differences.
  const search = new Search(onlyThoseIn(before, inAfter), onlyThoseIn(after, inBefore));
  search.run((id) => inBefore[id] === 1 && inAfter[id] === 1, kinds);
  return [spread(search.matched[0], before, inAfter), spread(search.matched[1], after, inBefore)];
}

const largest = (ids: Int32Array): number => ids.reduce((most, id) => Math.max(most, id), 0);

/** 0, 1, or 2 for more. */
function occurrences(ids: Int32Array, kinds: number): Uint8Array {
  const counts = new Uint8Array(kinds);
  for (const id of ids) counts[id] = counts[id] ? 2 : 1;
  return counts;
}

function onlyThoseIn(ids: Int32Array, other: Uint8Array): Int32Array {
  if (ids.every((id) => other[id])) return ids;
  const shared = new Int32Array(ids.length);
  let length = 0;
  for (const id of ids) if (other[id]) shared[length++] = id;
  return shared.subarray(0, length);
}

function spread(matched: Uint8Array, ids: Int32Array, other: Uint8Array): Uint8Array {
  if (matched.length === ids.length) return matched;
  const all = new Uint8Array(ids.length);
  for (let at = 0, next = 0; at < ids.length; at++) if (other[ids[at] ?? 0]) all[at] = matched[next++] ?? 0;
  return all;
}

type Point = [x: number, y: number];

class Search {
  readonly matched: Alignment;
  #work: number;

  constructor(
    private readonly a: Int32Array,
    private readonly b: Int32Array,
  ) {
    this.matched = [new Uint8Array(a.length), new Uint8Array(b.length)];
    this.#work = MAX_WORK + 4 * (a.length + b.length);
  }

  run(isUnique: (id: number) => boolean, kinds: number): void {
    const end: Point = [this.a.length, this.b.length];
    const [x, y] = this.#advance([0, 0], end);
    if (x === end[0] || y === end[1]) return;
    // Too far apart, as when a long block moved. Items that each side has once show the way.
    for (const side of this.matched) side.fill(0);
    let from: Point = [0, 0];
    for (const anchor of anchors(this.a, this.b, isUnique, kinds)) {
      this.#cross(from, anchor);
      this.#match(anchor, 1);
      from = [anchor[0] + 1, anchor[1] + 1];
    }
    this.#cross(from, end);
  }

  #cross(from: Point, to: Point): void {
    let at = from;
    while (at[0] < to[0] && at[1] < to[1] && this.#work > 0) at = this.#advance(at, to);
  }

  /** Matches along the best path towards `to`, and returns how far that got. */
  #advance([left, top]: Point, [right, bottom]: Point): Point {
    const { a, b } = this;
    // rows[depth][i] is the furthest x after `depth` differences, `i` of them removals; -1 if out of bounds.
    const rows: Int32Array[] = [];
    const yOf = (x: number, depth: number, i: number): number => top + (x - left) + depth - 2 * i;
    let best = { depth: 0, i: 0, reach: -1 };
    for (let depth = 0; depth <= MAX_DEPTH && best.reach < right + bottom && this.#work > 0; depth++) {
      const row = new Int32Array(depth + 1).fill(-1);
      for (let i = 0; i <= depth; i++) {
        const start = depth === 0 ? left : entry(rows[depth - 1], i);
        let x = start;
        let y = yOf(x, depth, i);
        if (x < 0 || x > right || y > bottom) continue;
        for (; x < right && y < bottom && a[x] === b[y]; y++) x++;
        this.#work -= 1 + x - start;
        row[i] = x;
        if (x + y > best.reach) best = { depth, i, reach: x + y };
      }
      rows.push(row);
    }
    for (let { depth, i } = best; depth >= 0; depth--) {
      const start = depth === 0 ? left : entry(rows[depth - 1], i);
      this.#match([start, yOf(start, depth, i)], (rows[depth]?.[i] ?? 0) - start);
      if (rows[depth - 1]?.[i] !== start) i--;
    }
    const x = rows[best.depth]?.[best.i] ?? left;
    return [x, best.reach - x];
  }

  #match([x, y]: Point, length: number): void {
    this.matched[0].fill(1, x, x + length);
    this.matched[1].fill(1, y, y + length);
  }
}

/** Where a path enters a diagonal: by an insertion from above, or by a removal from the left. */
function entry(previous: Int32Array | undefined, i: number): number {
  const byInsertion = previous && i < previous.length ? (previous[i] ?? -1) : -1;
  const beforeRemoval = previous && i > 0 ? (previous[i - 1] ?? -1) : -1;
  return beforeRemoval < 0 ? byInsertion : Math.max(byInsertion, beforeRemoval + 1);
}

/** The longest series of unique items that both sides have in the same order, by patience sorting. */
function* anchors(a: Int32Array, b: Int32Array, isUnique: (id: number) => boolean, kinds: number): Generator<Point> {
  const placeInB = new Int32Array(kinds);
  for (let y = 0; y < b.length; y++) placeInB[b[y] ?? 0] = y;
  const yOf = (x: number): number => placeInB[a[x] ?? 0] ?? 0;
  // Built from the end, so that the links lead forwards. A link is kept under its item's id.
  const heads = new Int32Array(kinds);
  const next = new Int32Array(kinds);
  let length = 0;
  for (let x = a.length - 1; x >= 0; x--) {
    if (!isUnique(a[x] ?? 0)) continue;
    let low = 0;
    for (let high = length; low < high; ) {
      const middle = (low + high) >> 1;
      if (yOf(heads[middle] ?? 0) > yOf(x)) low = middle + 1;
      else high = middle;
    }
    heads[low] = x;
    next[a[x] ?? 0] = heads[low - 1] ?? -1;
    length = Math.max(length, low + 1);
  }
  for (let x = heads[length - 1] ?? -1; x >= 0; x = next[a[x] ?? 0] ?? -1) yield [x, yOf(x)];
}
