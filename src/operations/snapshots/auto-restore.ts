import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { keepReplaced } from "../../automatic/replaced.js";
import { asColonyMemoryError, ColonyMemoryError, hasCode, onFile, quoteSome } from "../../errors.js";
import { isDisposable, MemoryFolder, wayOut } from "../../files/memory-folder.js";
import type { Documents } from "../../format/documents.js";
import { writePrivateFile } from "../../local/private-file.js";
import { storedLabel } from "../../repository/label-name.js";
import type { Snapshot } from "../../repository/store.js";
import type { Context } from "../context.js";
import { lastSeen, restoreTo, sourceAt } from "../folders.js";
import { operation } from "../operation.js";
import { option, strings } from "../schemas.js";
import { storeFor } from "../stores.js";

const result = z.object({
  outcome: z.enum(["restored", "folder has memory", "no snapshot"]),
  written: z.optional(strings()),
  unchanged: z.optional(strings()),
  conflicts: z.optional(strings()),
  snapshot_id: z.optional(z.string()),
});

export default operation({
  summary:
    "For a hook: fill COLONY_MEMORY_DIR if it is blank, or has only templates. If that fails, auto-backup waits.",
  effect: "write",
  faces: ["library"],
  args: z.strictObject({
    was_blank: option(z.boolean(), "It was blank when the agent started. Still overwrites only templates."),
  }),
  result,
  examples: [{}],

  async run(args, context): Promise<z.output<typeof result>> {
    const folder = new MemoryFolder(context.options);
    const { path, marker } = folder;
    // A wrong setting must not hide a blank folder. It fails the restore below.
    const source = await sourceAt(context, [path]).catch(() => undefined);
    const blank = await folder.blank(source?.layout.takes);
    const isNew = blank && (blank.certain || !(await hasBeenHere(path, context).catch(() => false)));
    if (!existsSync(marker)) {
      if (!args.was_blank && !isNew) return { outcome: "folder has memory" };
      onFile("write", marker, () => writePrivateFile(marker, `${path}\n`, { durable: true }));
    }
    const restored = await fill(folder, isNew ? blank.documents : undefined, context).catch((error: unknown) => {
      const failure = asColonyMemoryError(error);
      throw failure.retold(
        `${failure.message} Nothing is backed up automatically until this succeeds. ${wayOut(marker)}`,
      );
    });
    rmSync(marker, { force: true });
    return restored;
  },
});

async function hasBeenHere(path: string, context: Context): Promise<boolean> {
  const label = storedLabel(context.settings.label, "read", context.warn);
  return (await lastSeen(context, label, path)).read().snapshotId !== undefined;
}

/** `seeds` are the files of a blank folder. In any other, only templates give way. */
async function fill(
  folder: MemoryFolder,
  seeds: Documents | undefined,
  context: Context,
): Promise<z.output<typeof result>> {
  checkMounted(context);
  const { path } = folder;
  try {
    const snapshot = await (await storeFor(context, undefined, "read")).read(undefined, { verify: true });
    const layout = (await sourceAt(context, [path]))?.layout;
    if (seeds) keepAside(seeds, snapshot, context);
    const disposable = seeds ?? (await folder.templates(layout?.takes));
    const outcome = await restoreTo(path, snapshot, context, { boundary: path, layout, disposable, isWhole: true });
    return { outcome: "restored", ...outcome };
  } catch (error) {
    const lost = context.warnings.some(({ code }) => code === "HISTORY_MISSING");
    if (hasCode(error, "SnapshotNotFound") && !lost) return { outcome: "no snapshot" };
    throw error;
  }
}

/** Saves the files that are about to be replaced, and are not known to be templates. */
function keepAside(seeds: Documents, { info, documents: stored }: Snapshot, context: Context): void {
  const doubtful = [...seeds].filter(
    ([name, text]) => (stored.get(name) ?? text) !== text && !isDisposable(name, text),
  );
  if (doubtful.length === 0) return;
  const aside = keepReplaced(context.settings.dataDir, info.label, new Map(doubtful), context.now());
  const names = quoteSome(doubtful.map(([name]) => name));
  context.warn(
    "CONFLICT",
    `The memory replaces ${names} of a new workspace. They are kept in ${JSON.stringify(aside)}.`,
  );
}

/** A folder vault on a disk that is not mounted reads as empty, and the blank memory would then become the newest. */
function checkMounted({ settings: { vault }, options, warn }: Context): void {
  if (vault.kind !== "folder" || options.vault === "local" || existsSync(vault.path)) return;
  const problem = `The vault folder ${JSON.stringify(vault.path)} does not exist.`;
  if (existsSync(dirname(vault.path)))
    warn("NO_MATCH", `${problem} If its disk is not mounted, restore before you back up.`);
  else throw new ColonyMemoryError("VAULT_UNAVAILABLE", `${problem} Mount its disk, or create the folder.`);
}
