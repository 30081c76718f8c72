import { constants, inflateRawSync } from "node:zlib";
import type { Cipher } from "../../crypto/age.js";
import { isBadData, isOutOfMemory } from "../../errors.js";
import { ENCRYPTED } from "./envelope.js";
import { MAX_INFLATED_FILE_BYTES } from "./framing.js";
import { decodeRecords, type StoredRecord } from "./record.js";

// Reading damaged files, for a repair. Nothing from here may be believed until it matches a snapshot's sha256.

const GZIP_HEADER_BYTES = 10;

/** As much of a file's inflated bytes as precedes the damage. */
export async function bytesBeforeDamage(content: string, cipher: Cipher | undefined): Promise<Buffer> {
  const stored = dataOf(content);
  const compressed = content.includes(ENCRYPTED) ? await cipher?.decrypt(stored) : stored;
  let best: Buffer = Buffer.alloc(0);
  for (let low = GZIP_HEADER_BYTES, high = compressed?.length ?? 0; compressed && low < high; ) {
    const end = Math.ceil((low + high) / 2);
    try {
      const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: MAX_INFLATED_FILE_BYTES };
      best = inflateRawSync(compressed.subarray(GZIP_HEADER_BYTES, end), options);
      low = end;
    } catch (error) {
      if (isOutOfMemory(error)) throw error;
      high = end - 1;
    }
  }
  return best;
}

/** The bytes after the first `lines` lines. */
export function skipLines(bytes: Buffer, lines: number): Buffer {
  return lines === 0 ? bytes : skipLines(bytes.subarray(bytes.indexOf(0x0a) + 1 || bytes.length), lines - 1);
}

/** The records that precede the damage. */
export function recordsBeforeDamage(bytes: Buffer): StoredRecord[] {
  const records: StoredRecord[] = [];
  try {
    for (const record of decodeRecords(bytes, "A file")) records.push(record);
  } catch (error) {
    if (!isBadData(error)) throw error;
  }
  return records;
}

/** The stanzas in the header of an age file; none if it is not one. */
export function countRecipients(content: string): number {
  const header = /^age-encryption.*?\n--- /s.exec(dataOf(content).toString("latin1"))?.[0] ?? "";
  return header.split("\n-> X25519 ").length - 1;
}

function dataOf(content: string): Buffer {
  return Buffer.from(/"data"\s*:\s*"([^"]*)/.exec(content)?.[1] ?? "", "base64");
}
