// A text as lines, with no array of them: memory must follow bytes.

const LINE_FEED = 10;

export function countLineFeeds(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n", from); at !== -1 && at < to; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function countLines(text: string): number {
  return countLineFeeds(text) + (text === "" || text.endsWith("\n") ? 0 : 1);
}

/** One at a time, without their line feeds. */
export function* linesOf(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start) + 1 || text.length + 1;
    yield text.slice(start, end - 1);
    start = end;
  }
}

/** The offset `count` lines on from the line that starts at `from`. */
export function skipLines(text: string, from: number, count: number): number {
  let at = from;
  for (let line = 0; line < count; line++) at = text.indexOf("\n", at) + 1 || text.length;
  return at;
}

/** One `replace` holds every match at once, so this works in slices, each of which ends with an `ending`. */
function inSlices(text: string, ending: string, convert: (slice: string) => string): string {
  const slices: string[] = [];
  for (let start = 0; start < text.length; ) {
    const next = text.indexOf(ending, start + (1 << 16));
    const end = next === -1 ? text.length : next + ending.length;
    slices.push(convert(text.slice(start, end)));
    start = end;
  }
  return slices.join("");
}

export function withLineEnds(text: string, from: string, to: string): string {
  return from === to || !text.includes(from) ? text : inSlices(text, from, (slice) => slice.split(from).join(to));
}

/** `change` gets each line with its line feed. */
export function mapLines(text: string, change: (line: string) => string): string {
  return inSlices(text, "\n", (slice) => slice.replace(/[^\n]+\n?|\n/g, change));
}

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

/** Each line of two texts as a small number, the same for equal lines. No line becomes a string or an object. */
export function lineIds(before: string, after: string): [Int32Array, Int32Array] {
  const table = new LineTable(before + after);
  return [table.idsOf(0, before.length, countLines(before)), table.idsOf(before.length, Infinity, countLines(after))];
}

/** An open-addressed hash table of the distinct lines of one text. */
class LineTable {
  /** An id plus one, or 0 where free. */
  #slots = new Int32Array(64);
  /** For each id: its hash, and where its first line starts and ends. */
  #lines = new Int32Array(3 * 32);
  #count = 0;
  /** Unpredictable, so that no text can be made to collide. The ids do not depend on it. */
  readonly #seed = (Math.random() * 2 ** 32) | 0;

  constructor(private readonly text: string) {}

  idsOf(from: number, to: number, count: number): Int32Array {
    const { text } = this;
    const limit = Math.min(to, text.length);
    const ids = new Int32Array(count);
    for (let line = 0, end = from; line < count; line++) {
      const start = end;
      let hash = this.#seed;
      for (let code = 0; code !== LINE_FEED && end < limit; end++) {
        code = text.charCodeAt(end);
        hash = Math.imul(hash ^ code, 0x5bd1e995);
        hash ^= hash >>> 15;
      }
      ids[line] = this.#idOf(hash, start, end);
    }
    return ids;
  }

  #idOf(hash: number, start: number, end: number): number {
    const mask = this.#slots.length - 1;
    let slot = hash & mask;
    for (let held = this.#slots[slot]; held; held = this.#slots[slot]) {
      if (this.#lines[3 * held - 3] === hash && this.#holds(held - 1, start, end)) return held - 1;
      slot = (slot + 1) & mask;
    }
    const id = this.#count++;
    this.#slots[slot] = id + 1;
    this.#lines[3 * id] = hash;
    this.#lines[3 * id + 1] = start;
    this.#lines[3 * id + 2] = end;
    if (3 * this.#count === this.#lines.length) this.#grow();
    return id;
  }

  #holds(id: number, start: number, end: number): boolean {
    return this.text.slice(this.#lines[3 * id + 1], this.#lines[3 * id + 2]) === this.text.slice(start, end);
  }

  #grow(): void {
    const lines = new Int32Array(2 * this.#lines.length);
    lines.set(this.#lines);
    this.#lines = lines;
    this.#slots = new Int32Array(2 * this.#slots.length);
    const mask = this.#slots.length - 1;
    for (let id = 0; id < this.#count; id++) {
      let slot = (lines[3 * id] ?? 0) & mask;
      while (this.#slots[slot]) slot = (slot + 1) & mask;
      this.#slots[slot] = id + 1;
    }
  }
}
