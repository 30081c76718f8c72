import { writeCanonical } from "../format/canonical.js";
import { type Documents, isUndecoded } from "../format/documents.js";
import { isObject } from "../format/json.js";
import { STDOUT, writeAll } from "./stdio.js";

const FLUSHED_LENGTH = 64 * 1024;
const SLICE_LENGTH = 1024 * 1024;

/** Prints piece by piece, down to `depth`: a whole memory, or a long history, may be too large for one string. */
export function printJsonLine(value: unknown, depth: number): void {
  let waiting = "";
  const flush = (): void => {
    writeAll(STDOUT, waiting);
    waiting = "";
  };
  for (const piece of jsonPieces(value, depth)) {
    if (typeof piece === "string") {
      waiting += piece;
      if (waiting.length >= FLUSHED_LENGTH) flush();
    } else {
      flush();
      writeCanonical(piece, (block) => writeAll(STDOUT, block));
    }
  }
  writeAll(STDOUT, `${waiting}\n`);
}

function* jsonPieces(value: unknown, depth: number): Generator<string | Documents> {
  if (isUndecoded(value)) {
    yield value;
  } else if (depth > 0 && Array.isArray(value)) {
    yield "[";
    for (const [index, item] of value.entries()) {
      if (index > 0) yield ",";
      yield* jsonPieces(item ?? null, depth - 1);
    }
    yield "]";
  } else if (depth > 0 && isObject(value)) {
    const members = Object.entries(value).filter(([, member]) => member !== undefined);
    yield "{";
    for (const [index, [key, member]] of members.entries()) {
      yield `${index > 0 ? "," : ""}${JSON.stringify(key)}:`;
      yield* jsonPieces(member, depth - 1);
    }
    yield "}";
  } else if (typeof value === "string" && value.length > SLICE_LENGTH) {
    yield '"';
    // A pair that is cut in two comes out as two escapes, which read back as the same character.
    for (let at = 0; at < value.length; at += SLICE_LENGTH)
      yield JSON.stringify(value.slice(at, at + SLICE_LENGTH)).slice(1, -1);
    yield '"';
  } else {
    yield JSON.stringify(value);
  }
}
