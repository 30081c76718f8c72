import * as z from "zod/mini";
import { action } from "./define.js";
import { atLeast, changes, described, documentMap, info, label, option } from "./schemas.js";

export const backup = {
  summary: "Store documents as a new snapshot.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      documents: described(documentMap(), "The memory, as {name: text}."),
      label: label(),
      prune_keep: option(atLeast(1), "Afterwards, keep only this many snapshots."),
    }),
  result: () => z.extend(info(), { unchanged: z.boolean(), changes: changes() }),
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
  result: () => z.array(z.extend(info(), { changes: z.nullable(changes()) })),
  example: {},
};

/** Actions that carry documents in or out. */
export const DOCUMENT_ACTIONS = {
  backup: action(backup, () => import("./backup.js")),
  restore: action(restore, () => import("./restore.js")),
  list_snapshots: action(listSnapshots, () => import("./list-snapshots.js")),
};
