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
      keep_daily: option(atLeast(0), "Also keep the newest snapshot of each of so many days (UTC) that have one."),
      keep_weekly: option(atLeast(0), "The same for weeks, which begin on Monday."),
      keep_monthly: option(atLeast(0), "The same for months."),
      dry_run: option(z.boolean(), "Only count."),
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
  args: () => z.strictObject({ detail: option(z.boolean(), "Also describe each label.") }),
  result: () =>
    z.object({
      quota_bytes: z.nullable(z.int()),
      used_bytes: z.int(),
      available_bytes: z.nullable(z.int()),
      file_count: z.int(),
      labels: z.optional(
        z.array(
          z.object({
            label: z.string(),
            format: z.literal([1, 2]),
            encrypted: z.boolean(),
            snapshots: z.int(),
            bytes: z.int(),
            last_backup_at: z.nullable(z.string()),
          }),
        ),
      ),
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

export const pin = {
  summary: "Protect a snapshot from pruning, or end that protection.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      label: label(),
      snapshot_id: option(z.string(), "Which snapshot. Default: the newest."),
      pinned: option(z.boolean(), "Default: true."),
    }),
  result: info,
  example: {},
};

export const verify = {
  summary: "Read every snapshot from the vault itself and check it.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      label: option(z.string(), "Which memory. Default: all."),
      repair: option(z.boolean(), "Save what can be saved, and say what could not."),
    }),
  result: () =>
    z.object({
      snapshots: z.int(),
      problems: z.array(z.string()),
      repaired: z.optional(z.array(z.string())),
      lost: z.optional(z.array(z.string())),
    }),
  example: {},
};

export const purge = {
  summary: "Erase a leaked text, or whole documents, from every snapshot. Needs format 2.",
  effect: "destroy" as const,
  args: () =>
    z.strictObject({
      label: label(),
      names: option(
        z.array(z.string().check(z.minLength(1))).check(z.minLength(1)),
        "Documents to erase, as names, folders, or globs with a *.",
      ),
      text: option(z.string().check(z.minLength(1)), "Exact text to erase from documents, names and messages."),
      dry_run: option(z.boolean(), "Only count."),
    }),
  result: () => z.object({ snapshots_changed: z.int() }),
  example: { text: "sk-leaked-token" },
};

export const migrate = {
  summary: "Rewrite a label in format 2, encrypted if a secret is set. Safe to run again.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      label: label(),
      adopt: option(z.boolean(), "Sign unsigned and foreign history as your own. On the command line only."),
    }),
  result: () => z.object({ migrated: z.int(), remaining: z.int() }),
  example: {},
};

export const identity = {
  summary: "Show the public side of the keys in use.",
  effect: "read" as const,
  args: () => z.strictObject({}),
  result: () =>
    z.object({
      did_key: z.nullable(z.string()),
      encrypted: z.boolean(),
      vault: z.string(),
      recipient: z.nullable(z.string()),
      recipients: z.array(z.string()),
      trust: z.array(z.string()),
      trust_enforced: z.boolean(),
    }),
  example: {},
};

/** Actions that look after the snapshots themselves. */
export const SNAPSHOT_ACTIONS = {
  latest: action(latest, () => import("./latest.js")),
  prune: action(prune, () => import("./prune.js")),
  delete_snapshot: action(deleteSnapshot, () => import("./delete-snapshot.js")),
  status: action(status, () => import("./status.js")),
  to_progenly_export: action(toProgenlyExport, () => import("./to-progenly-export.js")),
  pin: action(pin, () => import("./pin.js")),
  verify: action(verify, () => import("./verify.js")),
  purge: action(purge, () => import("./purge.js")),
  migrate: action(migrate, () => import("./migrate.js")),
  identity: action(identity, () => import("./identity.js")),
};
