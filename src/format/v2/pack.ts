import { gzipSync } from "node:zlib";
import * as z from "zod/mini";
import { randomHex } from "../../crypto/hash.js";
import { MB } from "../../limits.js";
import { damaged, jsonLine, takeLine } from "./framing.js";

/** Base64 and age must leave this under the vault's limit for a file. */
const MAX_COMPRESSED_BYTES = 600_000;
const MAX_SLICE_BYTES = 16 * MB;
/** What gzip usually leaves of prose. */
export const USUAL_RATIO = 0.33;

const headerSchema = z.looseObject({ label: z.string(), run: z.string(), offset: z.int(), size: z.int() });

/** Where a pack's bytes belong: at `offset` in the run called `run`, which has `size` bytes in all. */
export type PackHeader = z.infer<typeof headerSchema>;

/** The gzip stream of each pack of one run. Each describes itself, so that a lost root can be rebuilt. */
export function compressRun(label: string, records: Buffer): Buffer[] {
  const run = randomHex(8);
  const streams: Buffer[] = [];
  for (let offset = 0, ratio = USUAL_RATIO; offset < records.length; ) {
    const slice = records.subarray(
      offset,
      offset + Math.min(Math.floor((0.93 * MAX_COMPRESSED_BYTES) / ratio), MAX_SLICE_BYTES),
    );
    const stream = gzipSync(Buffer.concat([jsonLine({ label, run, offset, size: records.length }), slice]));
    ratio = stream.length / slice.length;
    if (stream.length > MAX_COMPRESSED_BYTES) continue;
    streams.push(stream);
    offset += slice.length;
  }
  return streams;
}

export function decodePack(bytes: Buffer, label: string, what: string): [PackHeader, Buffer] {
  const [header, slice] = takeLine(bytes, headerSchema, what);
  if (header.label !== label) throw damaged(what, "it belongs to another label");
  return [header, slice];
}
