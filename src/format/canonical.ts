// The documents' canonical JSON, which every format hashes: what Python's json.dumps writes with sorted keys, no spaces
// and no ASCII escapes. It is made from UTF-8, as JSON.stringify would need each text decoded and encoded again.
import { createHash } from "node:crypto";
import { MAX_CANONICAL_BYTES, MB } from "../limits.js";
import { type Documents, sortedNames, textsOf, tooLarge } from "./documents.js";

export interface Digest {
  plaintext_sha256: string;
  byte_size: number;
}

const BLOCK_BYTES = 64 * 1024;
/** As of `\u001f`. */
const LONGEST_ESCAPE = 6;
const ESCAPES = Array.from({ length: 256 }, (_, byte) => JSON.stringify(String.fromCharCode(byte)).slice(1, -1));

export function digestOf(documents: Documents): Digest {
  const hash = createHash("sha256");
  let size = 0;
  writeCanonical(documents, (block) => {
    size += block.length;
    if (size > MAX_CANONICAL_BYTES) throw tooLarge(`As JSON, the documents pass ${MAX_CANONICAL_BYTES / MB} MB.`);
    hash.update(block);
  });
  return { plaintext_sha256: `sha256:${hash.digest("hex")}`, byte_size: size };
}

/** Hands the JSON to `take` in blocks, each of which lasts until the next. */
export function writeCanonical(documents: Documents, take: (block: Buffer) => void): void {
  const texts = textsOf(documents);
  const scratch = Buffer.allocUnsafe(BLOCK_BYTES);
  const block = Buffer.allocUnsafe((1 + LONGEST_ESCAPE) * BLOCK_BYTES);
  const target = viewOf(block);
  let filled = 0;
  const flushFrom = (bytes: number): void => {
    if (filled < bytes) return;
    take(block.subarray(0, filled));
    filled = 0;
  };
  const add = (bytes: Buffer): void => {
    for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
      filled = escapeInto(target, filled, viewOf(bytes, start, Math.min(start + BLOCK_BYTES, bytes.length)));
      flushFrom(BLOCK_BYTES / 2);
    }
  };
  const mark = (ascii: string): void => {
    for (let index = 0; index < ascii.length; index++) block[filled++] = ascii.charCodeAt(index);
    flushFrom(BLOCK_BYTES / 2);
  };
  mark("{");
  for (const [index, name] of sortedNames(texts).entries()) {
    mark(index === 0 ? '"' : ',"');
    add(Buffer.from(name));
    mark('":"');
    for (const chunk of texts.get(name)?.chunks(scratch) ?? []) add(chunk);
    mark('"');
  }
  mark("}");
  flushFrom(0);
}

/** Returns how far `target` is then filled. */
function escapeInto(target: DataView, filled: number, source: DataView): number {
  const end = source.byteLength;
  for (let at = 0; at < end; ) {
    const word = at + 4 <= end ? source.getInt32(at, true) : 0;
    if (isPlain(word)) {
      target.setInt32(filled, word, true);
      at += 4;
      filled += 4;
      continue;
    }
    const byte = source.getUint8(at++);
    const escaped = ESCAPES[byte] as string;
    for (let index = 0; index < escaped.length; index++) target.setUint8(filled++, escaped.charCodeAt(index));
  }
  return filled;
}

/** No byte of the four is below a space, a quote or a backslash: each such byte would borrow, and set its top bit. */
function isPlain(word: number): boolean {
  const borrows = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return (borrows & ~word & 0x80808080) === 0;
}

function viewOf(bytes: Buffer, start = 0, end = bytes.length): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset + start, end - start);
}
