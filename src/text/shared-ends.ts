import { LINE_FEED, lineEnd, lineStart } from "./lines.js";

/** How many bytes the two share at their start, and then at their end. */
export function sharedEnds(before: Buffer, after: Buffer): { head: number; tail: number } {
  const head = sharedHead(before, after);
  return { head, tail: sharedTail(before.subarray(head), after.subarray(head)) };
}

/** Whole lines, outside of which two texts are the same. */
export function changedRegion(before: Buffer, after: Buffer): { start: number; beforeEnd: number; afterEnd: number } {
  const start = lineStart(before, sharedHead(before, after));
  const tail = sharedTail(before.subarray(start), after.subarray(start));
  const beginsLine = (text: Buffer): boolean => text.length === tail || text[text.length - tail - 1] === LINE_FEED;
  const shared = beginsLine(before) && beginsLine(after) ? tail : before.length - lineEnd(before, before.length - tail);
  return { start, beforeEnd: before.length - shared, afterEnd: after.length - shared };
}

function sharedHead(left: Buffer, right: Buffer): number {
  return longestMatch(Math.min(left.length, right.length), (from, to) => left.compare(right, from, to, from, to) === 0);
}

function sharedTail(left: Buffer, right: Buffer): number {
  return longestMatch(
    Math.min(left.length, right.length),
    (from, to) =>
      left.compare(right, right.length - to, right.length - from, left.length - to, left.length - from) === 0,
  );
}

/** How far from 0 `matches(from, to)` holds, found in shrinking blocks so that memcmp does the work. */
function longestMatch(limit: number, matches: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let block = 1 << 16; block >= 1; block >>= 2) {
    while (length + block <= limit && matches(length, length + block)) length += block;
  }
  return length;
}
