import { countLines, LINE_FEED } from "./lines.js";

/** Each line of two texts as a small number, the same for equal lines. No line becomes a string or an object. */
export function lineIds(before: Buffer, after: Buffer): [Int32Array, Int32Array] {
  const table = new LineTable(before, after);
  return [table.idsOf(before, 0), table.idsOf(after, before.length)];
}

/** An open-addressed hash table of the distinct lines of two texts. A place counts through both, one after the other. */
class LineTable {
  /** An id plus one, or 0 where free. */
  #slots = new Int32Array(64);
  /** For each id: its hash, and the place and the length of its first line. */
  #lines = new Int32Array(3 * 32);
  #count = 0;
  /** Unpredictable, so that no text can be made to collide. The ids do not depend on it. */
  readonly #seed = (Math.random() * 2 ** 32) | 0;

  constructor(
    private readonly first: Buffer,
    private readonly second: Buffer,
  ) {}

  idsOf(text: Buffer, place: number): Int32Array {
    const ids = new Int32Array(countLines(text));
    for (let line = 0, end = 0; line < ids.length; line++) {
      const start = end;
      let hash = this.#seed;
      for (let byte = 0; byte !== LINE_FEED && end < text.length; end++) {
        byte = text[end] ?? 0;
        hash = Math.imul(hash ^ byte, 0x5bd1e995);
        hash ^= hash >>> 15;
      }
      ids[line] = this.#idOf(hash, place + start, end - start);
    }
    return ids;
  }

  #idOf(hash: number, place: number, length: number): number {
    const mask = this.#slots.length - 1;
    let slot = hash & mask;
    for (let held = this.#slots[slot]; held; held = this.#slots[slot]) {
      if (this.#lines[3 * held - 3] === hash && this.#holds(held - 1, place, length)) return held - 1;
      slot = (slot + 1) & mask;
    }
    const id = this.#count++;
    this.#slots[slot] = id + 1;
    this.#lines[3 * id] = hash;
    this.#lines[3 * id + 1] = place;
    this.#lines[3 * id + 2] = length;
    if (3 * this.#count === this.#lines.length) this.#grow();
    return id;
  }

  #holds(id: number, place: number, length: number): boolean {
    if (this.#lines[3 * id + 2] !== length) return false;
    const known = this.#lines[3 * id + 1] ?? 0;
    for (let at = 0; at < length; at++) if (this.#byteAt(known + at) !== this.#byteAt(place + at)) return false;
    return true;
  }

  #byteAt(place: number): number | undefined {
    return place < this.first.length ? this.first[place] : this.second[place - this.first.length];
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
