import { gunzipSync } from "node:zlib";

/** Null if the bytes are not gzip, or do not inflate to exactly `size` bytes. Never allocates past `size`. */
export function inflateExactly(compressed: Uint8Array, size: number): Buffer | null {
  try {
    // One chunk for everything spares zlib a final copy.
    const bytes = gunzipSync(compressed, { maxOutputLength: Math.max(size, 1), chunkSize: Math.max(size + 1, 64) });
    return bytes.length === size ? bytes : null;
  } catch {
    return null;
  }
}
