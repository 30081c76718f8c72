import { writeCanonical } from "../format/canonical.js";
import { isUndecoded } from "../format/documents.js";
import { isObject } from "../format/json.js";
import { Text } from "../text/text.js";
import { stringsOf } from "../text/utf8.js";
import { STDOUT, writeAll } from "./stdio.js";

const FLUSHED_LENGTH = 64 * 1024;
const SLICE_LENGTH = 1024 * 1024;

/** Bytes are UTF-8, and last only for the call. */
type Write = (piece: string | Buffer) => void;

/** Prints as a string that holds the JSON of `value`. */
export class QuotedJson {
  constructor(
    readonly value: unknown,
    readonly depth: number,
  ) {}
}

/** Prints piece by piece, down to `depth`: a whole memory, or a long history, may be too large for one string. */
export function printJsonLine(value: unknown, depth: number): void {
  let waiting = "";
  writeJson(value, depth, (piece) => {
    if (typeof piece === "string") waiting += piece;
    if (typeof piece === "string" && waiting.length < FLUSHED_LENGTH) return;
    writeAll(STDOUT, waiting);
    waiting = "";
    if (typeof piece !== "string") writeAll(STDOUT, piece);
  });
  writeAll(STDOUT, `${waiting}\n`);
}

function writeJson(value: unknown, depth: number, write: Write): void {
  if (isUndecoded(value)) {
    writeCanonical(value, write);
  } else if (value instanceof Text) {
    write('"');
    for (const piece of stringsOf(value)) write(escaped(piece));
    write('"');
  } else if (value instanceof QuotedJson) {
    write('"');
    writeJson(value.value, value.depth, (piece) =>
      write(typeof piece === "string" ? escaped(piece) : escapedUtf8(piece)),
    );
    write('"');
  } else if (depth > 0 && Array.isArray(value)) {
    write("[");
    for (const [index, item] of value.entries()) {
      if (index > 0) write(",");
      writeJson(item ?? null, depth - 1, write);
    }
    write("]");
  } else if (depth > 0 && isObject(value)) {
    const members = Object.entries(value).filter(([, member]) => member !== undefined);
    write("{");
    for (const [index, [key, member]] of members.entries()) {
      write(`${index > 0 ? "," : ""}${JSON.stringify(key)}:`);
      writeJson(member, depth - 1, write);
    }
    write("}");
  } else if (typeof value === "string" && value.length > SLICE_LENGTH) {
    write('"');
    // A pair that is cut in two comes out as two escapes, which read back as the same character.
    for (let at = 0; at < value.length; at += SLICE_LENGTH) write(escaped(value.slice(at, at + SLICE_LENGTH)));
    write('"');
  } else {
    write(JSON.stringify(value));
  }
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** As Latin-1, each byte past ASCII goes through as it is, even where the bytes end within a character. */
const escapedUtf8 = (bytes: Buffer): Buffer => Buffer.from(escaped(bytes.toString("latin1")), "latin1");
