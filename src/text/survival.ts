// How much of some texts can still be found in others, judged by samples. Spacing does not count, so a text that was
// wrapped anew, indented, or saved with other line ends or as UTF-16 is all there. Memory does not grow with the texts.

/** Bytes in a sample, without spaces. */
const WINDOW = 12;
const SAMPLES = 32;
const BASE = 0x01000193;
const OUTGOING = Array.from({ length: WINDOW }).reduce<number>((power) => Math.imul(power, BASE), 1);
const FILTER_BITS = 22;

const isSpace = (byte: number): boolean => byte <= 0x20;
const filterIndex = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> (32 - FILTER_BITS);

/** For each of `before`, the share that is found in any of `after`. Undefined for one too short to sample. */
export function survivingShares(before: Iterable<Uint8Array>, after: Iterable<Uint8Array>): (number | undefined)[] {
  const samples = Array.from(before, samplesOf);
  const missing = new Set(samples.flat());
  // How many of the missing have each index.
  const filter = new Uint8Array(1 << FILTER_BITS);
  const count = (hash: number, by: number): void => {
    filter[filterIndex(hash)] = (filter[filterIndex(hash)] ?? 0) + by;
  };
  for (const hash of missing) count(hash, 1);
  for (const bytes of after) {
    if (missing.size === 0) break;
    const recent = new Uint8Array(WINDOW);
    for (let at = 0, slot = 0, hash = 0; at < bytes.length; at++) {
      const byte = bytes[at] ?? 0;
      if (isSpace(byte)) continue;
      hash = (Math.imul(hash, BASE) + byte - Math.imul(recent[slot] ?? 0, OUTGOING)) | 0;
      recent[slot] = byte;
      slot = (slot + 1) % WINDOW;
      if (filter[filterIndex(hash)] && missing.delete(hash)) count(hash, -1);
    }
  }
  return samples.map((hashes) =>
    hashes.length > 0 ? hashes.filter((hash) => !missing.has(hash)).length / hashes.length : undefined,
  );
}

/** The hashes of evenly spread windows. */
function samplesOf(bytes: Uint8Array): number[] {
  const hashes: number[] = [];
  const stride = Math.max(Math.floor(bytes.length / SAMPLES), WINDOW);
  for (let at = 0; at < bytes.length; ) {
    const next = at + stride;
    let [hash, taken] = [0, 0];
    for (; at < bytes.length && taken < WINDOW; at++) {
      const byte = bytes[at] ?? 0;
      if (isSpace(byte)) continue;
      hash = (Math.imul(hash, BASE) + byte) | 0;
      taken++;
    }
    if (taken === WINDOW) hashes.push(hash);
    at = Math.max(at, next);
  }
  return hashes;
}
