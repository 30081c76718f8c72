import type { BackupRequest } from "../repository/store.js";
import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { backup } from "./document-table.js";
import { documentsOnDisk, givenDocuments, refuseWithout } from "./given-documents.js";
import { storeFor } from "./stores.js";

type Arguments = ArgumentsOf<typeof backup>;
type Content = Pick<BackupRequest, "documents" | "removals"> & { excluded?: string[] };

export async function run(args: Arguments, context: Context): Promise<ResultOf<typeof backup>> {
  const { documents, removals, excluded } = await contentOf(args, context);
  const store = await storeFor(context, args.label, "write");
  context.progress("Storing the snapshot");
  const result = await store.backup({
    documents,
    removals,
    merge: args.merge,
    message: args.message || undefined,
    expectLatest: args.expect_latest,
    keep: args.prune_keep,
    format: args.format ?? context.settings.format,
    skipUnchanged: args.skip_unchanged ?? context.origin === "command",
    dryRun: args.dry_run,
  });
  return { ...result, ...(excluded && { excluded }), ...(args.dry_run && { dry_run: true }) };
}

async function contentOf({ documents, from, ...args }: Arguments, context: Context): Promise<Content> {
  if (from && documents) throw invalidArguments("Give documents or from, not both.");
  if (from) return documentsOnDisk({ ...args, from }, context);
  if (!documents) throw invalidArguments("Give from, a list of files and folders, or documents, as {name: text}.");
  refuseWithout("from", args, ["exclude", "extensions"]);
  const entries = Object.entries(documents);
  if (entries.length === 0) throw invalidArguments("documents is empty. Give at least one {name: text}.");
  if (!args.merge) return { documents: givenDocuments(documents) };
  return {
    documents: givenDocuments(Object.fromEntries(entries.filter(([, text]) => text !== null))),
    removals: entries.filter(([, text]) => text === null).map(([name]) => name),
  };
}
