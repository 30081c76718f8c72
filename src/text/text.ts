import { release } from "./release.js";

/** Past this, slicing costs more than one copy. */
const MAX_PIECES = 48;
const BLOCK_BYTES = 8 * 1024 * 1024;
const MAX_OPEN_PIECES = 50_000;
const encoder = new TextEncoder();

/**
 * One document's text, in the form in which it came: a string, or UTF-8 in pieces of other buffers. Most documents of
 * a backup are only compared, hashed and copied, and so are never decoded. A long chain of small edits copies none.
 */
export class Text {
  // Not `#` fields, which a deep comparison would not see.
  private pieces: Buffer[] | undefined;
  private string: string | undefined;
  private byteCount: number | undefined;

  constructor(content: Buffer[] | string) {
    if (typeof content === "string") this.string = content;
    else this.pieces = content.length > MAX_PIECES ? [Buffer.concat(content)] : content;
  }

  /** In bytes. */
  get size(): number {
    this.byteCount ??= this.pieces?.reduce((total, piece) => total + piece.length, 0) ?? Buffer.byteLength(`${this}`);
    return this.byteCount;
  }

  /** False if it holds half of a character, which UTF-8 cannot. */
  isWellFormed(): boolean {
    return this.string?.isWellFormed() ?? true;
  }

  /** Its bytes in order. A string passes through `scratch`, so each chunk lasts until the next. */
  *chunks(scratch: Buffer): Generator<Buffer> {
    if (this.pieces) return yield* this.pieces;
    for (let rest = this.toString(); rest; ) {
      const { read, written } = encoder.encodeInto(rest, scratch);
      yield scratch.subarray(0, written);
      rest = rest.slice(read);
    }
  }

  /** Adds bytes `start` to `end` to `pieces`. */
  sliceInto(pieces: Buffer[], start: number, end: number): void {
    let offset = 0;
    this.pieces ??= [this.bytes()];
    for (const piece of this.pieces) {
      if (offset >= end) return;
      const whole = start <= offset && offset + piece.length <= end;
      if (whole) pieces.push(piece);
      else if (offset + piece.length > start) pieces.push(piece.subarray(Math.max(start - offset, 0), end - offset));
      offset += piece.length;
    }
  }

  slice(start: number, end: number): Buffer {
    const pieces: Buffer[] = [];
    this.sliceInto(pieces, start, end);
    return new Text(pieces).joined();
  }

  /** If that takes a copy, the copy replaces the pieces. */
  bytes(): Buffer {
    const joined = this.joined();
    this.pieces &&= [joined];
    return joined;
  }

  /** The same, but no copy is kept: for a text that outlives this use of it. */
  joined(): Buffer {
    if (!this.pieces) return Buffer.from(this.toString());
    const [only, second] = this.pieces;
    return only && !second ? only : Buffer.concat(this.pieces);
  }

  equals(other: Text | undefined): boolean {
    if (this === other || !other) return this === other;
    if (this.string !== undefined && other.string !== undefined) return this.string === other.string;
    if (this.size !== other.size) return false;
    if (!this.pieces || !other.pieces) return this.decoded() === other.decoded();
    // Neither is joined unless both are in pieces, as that makes a copy.
    const [pieces, whole] = this.pieces.length > 1 ? [this.pieces, other.bytes()] : [other.pieces, this.bytes()];
    let end = 0;
    return pieces.every((piece) => {
      end += piece.length;
      return piece.compare(whole, end - piece.length, end) === 0;
    });
  }

  toString(): string {
    this.string = this.decoded();
    return this.string;
  }

  /** The same, but the string is not kept: for work that reads each of many texts once. */
  decoded(): string {
    if (this.string !== undefined) return this.string;
    if (this.pieces?.length === 1) return this.bytes().toString();
    const joined = Buffer.concat(this.pieces ?? []);
    const text = joined.toString();
    release(joined);
    return text;
  }
}

/** Joins small pieces as they come, since each takes more memory than its bytes, and copies no large one. */
export function textFrom(pieces: Iterable<Buffer>): Text {
  const [blocks, open]: [Buffer[], Buffer[]] = [[], []];
  let size = 0;
  const close = (): void => {
    if (open.length > 0) blocks.push(Buffer.concat(open.splice(0)));
    size = 0;
  };
  for (const piece of pieces) {
    const isLarge = piece.length >= BLOCK_BYTES;
    if (isLarge || size >= BLOCK_BYTES || open.length === MAX_OPEN_PIECES) close();
    (isLarge ? blocks : open).push(piece);
    if (!isLarge) size += piece.length;
  }
  close();
  return new Text(blocks);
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
