/** Past this, slicing costs more than one copy. */
const MAX_PIECES = 48;

/** A document as pieces of other buffers, so that a long chain of small edits does not copy it each time. */
export class Text {
  readonly size: number;
  #pieces: Buffer[];
  #string: string | undefined;

  constructor(pieces: Buffer[]) {
    this.size = pieces.reduce((total, piece) => total + piece.length, 0);
    this.#pieces = pieces.length > MAX_PIECES ? [Buffer.concat(pieces)] : pieces;
  }

  /** Adds bytes `start` to `end` to `pieces`. */
  sliceInto(pieces: Buffer[], start: number, end: number): void {
    let offset = 0;
    for (const piece of this.#pieces) {
      if (offset >= end) return;
      const whole = start <= offset && offset + piece.length <= end;
      if (whole) pieces.push(piece);
      else if (offset + piece.length > start) pieces.push(piece.subarray(Math.max(start - offset, 0), end - offset));
      offset += piece.length;
    }
  }

  bytes(): Buffer {
    const [only, second] = this.#pieces;
    const bytes = only && !second ? only : Buffer.concat(this.#pieces);
    this.#pieces = [bytes];
    return bytes;
  }

  equals(other: Text): boolean {
    return this === other || (this.size === other.size && this.bytes().equals(other.bytes()));
  }

  /** If it equals `likely`, that very string is kept, so that the same text is not held twice. */
  toString(likely?: string): string {
    const text = this.#string ?? this.bytes().toString();
    this.#string = text === likely ? likely : text;
    return this.#string;
  }
}
