import * as z from "zod/mini";
import { atLeast, described, documentMap, info, label, option } from "./schemas.js";

export const backup = {
  summary: "Store documents as a new snapshot.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      documents: described(documentMap(), "The memory, as {name: text}."),
      label: label(),
      prune_keep: option(atLeast(1), "Afterwards, keep only this many snapshots."),
    }),
  result: info,
  example: { documents: { "MEMORY.md": "- Prefers metric units.\n" } },
};

export const restore = {
  summary: "Return the documents of a snapshot, after checking them.",
  effect: "read" as const,
  args: () =>
    z.strictObject({
      label: label(),
      snapshot_id: option(z.string(), "Which snapshot. Default: the newest."),
      verify: option(z.boolean(), "Check signatures. Hashes are always checked. Default: true."),
    }),
  result: documentMap,
  example: {},
};

export const listSnapshots = {
  summary: "List snapshots, newest first.",
  effect: "read" as const,
  args: () => z.strictObject({ label: option(z.string(), "Which memory. Default: all.") }),
  result: () => z.array(info()),
  example: {},
};

export const latest = {
  summary: "Describe the newest snapshot, or answer null if there is none.",
  effect: "read" as const,
  args: () => z.strictObject({ label: label() }),
  result: () => z.nullable(info()),
  example: {},
};

export const prune = {
  summary: "Delete old snapshots, and answer how many.",
  effect: "destroy" as const,
  args: () =>
    z.strictObject({
      label: label(),
      keep: option(atLeast(0), "How many to keep. The newest stays even at 0. Default: 5."),
    }),
  result: () => z.int(),
  example: { keep: 14 },
};

export const deleteSnapshot = {
  summary: "Delete one snapshot. Succeeds if it is already gone.",
  effect: "destroy" as const,
  args: () => z.strictObject({ label: label(), snapshot_id: described(z.string(), "Which snapshot.") }),
  result: () => z.null(),
  example: { snapshot_id: "20260601T093000140891Z-204f89" },
};

export const status = {
  summary: "Tell how full the vault is.",
  effect: "read" as const,
  args: () => z.strictObject({}),
  result: () =>
    z.object({
      quota_bytes: z.nullable(z.int()),
      used_bytes: z.int(),
      available_bytes: z.nullable(z.int()),
      file_count: z.int(),
    }),
  example: {},
};

export const toProgenlyExport = {
  summary: "Shape documents, or a snapshot, as the memory of a Progenly parent.",
  effect: "read" as const,
  args: () =>
    z.strictObject({
      documents: option(documentMap(), "The memory, as {name: text}. Default: a stored snapshot."),
      label: label(),
      snapshot_id: option(z.string(), "Which snapshot. Default: the newest."),
    }),
  result: () => z.object({ memory: documentMap(), memory_format: z.string() }),
  example: {},
};
