import { release } from "../release.js";
import { countLineFeeds, LINE_FEED } from "./lines.js";

/** With more pieces than this, slicing costs more than one copy, unless they are this large on average. */
const [MAX_PIECES, WORTHWHILE_BYTES] = [48, 4096];
/** A piece of this size is never copied to be joined to others. */
const LARGE_BYTES = 4 * 1024 * 1024;
/** Small pieces that are still arriving are joined from this many on, since each takes more memory than its bytes. */
const MAX_WAITING_PIECES = 50_000;
const encoder = new TextEncoder();

/**
 * One document's text, in the form in which it came: a string, or UTF-8 in pieces of other buffers. Most documents of
 * a backup are only compared, hashed and copied, and so are never decoded. Versions of a document, and its parts, share
 * their bytes. Offsets count bytes.
 */
export class Text {
  // Not `#` fields, which a deep comparison would not see.
  private buffers: Buffer[] | undefined;
  private readonly string: string | undefined;
  private byteCount: number | undefined;

  constructor(content: Buffer[] | string) {
    if (typeof content === "string") this.string = content;
    // An array that grew by `push` has room for 17, and its copy has none to spare.
    else this.buffers = (isFragmented(content) ? compacted(content, Infinity) : content).slice();
  }

  /** Of pieces that are made one after another, and may be too many to hold. */
  static from(pieces: Iterable<Buffer>): Text {
    return new Text(compacted(pieces, LARGE_BYTES));
  }

  get size(): number {
    this.byteCount ??= this.buffers ? lengthOf(this.buffers) : Buffer.byteLength(`${this}`);
    return this.byteCount;
  }

  get pieces(): readonly Buffer[] {
    this.buffers ??= [Buffer.from(this.toString())];
    return this.buffers;
  }

  /** False if it holds half of a character, which UTF-8 cannot. */
  isWellFormed(): boolean {
    return this.string?.isWellFormed() ?? true;
  }

  /** As `pieces`, but a string passes through `scratch`, so each chunk lasts until the next. */
  *chunks(scratch: Buffer): Generator<Buffer> {
    if (this.buffers) return yield* this.buffers;
    for (let rest = this.toString(); rest; ) {
      const { read, written } = encoder.encodeInto(rest, scratch);
      yield scratch.subarray(0, written);
      rest = rest.slice(read);
    }
  }

  /** Adds bytes `start` to `end` to `pieces`. */
  sliceInto(pieces: Buffer[], start: number, end: number): void {
    let offset = 0;
    for (const piece of this.pieces) {
      if (offset >= end) return;
      const whole = start <= offset && offset + piece.length <= end;
      if (whole) pieces.push(piece);
      else if (offset + piece.length > start) pieces.push(piece.subarray(Math.max(start - offset, 0), end - offset));
      offset += piece.length;
    }
  }

  part(start: number, end = this.size): Text {
    const pieces: Buffer[] = [];
    this.sliceInto(pieces, start, end);
    return new Text(pieces);
  }

  /** In one buffer. That takes a copy if it is in pieces, so ask this of a small part where that will do. */
  bytes(): Buffer {
    if (!this.buffers) return Buffer.from(this.toString());
    const [only, second] = this.buffers;
    return only && !second ? only : Buffer.concat(this.buffers);
  }

  /** Lends `bytes()` to `use`, and frees a copy at once. */
  withBytes<T>(use: (bytes: Buffer) => T): T {
    const bytes = this.bytes();
    const result = use(bytes);
    if (bytes !== this.buffers?.[0]) release(bytes);
    return result;
  }

  /** With bytes of its own, so that it keeps nothing larger alive. */
  copy(): Text {
    return new Text([Buffer.concat(this.pieces)]);
  }

  /** Undefined outside the text. */
  at(offset: number): number | undefined {
    let rest = offset;
    for (const piece of this.pieces) {
      if (rest < piece.length) return piece[rest];
      rest -= piece.length;
    }
    return undefined;
  }

