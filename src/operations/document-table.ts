import * as z from "zod/mini";
import { action } from "./define.js";
import { atLeast, changes, described, documentEdits, documentMap, info, label, option } from "./schemas.js";

const MAX_MESSAGE_LENGTH = 1000;
const MAX_QUERY_LENGTH = 2000;
const MAX_PATTERN_LENGTH = 4096;

const word = () => z.string().check(z.minLength(1), z.maxLength(MAX_PATTERN_LENGTH));
const words = () => z.array(word()).check(z.minLength(1));
const strings = () => z.array(z.string());
const snapshotId = () => option(z.string(), "Which snapshot. Default: the newest.");
const names = () => option(words(), "Only these documents: names, folders or globs.");
const fileFilters = () => ({
  exclude: option(strings(), "With from: gitignore patterns to leave out. One that starts with ! brings a file back."),
  extensions: option(words(), "With from: take only these file types from folders, such as .md."),
});

export const backup = {
  summary: "Store files, folders or documents as a new snapshot.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      from: option(words(), "Files and folders to read, instead of documents."),
      documents: option(documentEdits(), "The memory, as {name: text}."),
      label: label(),
      message: option(z.string().check(z.maxLength(MAX_MESSAGE_LENGTH)), "A note on what changed."),
      merge: option(z.boolean(), "Lay these documents over the newest snapshot. A text of null removes one."),
      expect_latest: option(z.nullable(z.string()), "Fail with CONFLICT unless this id is the newest; null for none."),
      ...fileFilters(),
      skip_empty: option(z.boolean(), "With from: only warn of an empty folder, if another source has files."),
      prune_keep: option(atLeast(1), "Afterwards, keep only this many snapshots, and the pinned ones."),
      skip_unchanged: option(
        z.boolean(),
        "Store nothing if nothing changed. Default: true on the command line, false in a request.",
      ),
      format: option(z.literal([1, 2]), "The storage format of a new label. Default: COLONY_MEMORY_FORMAT."),
      dry_run: option(z.boolean(), "Tell what would change, and store nothing."),
    }),
  nullable: ["expect_latest"],
  result: () =>
    z.extend(info(), {
      unchanged: z.boolean(),
      changes: changes(),
      excluded: z.optional(strings()),
      dry_run: z.optional(z.boolean()),
    }),
  example: { documents: { "MEMORY.md": "- Prefers metric units.\n" } },
};

export const restore = {
  summary: "Check a snapshot, then return its documents or write them to a folder.",
  effect: "destroy" as const,
  args: () =>
    z.strictObject({
      label: label(),
      snapshot_id: snapshotId(),
      at: option(z.string(), "The memory as of this time: 2026-06-01, 2026-06-01T14:30Z, 3h or 2 days ago."),
      names: names(),
      max_bytes: option(atLeast(1), "Only as many whole documents as fit in this many bytes."),
      to: option(word(), "Write the documents to this folder, instead of returning them."),
      overwrite: option(z.boolean(), "With to: replace files that differ."),
      dry_run: option(z.boolean(), "With to: tell what would be written, and write nothing."),
      verify: option(z.boolean(), "Check signatures. Hashes are always checked. Default: true."),
    }),
  result: () =>
    z.union([
      documentMap(),
      z.object({ written: strings(), unchanged: strings(), conflicts: strings(), snapshot_id: z.string() }),
    ]),
  example: {},
};

export const listSnapshots = {
  summary: "List snapshots, newest first.",
  effect: "read" as const,
  args: () =>
    z.strictObject({
      label: option(z.string(), "Which memory. Default: all."),
      limit: option(atLeast(1), "At most this many."),
      name: option(word(), "Only snapshots that changed this document."),
      lines: option(z.boolean(), "Also count the lines that each snapshot added and removed."),
    }),
  result: () =>
    z.array(
      z.extend(info(), {
        changes: z.nullable(changes()),
        lines: z.optional(z.nullable(z.object({ added: z.int(), removed: z.int() }))),
      }),
    ),
  example: { limit: 10 },
};

export const diff = {
  summary: "Show what changed between two snapshots, or on disk since a snapshot.",
  effect: "read" as const,
  args: () =>
    z.strictObject({
      label: label(),
      snapshot_id: snapshotId(),
      base: option(z.string(), "The snapshot to compare it with. Default: the one before it."),
      names: names(),
      from: option(words(), "Compare these files and folders with the snapshot instead."),
      ...fileFilters(),
      max_bytes: option(atLeast(1), "Keep the patch within this many bytes, by leaving out whole documents."),
    }),
  result: () =>
    z.extend(changes(), { patch: z.string(), base: z.nullable(z.string()), snapshot_id: z.nullable(z.string()) }),
  example: { names: ["MEMORY.md"] },
};

export const search = {
  summary: "Find lines in the newest snapshot, or in all history.",
  effect: "read" as const,
  args: () =>
    z.strictObject({
      query: described(z.string().check(z.maxLength(MAX_QUERY_LENGTH)), "Words or a phrase. Punctuation is just text."),
      label: label(),
      history: option(z.boolean(), "Also search text that has since been changed or removed."),
      limit: option(atLeast(1), "At most this many hits. Default: 10."),
      max_bytes: option(atLeast(1), "Only as many hits as fit in this many bytes of JSON."),
    }),
  result: () =>
    z.array(
      z.object({
        name: z.string(),
        snapshot_id: z.string(),
        line: z.int(),
        excerpt: z.string(),
        score: z.number(),
        removed: z.boolean(),
      }),
    ),
  example: { query: "staging database", history: true },
};

/** Actions that carry documents in or out. */
export const DOCUMENT_ACTIONS = {
  backup: action(backup, () => import("./backup.js")),
  restore: action(restore, () => import("./restore.js")),
  list_snapshots: action(listSnapshots, () => import("./list-snapshots.js")),
  diff: action(diff, () => import("./diff.js")),
  search: action(search, () => import("./search.js")),
};
