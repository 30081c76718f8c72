// Reading a text of any size from its bytes. As one string it may take twice as much memory again, so it is decoded in pieces.
import { LINE_FEED, lineEnd } from "./lines.js";
import { Text } from "./text.js";

const PIECE_BYTES = 64 * 1024;

const continues = (byte = 0): boolean => (byte & 0xc0) === 0x80;
/** How many of a string's units the character takes that this byte starts. */
const unitsOf = (byte = 0): number => (continues(byte) ? 0 : byte >= 0xf0 ? 2 : 1);

/** Where the character starts that holds the offset `at`. */
export function characterStart(text: Text, at: number): number {
  let start = Math.min(at, text.size);
  while (start > at - 3 && continues(text.at(start))) start--;
  return start;
}

/** The length that these bytes have as a string. */
export function stringLength(bytes: Buffer, from = 0, to = bytes.length): number {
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

/** All of the text in parts: as many whole lines as fit in `size` bytes, or a single longer one. */
export function* runsOfLines(text: Text, size: number): Generator<Text> {
  for (let start = 0, end = 0; start < text.size; start = end) {
    end = start + size >= text.size ? text.size : text.lineStart(start + size);
    if (end === start) end = text.lineEnd(start);
    yield text.part(start, end);
  }
}

/** One at a time, without their line feeds. */
export function* linesOf(text: Text): Generator<Text> {
  for (const run of runsOfLines(text, PIECE_BYTES)) {
    if (run.size > PIECE_BYTES) {
      yield run.part(0, run.size - Number(run.endsLine()));
      continue;
    }
    const bytes = run.bytes();
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      end = lineEnd(bytes, start);
      yield new Text([bytes.subarray(start, bytes[end - 1] === LINE_FEED ? end - 1 : end)]);
    }
  }
}

/** All of the text as short strings. Each ends with a line, or else with a word if it can. */
export function* stringsOf(text: Text, size = PIECE_BYTES): Generator<string> {
  for (let rest of runsOfLines(text, size)) {
    while (rest.size > size) {
      const end = rest.part(0, size).bytes().lastIndexOf(" ") + 1 || characterStart(rest, size);
      yield rest.part(0, end).toString();
      rest = rest.part(end);
    }
    yield rest.toString();
  }
}

export function someStringOf(text: Text, matches: (piece: string) => boolean): boolean {
  for (const piece of stringsOf(text)) if (matches(piece)) return true;
  return false;
}

/** Strings of about `size` bytes, such that any `overlap` bytes of the text stand whole in one of them. */
export function* windowsOf(text: Text, size: number, overlap: number): Generator<string> {
  for (let start = 0; start < text.size; start += size) {
    yield text.part(characterStart(text, start), characterStart(text, start + size + overlap)).toString();
  }
}

/** With an ellipsis in place of what lies past so many bytes. */
export function startOf(text: Text, most: number): string {
  return text.size > most ? `${text.part(0, characterStart(text, most))}…` : text.toString();
}

/** `drops` gets each line without its line feed. */
export function withoutLines(text: Text, drops: (line: Text) => boolean): Text {
  function* remains(): Generator<Buffer> {
    let [kept, at] = [0, 0];
    for (const line of linesOf(text)) {
      const end = at + line.size + 1;
      if (drops(line)) {
        yield* text.part(kept, at).pieces;
        kept = end;
      }
      at = end;
    }
    yield* text.part(kept).pieces;
  }
  return Text.from(remains());
}
