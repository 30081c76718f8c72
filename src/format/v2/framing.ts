import type * as z from "zod/mini";
import { ColonyMemoryError, quote } from "../../errors.js";
import { MB } from "../../limits.js";
import { parseObject } from "../json.js";

export const FORMAT_2 = "colony-memory/2";

/** A reader checks each of these before it allocates. */
export const MAX_INFLATED_FILE_BYTES = 17 * MB;
export const MAX_CHAIN_BYTES = 320 * MB;
export const MAX_CHAIN_RECORDS = 4096;
export const MAX_LIVE_SNAPSHOTS = 1_000_000;

export function damaged(what: string, problem: string): ColonyMemoryError {
  return new ColonyMemoryError("INTEGRITY_FAILED", `${what} is damaged: ${problem}. Run verify with repair.`);
}

export function tooNew(what: string, feature: string): ColonyMemoryError {
  const message = `${what} uses ${quote(feature)}, which this version cannot read. Upgrade colony-memory.`;
  return new ColonyMemoryError("UNSUPPORTED_FORMAT", message);
}

export function jsonLine(value: unknown): Buffer {
  return Buffer.from(`${JSON.stringify(value)}\n`);
}

/** The JSON object on the first line, with every member that it has, and the bytes after that line. */
export function takeLine<T>(bytes: Buffer, schema: z.ZodMiniType<T>, what: string): [T, Buffer] {
  const end = bytes.indexOf(0x0a);
  const fields = end < 0 ? null : parseObject(bytes.toString("utf8", 0, end));
  if (!fields) throw damaged(what, "a header is not a JSON object");
  // How a later version marks what must not be ignored.
  if (Array.isArray(fields.requires) && fields.requires.length > 0) throw tooNew(what, String(fields.requires[0]));
  const fault = schema.safeParse(fields).error?.issues[0];
  if (fault) throw damaged(what, `a header has no valid ${String(fault.path[0] ?? "content")}`);
  return [fields as T, bytes.subarray(end + 1)];
}
