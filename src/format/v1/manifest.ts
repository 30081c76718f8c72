// The JSON files of format 1: a snapshot's manifest, and a label's pointer and pins.
import * as z from "zod/mini";
import { ColonyMemoryError, quote } from "../../errors.js";
import { canonicalJson, isObject, type JsonObject, parseObject } from "../json.js";
import { isSnapshotId } from "../names.js";
import { decodePins, encodePins, type Pin } from "../pins.js";
import { manifestName } from "./names.js";

export const FORMAT_1 = "colony-memory/1";
const POINTER_FORMAT = "colony-memory/latest/1";
const PINS_FORMAT = "colony-memory/pins/1";

const count = z.int().check(z.minimum(0));

const manifestSchema = z.looseObject({
  format: z.literal(FORMAT_1),
  snapshot_id: z.string(),
  label: z.string(),
  created_at: z.string(),
  codec: z.string(),
  doc_names: z.array(z.string()),
  plaintext_sha256: z.string(),
  part_count: count,
  part_files: z.array(z.string()),
  byte_size: count,
  signature: z.nullish(z.object({ alg: z.string(), key_id: z.string(), sig: z.string() })),
});

/** Members that we do not know stay in it, since a signature covers them. */
export type Manifest = z.infer<typeof manifestSchema>;

export function damagedSnapshot(snapshotId: string, problem: string): ColonyMemoryError {
  return new ColonyMemoryError(
    "INTEGRITY_FAILED",
    `Snapshot ${snapshotId} is damaged: ${problem}. Pick another from list_snapshots and pass its snapshot_id.`,
  );
}

export function decodeManifest(content: string, snapshotId: string): Manifest {
  const fields = parseObject(content);
  if (!fields) throw damagedSnapshot(snapshotId, "its manifest is not a JSON object");
  if (typeof fields.format === "string" && /^colony-memory\/(?!1$)/.test(fields.format)) {
    throw unsupported(snapshotId, fields.format);
  }
  const fault = manifestSchema.safeParse(fields).error?.issues[0];
  if (fault) throw damagedSnapshot(snapshotId, `its manifest has no valid ${String(fault.path[0])}`);
  // Not zod's copy, which would drop a member named __proto__ from under the signature.
  return fields as Manifest;
}

export function unsupported(snapshotId: string, feature: string): ColonyMemoryError {
  const message = `Snapshot ${snapshotId} uses ${quote(feature)}, which this version cannot read. Upgrade colony-memory.`;
  return new ColonyMemoryError("UNSUPPORTED_FORMAT", message);
}

export function signedText(manifest: JsonObject): string {
  return canonicalJson({ ...manifest, signature: undefined });
}

export function encodePointer(label: string, snapshotId: string, updatedAt: string): string {
  return JSON.stringify({
    format: POINTER_FORMAT,
    label,
    snapshot_id: snapshotId,
    manifest_file: manifestName(label, snapshotId),
    updated_at: updatedAt,
  });
}

/** The id that a pointer names, or null if it is damaged. */
export function decodePointer(content: string): string | null {
  const id = parseObject(content)?.snapshot_id;
  return typeof id === "string" && isSnapshotId(id) ? id : null;
}

export function encodePinsFile(given: [string, Pin][]): string {
  const { pins, pin_reasons } = encodePins(given);
  return JSON.stringify({ format: PINS_FORMAT, pins: Object.fromEntries(pins), pin_reasons });
}

/** By snapshot id; null if the file is damaged. */
export function decodePinsFile(content: string): Map<string, Pin> | null {
  const file = parseObject(content);
  if (file?.format !== PINS_FORMAT || !isObject(file.pins)) return null;
  return decodePins(Object.entries(file.pins), file.pin_reasons);
}
