import { createHash, randomBytes } from "node:crypto";

export function sha256Hex(data: string | Uint8Array): string {
  return sha256Of([data]);
}

/** The same, of these pieces one after another. */
export function sha256Of(pieces: Iterable<string | Uint8Array>): string {
  const hash = createHash("sha256");
  for (const piece of pieces) hash.update(piece);
  return hash.digest("hex");
}

/** Half of it, which is enough to name a file by. */
export const shortHash = (text: string): string => sha256Hex(text).slice(0, 32);

export function randomHex(bytes: number): string {
  return randomBytes(bytes).toString("hex");
}
