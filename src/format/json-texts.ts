// JSON that holds a whole memory. As one string, and again once parsed, it could take six times the memory's bytes.
import { isUtf8 } from "node:buffer";
import { bestEffort } from "../errors.js";
import { MB } from "../limits.js";
import { Text } from "../text/text.js";
import { isObject } from "./json.js";

/** Cheap to parse, whatever it holds. */
export const SMALL_JSON_BYTES = 4 * MB;
const SLICE_BYTES = 32 * 1024;
/** Enough of what follows a fault for JSON.parse to name it. */
const CONTEXT_BYTES = 16;
const [QUOTE, BACKSLASH, COLON, COMMA, BRACKET, BRACE, CLOSING_BRACKET, CLOSING_BRACE, U] = Buffer.from('"\\:,[{]}u');

/** JSON without the texts of its documents. It has the same first fault, if there is one. */
export interface Outline {
  json: string;
  /** Where a character of the outline stands in the whole. */
  positionOf(position: number): number;
  /** Puts each text back into the parsed outline, as a `Text` if it was taken out. */
  fill<T>(parsed: T): T;
}

/** A string in JSON, from after its opening quote. */
interface Literal {
  /** Its closing quote, or else the end of the JSON. */
  end: number;
  /** As UTF-8, without escapes. */
  size: number;
  /** Places between two characters. */
  cuts: number[];
}

/** `path` holds the keys that lead to an object of `{name: text}`. */
export function outlineOf(json: Buffer, path: string[]): Outline {
  if (json.length <= SMALL_JSON_BYTES || !isUtf8(json)) return wholeOutline(json.toString());
  const texts: Text[] = [];
  const gaps: { position: number; length: number }[] = [];
  let [outline, from, until] = ["", 0, json.length];
  for (const [start, literal] of textsAt(json, path)) {
    const { text, stop, length } = readText(json, start, literal);
    const index = String(texts.length);
    outline += json.toString("utf8", from, start) + index;
    gaps.push({ position: outline.length, length: length - index.length });
    from = stop;
    if (!text) {
      until = (literal.cuts.find((cut) => cut > stop) ?? literal.end) + CONTEXT_BYTES;
      break;
    }
    texts.push(text);
  }
  return {
    json: outline + json.toString("utf8", from, until),
    positionOf: (position) => gaps.reduce((sum, gap) => sum + (gap.position <= position ? gap.length : 0), position),
    fill(parsed) {
      const documents = path.reduce<unknown>((value, key) => (isObject(value) ? value[key] : undefined), parsed);
      if (!isObject(documents)) return parsed;
      for (const name of Object.keys(documents)) {
        if (typeof documents[name] === "string") documents[name] = texts[Number(documents[name])];
      }
      return parsed;
    },
  };
}

export const wholeOutline = (json: string): Outline => ({ json, positionOf: (at) => at, fill: (parsed) => parsed });

export function literalAt(json: Buffer, start: number): Literal {
  const cuts: number[] = [];
  const { length } = json;
  let [at, saved] = [start, 0];
  for (let due = start + SLICE_BYTES; at < length; at++) {
    const byte = json[at];
    if (byte === QUOTE) break;
    if (at >= due && startsCharacter(json, at)) {
      cuts.push(at);
      due = at + SLICE_BYTES;
    }
    if (byte !== BACKSLASH) continue;
    if (json[++at] === U) {
      saved += 6 - escapedBytes(json, at + 1);
      at += 4;
    } else saved++;
  }
  return { end: Math.min(at, json.length), size: at - start - saved, cuts };
}

/** Each string that is a member's value in an object at `path`, with its start. */
function* textsAt(json: Buffer, path: string[]): Generator<[number, Literal]> {
  // How many objects and lists are open, and how many of those lie on the path.
  let [depth, onPath, isValue, key] = [0, 0, false, ""];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      const literal = literalAt(json, at + 1);
      if (onPath === depth && depth > path.length && isValue) yield [at + 1, literal];
      else if (onPath === depth && !isValue) key = json.toString("utf8", at + 1, literal.end);
      at = literal.end;
    } else if (byte === BRACE || byte === BRACKET) {
      const leadsOn = onPath === depth && (depth === 0 || (depth <= path.length && unescaped(key) === path[depth - 1]));
      if (byte === BRACE && leadsOn) onPath++;
      depth++;
      isValue = false;
    } else if (byte === CLOSING_BRACE || byte === CLOSING_BRACKET) {
      onPath = Math.min(onPath, --depth);
    } else if (byte === COLON || byte === COMMA) {
      isValue = byte === COLON;
    }
  }
}

/** Reads a slice at a time, up to `stop`, which is `length` characters on. Without `text`, the next slice has a fault. */
function readText(json: Buffer, start: number, literal: Literal): { text?: Text; stop: number; length: number } {
  const bytes = Buffer.allocUnsafe(literal.size);
  let [stop, length, filled, wellFormed] = [start, 0, 0, true];
  for (const cut of [...literal.cuts, literal.end]) {
    const slice = json.toString("utf8", stop, cut);
    const piece = unescaped(slice);
    if (piece === undefined) return { stop, length };
    wellFormed &&= piece.isWellFormed();
    filled += bytes.write(piece, filled);
    length += slice.length;
    stop = cut;
  }
  // Only a string can hold half of a character, which whoever checks the documents must get to see.
  const content = wellFormed ? [bytes.subarray(0, filled)] : (unescaped(json.toString("utf8", start, stop)) ?? "");
  return { text: new Text(content), stop, length };
}

function unescaped(literal: string): string | undefined {
  return bestEffort((): string => JSON.parse(`"${literal}"`));
}

/** Neither within a character of UTF-8, nor the second escape of a pair. */
function startsCharacter(json: Buffer, at: number): boolean {
  return ((json[at] ?? 0) & 0xc0) !== 0x80 && !/^\\ud[c-f]/i.test(json.toString("latin1", at, at + 4));
}

/** The UTF-8 bytes of the \u escape whose digits start at `at`. Each half of a surrogate pair is two. */
function escapedBytes(json: Buffer, at: number): number {
  const digit = (offset: number): number => {
    const code = json[at + offset] ?? 0;
    return (code & 0xf) + (code > 0x39 ? 9 : 0);
  };
  const sixteenths = (digit(0) << 8) | (digit(1) << 4) | digit(2);
  return sixteenths < 0x8 ? 1 : sixteenths < 0x80 || sixteenths >> 7 === 0x1b ? 2 : 3;
}
