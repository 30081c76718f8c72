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
const [QUOTE, BACKSLASH, SPACE] = [0x22, 0x5c, 0x20];
const ESCAPES = Array.from({ length: BACKSLASH + 1 }, (_, code) =>
  JSON.stringify(String.fromCharCode(code)).slice(1, -1),
);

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
  let filled = 0;
  const flushFrom = (bytes: number): void => {
    if (filled < bytes) return;
    take(block.subarray(0, filled));
    filled = 0;
  };
  const add = (bytes: Buffer): void => {
    for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
      filled = escapeInto(block, filled, bytes, start, Math.min(start + BLOCK_BYTES, bytes.length));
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
function escapeInto(target: Buffer, filled: number, source: Buffer, start: number, end: number): number {
  for (let at = start; at < end; at++) {
    const byte = source[at] as number;
    if (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH) {
      target[filled++] = byte;
      continue;
    }
    const escaped = ESCAPES[byte] as string;
    for (let index = 0; index < escaped.length; index++) target[filled++] = escaped.charCodeAt(index);
  }
  return filled;
}
