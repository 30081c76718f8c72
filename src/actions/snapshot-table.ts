import * as z from "zod/mini";
import { action } from "./define.js";
import { atLeast, described, documentMap, info, label, option } from "./schemas.js";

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

/** Actions that look after the snapshots themselves. */
export const SNAPSHOT_ACTIONS = {
  latest: action(latest, () => import("./latest.js")),
  prune: action(prune, () => import("./prune.js")),
  delete_snapshot: action(deleteSnapshot, () => import("./delete-snapshot.js")),
  status: action(status, () => import("./status.js")),
  to_progenly_export: action(toProgenlyExport, () => import("./to-progenly-export.js")),
};
