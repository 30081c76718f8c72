// How an operation reads and writes folders on disk. What does the work loads on demand.
import { LastSeen } from "../automatic/last-seen.js";
import { expandPath } from "../config/paths.js";
import { ownPathsOf } from "../config/settings.js";
import { impliedSource, type Source } from "../config/sources.js";
import type { Layout } from "../files/layout.js";
import { Boundary } from "../files/paths.js";
import type { FolderContent, SourceOptions, Sources } from "../files/read-sources.js";
import type { RestoreOptions, WriteOutcome } from "../files/restore-folder.js";
import { reduceLabel } from "../format/names.js";
import type { Snapshot } from "../repository/store.js";
import type { SyncSource } from "../sync/source.js";
import type { Context } from "./context.js";

export type SourceFolder = Source & { layout: Layout };

/**
 * The saved source that these paths stand for, unless another label is asked for. Its label holds only a part of its
 * folder, under names that suit any machine.
 */
export async function sourceAt(
  { settings, options }: Context,
  paths: string[] | undefined,
  label = options.label,
): Promise<SourceFolder | undefined> {
  const [path, another] = paths ?? [];
  if (path === undefined || another !== undefined || settings.sources.length === 0) return undefined;
  const source = impliedSource(settings.sources, expandPath(path));
  if (!source || (label && reduceLabel(label) !== source.label)) return undefined;
  return (await import("../agents/sources.js")).laidOut(source);
}

/** A source's folder keeps its own rules under any label. Another folder never takes a source's label unasked. */
export function sourceOfDir(given: string, label: string | undefined, context: Context): Source {
  const dir = new Boundary(context.boundary()).locate("dir", given);
  const source = impliedSource(context.settings.sources, dir);
  return { dir, ...source, label: label || context.options.label || source?.label || "default" };
}

/** The runtimes are loaded only for a source that has one. */
export async function withLayout(source: Source): Promise<SyncSource> {
  return source.runtime ? (await import("../agents/sources.js")).laidOut(source) : source;
}

interface DiskOptions extends Partial<Pick<SourceOptions, "boundary" | "mayBeEmpty" | "surplus" | "tidy" | "known">> {
  source: SourceFolder | undefined;
}

/** The documents that the `from` argument names. */
export async function documentsOnDisk(
  sources: Sources,
  context: Context,
  { source, boundary = context.boundary(), ...more }: DiskOptions,
): Promise<FolderContent> {
  const { readSources } = await import("../files/read-sources.js");
  const { warn, progress, settings, options } = context;
  return readSources(
    { ...sources, exclude: [...(source?.exclude ?? []), ...(sources.exclude ?? [])] },
    {
      layout: source?.layout,
      boundary,
      ownPaths: ownPathsOf(options),
      cacheDir: settings.cacheDir,
      ...more,
      warn,
      progress,
    },
  );
}

interface WriteOptions extends Omit<RestoreOptions, "ownPaths" | "warn" | "progress"> {
  /** All of the newest snapshot is asked for, so that afterwards the folder has seen it. */
  isWhole: boolean;
}

export async function restoreTo(
  to: string,
  snapshot: Snapshot,
  context: Context,
  { isWhole, ...options }: WriteOptions,
): Promise<WriteOutcome & { snapshot_id: string }> {
  const { restoreFolder } = await import("../files/restore-folder.js");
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

export async function lastSeen(context: Context, label: string, folder: string | undefined): Promise<LastSeen> {
  return new LastSeen({ vault: await context.vault(), dataDir: context.settings.dataDir }, label, folder);
}
