import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { noted } from "../../agents/notes.js";
import { backUpOverUnseen } from "../../automatic/unseen.js";
import type { Options } from "../../config/options.js";
import { quoteSome, type Warn } from "../../errors.js";
import { blankOf, MemoryFolder, restoreOwed } from "../../files/memory-folder.js";
import type { Documents } from "../../format/documents.js";
import type { BackupRequest, SnapshotStore } from "../../repository/store.js";
import { memoryIn } from "../automatic-memory.js";
import type { Context } from "../context.js";
import { lastSeen } from "../folders.js";
import { operation } from "../operation.js";
import { backupResult } from "../schemas.js";
import { repositoryOf, storeFor } from "../stores.js";

export default operation({
  summary: "For a hook: back up COLONY_MEMORY_DIR if it changed, and thin old history as the vault fills.",
  effect: "destroy",
  faces: ["library"],
  args: z.strictObject({}),
  result: z.nullable(backupResult()),
  examples: [{}],

  // Doctor sees an owed restore, which is a CONFLICT, by its marker.
  run: (_, context) => noted(context.settings, context.settings.label, () => autoBackup(context), ["CONFLICT"]),
});

async function autoBackup(context: Context) {
  const { options, settings, warn } = context;
  const folder = new MemoryFolder(options);
  const { path } = folder;
  if (existsSync(folder.marker)) throw restoreOwed(path, folder.marker);
  const store = await storeFor(context, undefined, "write");
  const content = await memoryIn(folder, context, {
    tidy: true,
    known: folder.exists() ? await store.expectBackup() : undefined,
  });
  if (!content?.documents.size) {
    const excluded = content?.report.excluded ?? [];
    const leftOut = excluded.length > 0 ? ` Left out: ${quoteSome(excluded)}.` : "";
    warn("NOTHING_TO_BACK_UP", `${JSON.stringify(path)} holds no memory, so nothing was stored.${leftOut}`);
    return null;
  }

  if (await wouldBuryMemory(content.documents, store, path, context)) {
    const problem = `${JSON.stringify(path)} holds only a runtime's templates, and the vault holds a memory.`;
    warn("NOTHING_TO_BACK_UP", `${problem} Nothing was stored. Run \`colony-memory auto-restore\`.`);
    return null;
  }
  const { documents, attributes, unread, stamps } = content;
  const request: BackupRequest = {
    documents,
    attributes,
    unread,
    stamps,
    origin: settings.origin,
    keep: keepSetting(options, warn),
    retention: "automatic",
    format: settings.format,
    skipUnchanged: true,
  };
  const result = await backUpOverUnseen(await repositoryOf(context), store, request, path);
  const dropped = result.changes.removed.filter((name) => existsSync(join(path, name)));
  if (dropped.length > 0) {
    warn("SKIPPED_FILE", `The snapshot before this one held ${quoteSome(dropped)}, which this one leaves out.`);
  }
  return { ...result, ...content.report };
}

/** A new machine's templates must not become the newest snapshot. */
async function wouldBuryMemory(
  documents: Documents,
  store: SnapshotStore,
  path: string,
  context: Context,
): Promise<boolean> {
  if (!blankOf(documents) || (await lastSeen(context, store.label, path)).read().snapshotId) return false;
  return (await store.latest()) !== null && !blankOf((await store.read(undefined, { verify: true })).documents);
}

/** A slip here must stop no backup, and delete nothing. */
function keepSetting({ autoPruneKeep: given }: Options, warn: Warn): number | undefined {
  if (given === undefined) return undefined;
  if (Number.isSafeInteger(Number(given)) && Number(given) > 0) return Number(given);
  warn("INVALID_CONFIG", "COLONY_MEMORY_AUTO_PRUNE_KEEP is not a whole number above 0, and is ignored.");
  return undefined;
}
