import { isObject } from "../format/json.js";
import { STDOUT, writeAll } from "./stdio.js";

const FLUSHED_LENGTH = 64 * 1024;

/** Prints piece by piece, down to `depth`: a whole memory, or a long history, may be too large for one string. */
export function printJsonLine(value: unknown, depth: number): void {
  let waiting = "";
  for (const piece of jsonPieces(value, depth)) {
    waiting += piece;
    if (waiting.length < FLUSHED_LENGTH) continue;
    writeAll(STDOUT, waiting);
    waiting = "";
  }
  writeAll(STDOUT, `${waiting}\n`);
}

function* jsonPieces(value: unknown, depth: number): Generator<string> {
  if (depth > 0 && Array.isArray(value)) {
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
  } else {
    yield JSON.stringify(value);
  }
}
