/** Whole lines, outside of which two texts are the same. */
export interface Region {
  start: number;
  beforeEnd: number;
  afterEnd: number;
}

export function changedRegion(before: string, after: string): Region {
  const shorter = Math.min(before.length, after.length);
  const head = longestRun(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  const start = head === 0 ? 0 : before.lastIndexOf("\n", head - 1) + 1;
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  const tail = longestRun(shorter - start, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  const beginsLine = (text: string): boolean => text.length === tail || text[text.length - tail - 1] === "\n";
  const nextLine = before.indexOf("\n", before.length - tail) + 1 || before.length;
  const shared = beginsLine(before) && beginsLine(after) ? tail : before.length - nextLine;
  return { start, beforeEnd: before.length - shared, afterEnd: after.length - shared };
}

/** Compares in blocks, which the engine does far faster than a loop over characters. */
function longestRun(limit: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let block = 1 << 15; block >= 1; block >>= 3) {
    while (length + block <= limit && same(length, length + block)) length += block;
  }
  return length;
}

export function countLineFeeds(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at !== -1 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
