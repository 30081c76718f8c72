// Reading a text of any size from its bytes. As one string it may take twice as much memory again, so it is decoded in pieces.
import { LINE_FEED, lineEnd, lineStart } from "./lines.js";

const PIECE_BYTES = 64 * 1024;

const continues = (byte = 0): boolean => (byte & 0xc0) === 0x80;
/** How many of a string's units the character takes that this byte starts. */
const unitsOf = (byte = 0): number => (continues(byte) ? 0 : byte >= 0xf0 ? 2 : 1);

/** Where the character starts that holds the offset `at`. */
export function characterStart(bytes: Buffer, at: number): number {
  let start = Math.min(at, bytes.length);
  while (start > at - 3 && continues(bytes[start])) start--;
  return start;
}

/** The length that these bytes have as a string. */
export function stringLength(bytes: Buffer, from: number, to: number): number {
  let length = 0;
  for (let at = from; at < to; at++) length += unitsOf(bytes[at]);
  return length;
}

/** The offset that lies a string of this `length` on from `from`. */
export function offsetAfter(bytes: Buffer, from: number, length: number): number {
  let at = from;
  for (let passed = 0; at < bytes.length && (passed < length || continues(bytes[at])); at++)
    passed += unitsOf(bytes[at]);
  return at;
}

/** One at a time, without their line feeds. */
export function* linesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = lineEnd(bytes, start);
    yield bytes.subarray(start, bytes[end - 1] === LINE_FEED ? end - 1 : end);
  }
}

/** All of the text in pieces: as many whole lines as fit in `size` bytes, or a single longer one. */
export function* runsOfLines(bytes: Buffer, size: number): Generator<Buffer> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + size >= bytes.length ? bytes.length : lineStart(bytes, start + size);
    if (end === start) end = lineEnd(bytes, start);
    yield bytes.subarray(start, end);
  }
}

/** All of the text as short strings. Each ends with a line, or else with a word if it can. */
export function* stringsOf(bytes: Buffer): Generator<string> {
  for (let rest of runsOfLines(bytes, PIECE_BYTES)) {
    while (rest.length > PIECE_BYTES) {
      const end = rest.lastIndexOf(" ", PIECE_BYTES) + 1 || characterStart(rest, PIECE_BYTES);
      yield rest.toString("utf8", 0, end);
      rest = rest.subarray(end);
    }
    yield rest.toString();
  }
}

export function someStringOf(bytes: Buffer, matches: (piece: string) => boolean): boolean {
  for (const piece of stringsOf(bytes)) if (matches(piece)) return true;
  return false;
}

/** Strings of about `size` bytes, such that any `overlap` bytes of the text stand whole in one of them. */
export function* windowsOf(bytes: Buffer, size: number, overlap: number): Generator<string> {
  for (let start = 0; start < bytes.length; start += size) {
    yield bytes.toString("utf8", characterStart(bytes, start), characterStart(bytes, start + size + overlap));
  }
}

/** With an ellipsis in place of what lies past so many bytes. */
export function startOf(bytes: Buffer, most: number): string {
  return bytes.length > most ? `${bytes.toString("utf8", 0, characterStart(bytes, most))}…` : bytes.toString();
}

/** The stretches that remain when the lines that `drops` picks, which come without their line feeds, are taken out. */
export function* withoutLines(bytes: Buffer, drops: (line: Buffer) => boolean): Generator<Buffer> {
  let [kept, at] = [0, 0];
  for (const line of linesOf(bytes)) {
    const end = at + line.length + 1;
    if (drops(line)) {
      yield bytes.subarray(kept, at);
      kept = end;
    }
    at = end;
  }
  yield bytes.subarray(kept);
}
