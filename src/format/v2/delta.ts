import { createDelta } from "fossil-delta";
import { MAX_DOCUMENTS_BYTES, MB } from "../../limits.js";
import { sharedEnds } from "../../text/shared-ends.js";
import { survivingShares } from "../../text/survival.js";
import { Text } from "../../text/text.js";

/** A new text: `head` bytes of the old one, a middle, and its last `tail` bytes. */
export interface Edit {
  /** `splice` holds the middle itself; `patch` holds a Fossil delta against the old middle. */
  kind: "splice" | "patch";
  head: number;
  tail: number;
  payload: Text;
}

const MIN_PATCHED_BYTES = 128;
/** fossil-delta builds its output as an array of numbers. */
const MAX_PATCHED_BYTES = 8 * MB;
/** fossil-delta is slowest on texts that share nothing, so a large one is first sampled. */
const SAMPLED_FROM_BYTES = 256 * 1024;
/** Plain text compresses better than a delta of nearly its size. */
const WORTHWHILE = 0.8;

export function findEdit(before: Text, after: Text): Edit {
  const { head, tail } = sharedEnds(before, after);
  const old = before.part(head, before.size - tail);
  const middle = after.part(head, after.size - tail);
  const patchable = Math.min(old.size, middle.size) >= MIN_PATCHED_BYTES && middle.size <= MAX_PATCHED_BYTES;
  const delta = patchable ? old.withBytes((bytes) => deltaOf(bytes, middle.bytes())) : undefined;
  if (delta) return { kind: "patch", head, tail, payload: new Text([delta]) };
  // A small part is copied, or it would keep the whole text alive.
  return { kind: "splice", head, tail, payload: middle.size * 2 < after.size ? middle.copy() : middle };
}

/** Undefined if it would not be worthwhile. */
function deltaOf(old: Buffer, now: Buffer): Buffer | undefined {
  if (now.length >= SAMPLED_FROM_BYTES && (survivingShares([now], [old])[0] ?? 1) < (1 - WORTHWHILE) / 2)
    return undefined;
  const delta = createDelta(plainBytes(old), plainBytes(now));
  return delta.length < now.length * WORTHWHILE ? Buffer.from(delta) : undefined;
}

/** Null if the edit does not fit that text. */
export function applyEdit(before: Text, { kind, head, tail, payload }: Edit): Text | null {
  const end = before.size - tail;
  if (head > end) return null;
  const pieces: Buffer[] = [];
  before.sliceInto(pieces, 0, head);
  if (kind === "splice") pieces.push(...payload.pieces);
  else if (!followDelta(payload.bytes(), before, head, end, pieces)) return null;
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

/** The library makes its result with its input's constructor, and Buffer's is deprecated. */
function plainBytes(bytes: Buffer): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}
