import * as z from "zod/mini";
import { noted } from "../../agents/notes.js";
import { type ErrorCode, invalidArguments, quote } from "../../errors.js";
import { findCollision } from "../../files/names.js";
import { givenDocuments } from "../../format/documents.js";
import { fullId } from "../../repository/choose-snapshot.js";
import type { LabelStore } from "../../repository/label.js";
import type { BackupRequest, BackupResult } from "../../repository/store.js";
import { refuseWithout } from "../arguments.js";
import type { Context } from "../context.js";
import { documentsOnDisk, lastSeen, type SourceFolder, sourceAt } from "../folders.js";
import { operation } from "../operation.js";
import { atLeast, backupResult, documentEdits, fileFilters, label, message, option, words } from "../schemas.js";
import { storeFor } from "../stores.js";

type Content = Pick<BackupRequest, "documents" | "attributes" | "unread" | "stamps" | "removals">;

const ANSWERS: ErrorCode[] = ["INVALID_ARGS", "CONFLICT", "SnapshotNotFound"];

const args = z.strictObject({
  from: option(words(), "Files and folders to read, instead of documents.", { value: "PATH" }),
  documents: option(documentEdits(), "The memory, as {name: text}."),
  label: label(),
  message: message(),
  merge: option(z.boolean(), "Lay these documents over the newest snapshot. A text of null removes one."),
  expect_latest: option(z.nullable(z.string()), "Fail with CONFLICT unless this id is the newest; null for none.", {
    value: "ID|none",
  }),
  ...fileFilters(),
  skip_empty: option(z.boolean(), "With from: only warn of an empty folder, if another source has files."),
  prune_keep: option(atLeast(1), "Afterwards, keep only this many snapshots, and the pinned ones."),
  skip_unchanged: option(
    z.boolean(),
    "Store nothing if nothing changed. Default: true on the command line, false in a request.",
    { onByDefault: true },
  ),
  format: option(z.literal([1, 2]), "The storage format of a new label. Default: COLONY_MEMORY_FORMAT."),
  dry_run: option(z.boolean(), "Tell what would change, and store nothing."),
});

type Arguments = z.output<typeof args>;

export default operation({
  summary: "Store files, folders or documents as a new snapshot.",
  effect: "destroy",
  faces: ["request", "mcp", "hermes"],
  args,
  result: z.extend(backupResult(), { dry_run: z.optional(z.boolean()) }),
  words: ["from"],
  examples: [
    { documents: { "MEMORY.md": "- Prefers metric units.\n" } },
    { from: ["~/notes"], prune_keep: 14 },
    { from: ["notes"], exclude: ["*.log"], message: "Before the upgrade" },
  ],

  async run(args, context) {
    const { from, documents, dry_run: dryRun } = args;
    if (from && documents) throw invalidArguments("Give documents or from, not both.");
    const source = await sourceAt(context, from, args.label);
    const label = source?.label ?? args.label;
    const backUp = (): Promise<BackupResult> =>
      from ? backUpFiles({ ...args, from, label }, source, context) : backUpDocuments(args, context);
    const { settings } = context;
    const result = await (dryRun ? backUp() : noted(settings, label || settings.label, backUp, ANSWERS));
    warnOfCollision(result, context);
    return dryRun ? { ...result, dry_run: true } : result;
  },

  brief: ({ label, snapshot_id, dry_run }) => (dry_run ? {} : { rest: { action: "diff", label, snapshot_id } }),

  print(result, terminal) {
    const { snapshot_id, label, doc_names, byte_size, changes, excluded = [] } = result;
    const what = `${terminal.counted(doc_names.length, "file")}, ${terminal.size(byte_size)}, label ${label}`;
    const stored = result.dry_run ? `Would store ${what}.` : `Stored ${snapshot_id}: ${what}.`;
    return [
      terminal.line(result.unchanged ? `Nothing changed since ${snapshot_id}: ${what}.` : stored),
      ...terminal.firstFew(terminal.changes(changes)),
      ...(excluded.length > 0
        ? [terminal.paint("dim", `Left out: ${terminal.firstFew(excluded.map(terminal.line)).join(", ")}`)]
        : []),
    ].join("\n");
  },
});

async function backUpFiles(
  args: Arguments & { from: string[] },
  source: SourceFolder | undefined,
  context: Context,
): Promise<BackupResult> {
  const { settings, options } = context;
  const implied = !args.label && !options.label && settings.sources.find(({ label }) => label === settings.label);
  if (implied && !args.merge) {
    const problem = `The label ${quote(implied.label)} holds ${JSON.stringify(implied.dir)}, and these files would replace it.`;
    throw invalidArguments(`${problem} Give a label.`);
  }
  const store = await storeFor(context, args.label, "write");
  const known = await store.expectBackup();
  const { report, ...content } = await documentsOnDisk(args, context, { source, known, tidy: !args.dry_run });
  return { ...(await storeContent(store, content, args, context)), ...report };
}

async function backUpDocuments(args: Arguments, context: Context): Promise<BackupResult> {
  const content = documentsIn(args);
  return storeContent(await storeFor(context, args.label, "write"), content, args, context);
}

async function storeContent(
  store: LabelStore,
  content: Content,
  args: Arguments,
  context: Context,
): Promise<BackupResult> {
  context.progress("Storing the snapshot");
  const result = await store.backup({
    ...content,
    origin: context.settings.origin,
    merge: args.merge,
    message: args.message || undefined,
    expectLatest: args.expect_latest && (await fullId(store, args.expect_latest)),
    keep: args.prune_keep,
    format: args.format ?? context.settings.format,
    skipUnchanged: args.skip_unchanged ?? context.caller === "command",
    dryRun: args.dry_run,
  });
  // A merge may hold what another machine wrote.
  if (!args.dry_run && !args.merge)
    (await lastSeen(context, store.label, args.from?.[0])).note({ snapshotId: result.snapshot_id });
  return result;
}

/** Only a new name can make one. */
function warnOfCollision({ doc_names, changes }: BackupResult, { warn }: Context): void {
  const collision = changes.added.length > 0 ? findCollision(doc_names) : undefined;
  if (!collision) return;
  const problem = `${collision.map(quote).join(" and ")} collide on some disks, or as a file and its folder`;
  warn("NAME_COLLISION", `${problem}. A restore there writes only one of them. Rename one.`);
}

function documentsIn({ documents, ...args }: Arguments): Content {
  if (!documents) throw invalidArguments("Give from, a list of files and folders, or documents, as {name: text}.");
  refuseWithout("from", args, ["exclude", "extensions"]);
  if (Object.keys(documents).length === 0)
    throw invalidArguments("documents is empty. Give at least one {name: text}.");
  if (!args.merge) return { documents: givenDocuments(documents) };
  const entries = Object.entries(documents);
  return {
    documents: givenDocuments(Object.fromEntries(entries.filter(([, text]) => text !== null))),
    removals: entries.filter(([, text]) => text === null).map(([name]) => name),
  };
}
