import { createDelta } from "fossil-delta";
import { MAX_DOCUMENTS_BYTES, MB } from "../../limits.js";
import { survivingShares } from "../../text/survival.js";
import { Text } from "../../text/text.js";

/** A new text: `head` bytes of the old one, a middle, and its last `tail` bytes. */
export interface Edit {
  /** `splice` holds the middle itself; `patch` holds a Fossil delta against the old middle. */
  kind: "splice" | "patch";
  head: number;
  tail: number;
  payload: Buffer;
}

const MIN_PATCHED_BYTES = 128;
/** fossil-delta builds its output as an array of numbers. */
const MAX_PATCHED_BYTES = 8 * MB;
/** fossil-delta is slowest on texts that share nothing, so a large one is first sampled. */
const SAMPLED_FROM_BYTES = 256 * 1024;
/** Plain text compresses better than a delta of nearly its size. */
const WORTHWHILE = 0.8;

/** How many bytes the two share at their start, and then at their end. */
export function sharedEnds(before: Buffer, after: Buffer): Pick<Edit, "head" | "tail"> {
  const shortest = Math.min(before.length, after.length);
  const head = longestMatch(shortest, (from, to) => before.compare(after, from, to, from, to) === 0);
  const tail = longestMatch(
    shortest - head,
    (from, to) =>
      before.compare(after, after.length - to, after.length - from, before.length - to, before.length - from) === 0,
  );
  return { head, tail };
}

export function findEdit(before: Buffer, after: Buffer): Edit {
  const { head, tail } = sharedEnds(before, after);
  const old = before.subarray(head, before.length - tail);
  const middle = after.subarray(head, after.length - tail);
  if (mayPatch(old, middle)) {
    const delta = createDelta(plainBytes(old), plainBytes(middle));
    if (delta.length < middle.length * WORTHWHILE) return { kind: "patch", head, tail, payload: Buffer.from(delta) };
  }
  // A small part is copied, or it would keep the whole text alive.
  return { kind: "splice", head, tail, payload: middle.length * 2 < after.length ? Buffer.from(middle) : middle };
}

function mayPatch(old: Buffer, middle: Buffer): boolean {
  if (Math.min(old.length, middle.length) < MIN_PATCHED_BYTES || middle.length > MAX_PATCHED_BYTES) return false;
  return middle.length < SAMPLED_FROM_BYTES || (survivingShares([middle], [old])[0] ?? 1) >= (1 - WORTHWHILE) / 2;
}

/** Null if the edit does not fit that text. */
export function applyEdit(before: Text, { kind, head, tail, payload }: Edit): Text | null {
  const end = before.size - tail;
  if (head > end) return null;
  const pieces: Buffer[] = [];
  before.sliceInto(pieces, 0, head);
  if (kind === "splice") pieces.push(payload);
  else if (!followDelta(payload, before, head, end, pieces)) return null;
  before.sliceInto(pieces, end, before.size);
  return new Text(pieces);
}

const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz~";

/**
 * Reads Fossil's delta format (fossil-scm.org/home/doc/trunk/www/delta_format.wiki) into pieces, which the
 * library's own applyDelta cannot do. Its checksum is left to the snapshot's sha256.
 */
function followDelta(delta: Buffer, source: Text, start: number, end: number, pieces: Buffer[]): boolean {
  let at = 0;
  const token = (): [number, string] => {
    for (let value = 0; ; ) {
      const character = String.fromCharCode(delta[at++] ?? 0);
      const digit = DIGITS.indexOf(character);
      if (digit < 0) return [value, character];
      value = value * 64 + digit;
    }
  };
  let [remaining, mark] = token();
  if (mark !== "\n" || remaining > MAX_DOCUMENTS_BYTES) return false;
  for (;;) {
    const [length, operation] = token();
    if (operation === ";") return remaining === 0;
    remaining -= length;
    if (remaining < 0) return false;
    if (operation === ":" && at + length <= delta.length) {
      pieces.push(delta.subarray(at, at + length));
      at += length;
      continue;
    }
    const [offset, comma] = token();
    if (operation !== "@" || comma !== "," || start + offset + length > end) return false;
    source.sliceInto(pieces, start + offset, start + offset + length);
  }
}

/** How far from 0 `matches(from, to)` holds, found in shrinking blocks so that memcmp does the work. */
function longestMatch(limit: number, matches: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let block = 1 << 16; block >= 1; block >>= 2) {
    while (length + block <= limit && matches(length, length + block)) length += block;
  }
  return length;
}

/** The library makes its result with its input's constructor, and Buffer's is deprecated. */
function plainBytes(bytes: Buffer): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}
