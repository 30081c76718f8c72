import type { Text } from "./text.js";

/** Compared at a time, so that memcmp does the work. */
const BLOCK_BYTES = 64 * 1024;

/** How many bytes the two share at their start, and then at their end. */
export function sharedEnds(before: Text, after: Text): { head: number; tail: number } {
  const head = sharedAt("start", before, after);
  return { head, tail: sharedAt("end", before.part(head), after.part(head)) };
}

/** Whole lines, outside of which two texts are the same. */
export function changedRegion(before: Text, after: Text): { start: number; beforeEnd: number; afterEnd: number } {
  const start = before.lineStart(sharedAt("start", before, after));
  const tail = sharedAt("end", before.part(start), after.part(start));
  const beginsLine = (text: Text): boolean => text.part(0, text.size - tail).endsLine();
  const shared = beginsLine(before) && beginsLine(after) ? tail : before.size - before.lineEnd(before.size - tail);
  return { start, beforeEnd: before.size - shared, afterEnd: after.size - shared };
}

function sharedAt(side: "start" | "end", left: Text, right: Text): number {
  const limit = Math.min(left.size, right.size);
  for (let shared = 0; shared < limit; shared += BLOCK_BYTES) {
    const length = Math.min(BLOCK_BYTES, limit - shared);
    const blockOf = (text: Text): Buffer => {
      const start = side === "start" ? shared : text.size - shared - length;
      return text.part(start, start + length).bytes();
    };
    const [one, other] = [blockOf(left), blockOf(right)];
    if (one.equals(other)) continue;
    // The first `low` bytes from that side are equal, and the first `high` are not.
    let low = 0;
    for (let high = length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      const [from, to] = side === "start" ? [low, middle] : [length - middle, length - low];
      if (one.compare(other, from, to, from, to) === 0) low = middle;
      else high = middle;
    }
    return shared + low;
  }
  return limit;
}
