import { ownPathsOf } from "../files/own-paths.js";
import { type RestoreOptions, restoreFolder, type WriteOutcome } from "../files/restore-folder.js";
import type { Snapshot } from "../repository/store.js";
import type { Context } from "./context.js";
import { lastSeen } from "./stores.js";

interface Options extends Omit<RestoreOptions, "ownPaths" | "warn" | "progress"> {
  /** All of the newest snapshot is asked for, so that afterwards the folder has seen it. */
  isWhole: boolean;
}

export async function restoreTo(
  to: string,
  snapshot: Snapshot,
  context: Context,
  { isWhole, ...options }: Options,
): Promise<WriteOutcome & { snapshot_id: string }> {
  const { warn, progress } = context;
  const { snapshot_id, label } = snapshot.info;
  const outcome = await restoreFolder(to, snapshot, {
    ...options,
    ownPaths: ownPathsOf(context.options),
    warn,
    progress,
  });
  if (isWhole && !options.dryRun && outcome.conflicts.length === 0) {
    (await lastSeen(context, label, to)).note({ snapshotId: snapshot_id });
  }
  return { ...outcome, snapshot_id };
}
