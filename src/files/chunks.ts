import { closeSync, openSync, readSync } from "node:fs";

const scratch = Buffer.allocUnsafe(256 * 1024);

/** A file's bytes, for work that needs no copy of them all. Each chunk lasts until the next, of any file. */
export function* chunksOfFile(path: string): Generator<Buffer> {
  const descriptor = openSync(path, "r");
  try {
    for (let count = readSync(descriptor, scratch); count > 0; count = readSync(descriptor, scratch)) {
      yield scratch.subarray(0, count);
    }
  } finally {
    closeSync(descriptor);
  }
}