  includes(byte: number): boolean {
    return this.pieces.some((piece) => piece.includes(byte));
  }

  startsWith(start: string): boolean {
    return this.part(0, Buffer.byteLength(start)).toString() === start;
  }

  /** Where the line starts that holds this offset. */
  lineStart(offset: number): number {
    let start = Math.min(offset, this.size);
    for (const piece of this.part(0, offset).pieces.toReversed()) {
      const found = piece.lastIndexOf(LINE_FEED);
      start -= piece.length - (found + 1);
      if (found !== -1) break;
    }
    return start;
  }

  /** Just past the line that holds this offset, and its line feed. */
  lineEnd(offset: number): number {
    let end = Math.min(offset, this.size);
    for (const piece of this.part(offset).pieces) {
      const found = piece.indexOf(LINE_FEED);
      if (found !== -1) return end + found + 1;
      end += piece.length;
    }
    return end;
  }

  /** Whether it is empty, or its last line has a line feed. */
  endsLine(): boolean {
    return (this.at(this.size - 1) ?? LINE_FEED) === LINE_FEED;
  }

  countLines(): number {
    return this.pieces.reduce((total, piece) => total + countLineFeeds(piece), this.endsLine() ? 0 : 1);
  }

  equals(other: Text | undefined): boolean {
    if (this === other || !other) return this === other;
    if (this.string !== undefined && other.string !== undefined) return this.string === other.string;
    if (this.size !== other.size) return false;
    if (!this.buffers || !other.buffers) return this.toString() === other.toString();
    return sameBytes(this.buffers, other.buffers);
  }

  /** The string is not kept, as it may take twice the memory of the bytes. */
  toString(): string {
    return this.string ?? this.withBytes(String);
  }
}

export const NO_TEXT = new Text([]);

const lengthOf = (pieces: Buffer[]): number => pieces.reduce((total, piece) => total + piece.length, 0);

function isFragmented(pieces: Buffer[]): boolean {
  return pieces.length > MAX_PIECES && lengthOf(pieces) < pieces.length * WORTHWHILE_BYTES;
}

/** Of pieces with equal sizes in all. */
function sameBytes(left: Buffer[], right: Buffer[]): boolean {
  let [index, read] = [0, 0];
  for (const piece of left) {
    for (let done = 0, other = right[index]; done < piece.length && other; other = right[index]) {
      const length = Math.min(piece.length - done, other.length - read);
      if (piece.compare(other, read, read + length, done, done + length) !== 0) return false;
      done += length;
      read += length;
      if (read === other.length) [index, read] = [index + 1, 0];
    }
  }
  return true;
}

/** The small pieces between large ones are joined, up to about `most` bytes at a time. */
function compacted(pieces: Iterable<Buffer>, most: number): Buffer[] {
  const [done, waiting]: [Buffer[], Buffer[]] = [[], []];
  let size = 0;
  const join = (): void => {
    done.push(...(waiting.length > 1 ? [Buffer.concat(waiting)] : waiting));
    [waiting.length, size] = [0, 0];
  };
  for (const piece of pieces) {
    const isLarge = piece.length >= LARGE_BYTES;
    if (isLarge || size >= most || waiting.length === MAX_WAITING_PIECES) join();
    (isLarge ? done : waiting).push(piece);
    if (!isLarge) size += piece.length;
  }
  join();
  return done;
}

/** The bytes of one text after another. Each chunk lasts until the next. */
export function* chunksOf(texts: Iterable<Text>): Generator<Buffer> {
  const scratch = Buffer.allocUnsafe(64 * 1024);
  for (const text of texts) yield* text.chunks(scratch);
}

/** The text of a file, if it was read before under this stamp. */
export type KnownText = (name: string, stamp: string) => Text | undefined;

/** Undefined stands for a document that is absent. */
export const sameText = (left: Text | undefined, right: Text | undefined): boolean => left?.equals(right) ?? !right;
