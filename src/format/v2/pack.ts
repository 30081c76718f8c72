import { promisify } from "node:util";
import { gzip, gzipSync } from "node:zlib";
import * as z from "zod/mini";
import type { Cipher } from "../../crypto/age.js";
import { randomHex } from "../../crypto/hash.js";
import { MB, sizeOf } from "../../limits.js";
import { release } from "../../release.js";
import { chunksOf, type Text } from "../../text/text.js";
import { unseal } from "./envelope.js";
import { damaged, jsonLine, takeLine } from "./framing.js";

/** Base64 and age must leave this under the vault's limit for a file. */
const MAX_COMPRESSED_BYTES = 600_000;
const MAX_SLICE_BYTES = 8 * MB;
/** A smaller run is not worth starting Node's threads. */
const THREADED_FROM_BYTES = 2 * MB;
/** Each more raises the peak memory by some 5 MB. */
const SLICES_AT_ONCE = 2;
/** Too large for a free Colony vault anyway. Level 4 takes 0.6 of the usual time, and 3% more room. */
const HASTY_FROM_BYTES = 16 * MB;
/** What gzip usually leaves of prose. */
export const USUAL_RATIO = 0.33;

const headerSchema = z.looseObject({ label: z.string(), run: z.string(), offset: z.int(), size: z.int() });

/** Where a pack's bytes belong: at `offset` in the run called `run`, which has `size` bytes in all. */
export type PackHeader = z.infer<typeof headerSchema>;

/** The gzip stream of each pack of one run. Each describes itself, so that a lost root can be rebuilt. */
export async function* compressRun(label: string, parts: Text[]): AsyncGenerator<Buffer> {
  const [run, size] = [randomHex(8), sizeOf(parts)];
  const compress = size > THREADED_FROM_BYTES ? promisify(gzip) : gzipSync;
  // With room for the whole stream, a thread finishes without waiting for ours.
  const options = { level: size > HASTY_FROM_BYTES ? 4 : 7, memLevel: 9, chunkSize: MAX_COMPRESSED_BYTES };
  const streamsOf = async (offset: number, slice: Buffer): Promise<Buffer[]> => {
    const whole = Buffer.concat([jsonLine({ label, run, offset, size }), slice]);
    const stream = await compress(whole, options);
    release(whole);
    if (stream.length <= MAX_COMPRESSED_BYTES) return [stream];
    return streamsIn(offset, slice, sliceLength(stream.length / slice.length));
  };
  const streamsIn = async (offset: number, bytes: Buffer, length: number): Promise<Buffer[]> => {
    const starts = Array.from({ length: Math.ceil(bytes.length / length) }, (_, index) => index * length);
    return (await Promise.all(starts.map((at) => streamsOf(offset + at, bytes.subarray(at, at + length))))).flat();
  };
  const take = readerOf(parts);
  // The first slice goes alone, as it shows how well the rest will compress.
  for (let offset = 0, ratio = USUAL_RATIO, count = 1; offset < size; count = SLICES_AT_ONCE) {
    const length = sliceLength(ratio);
    const bytes = take(Math.min(length * count, size - offset));
    const streams = await streamsIn(offset, bytes, length);
    ratio = streams.reduce((total, stream) => total + stream.length, 0) / bytes.length;
    offset += bytes.length;
    release(bytes);
    yield* streams;
  }
}

/** Gives a copy of the next so many bytes. */
function readerOf(parts: Text[]): (length: number) => Buffer {
  const chunks = chunksOf(parts);
  let rest: Buffer = Buffer.alloc(0);
  return (length) => {
    const bytes = Buffer.allocUnsafe(length);
    for (let filled = 0; filled < length; ) {
      if (rest.length === 0) rest = chunks.next().value;
      const copied = rest.copy(bytes, filled);
      rest = rest.subarray(copied);
      filled += copied;
    }
    return bytes;
  };
}

function sliceLength(ratio: number): number {
  return Math.min(Math.floor((0.93 * MAX_COMPRESSED_BYTES) / ratio), MAX_SLICE_BYTES);
}

export function decodePack(bytes: Buffer, label: string, what: string): [PackHeader, Buffer] {
  const [header, slice] = takeLine(bytes, headerSchema, what);
  if (header.label !== label) throw damaged(what, "it belongs to another label");
  return [header, slice];
}

/** The `size` bytes of a run, from the files of its packs, which it uses up. Null if they hold more or fewer. */
export async function joinPacks(
  files: (() => Promise<string>)[],
  size: number,
  label: string,
  what: string,
  cipher: Cipher | undefined,
): Promise<Buffer | null> {
  const run = Buffer.allocUnsafe(size);
  let filled = 0;
  while (files.length > 0) {
    const opening = files
      .splice(0, SLICES_AT_ONCE)
      .map(async (read) => unseal(await read(), what, cipher, { checked: true }));
    for (const { bytes } of await Promise.all(opening)) {
      const [, slice] = decodePack(bytes, label, what);
      if (filled + slice.length > size) return null;
      filled += slice.copy(run, filled);
      release(bytes);
    }
  }
  return filled === size ? run : null;
}
