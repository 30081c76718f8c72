import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { asColonyMemoryError, ColonyMemoryError, fileError, hasCode } from "../../errors.js";
import { MemoryFolder, wayOut } from "../../files/memory-folder.js";
import { restoreFolder } from "../../files/restore-folder.js";
import { writePrivateFile } from "../../local/private-file.js";
import type { Context } from "../context.js";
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
  summary: "For a hook: fill COLONY_MEMORY_DIR if it has nothing to back up. If that fails, auto-backup waits.",
  effect: "write",
  faces: ["library"],
  args: z.strictObject({
    was_blank: option(z.boolean(), "It was blank when the agent started. Still overwrites nothing."),
  }),
  result,
  examples: [{}],

  async run(args, context): Promise<z.output<typeof result>> {
    const folder = new MemoryFolder(context.options);
    const { path, marker } = folder;
    if (!existsSync(marker)) {
      if (!args.was_blank && (await folder.documents(() => undefined)).size > 0) {
        return { outcome: "folder has memory" };
      }
      try {
        writePrivateFile(marker, `${path}\n`, { durable: true });
      } catch (error) {
        throw fileError("write", marker, error);
      }
    }
    const restored = await fill(path, context).catch((error: unknown) => {
      const failure = asColonyMemoryError(error);
      throw failure.retold(
        `${failure.message} Nothing is backed up automatically until this succeeds. ${wayOut(marker)}`,
      );
    });
    rmSync(marker, { force: true });
    return restored;
  },
});

async function fill(path: string, context: Context): Promise<z.output<typeof result>> {
  checkMounted(context);
  try {
    const snapshot = await (await storeFor(context, undefined, "read")).read(undefined, { verify: true });
    const options = { boundary: path, ownPaths: [], warn: context.warn, progress: context.progress };
    return {
      outcome: "restored",
      ...(await restoreFolder(path, snapshot, options)),
      snapshot_id: snapshot.info.snapshot_id,
    };
  } catch (error) {
    const lost = context.warnings.some(({ code }) => code === "HISTORY_MISSING");
    if (hasCode(error, "SnapshotNotFound") && !lost) return { outcome: "no snapshot" };
    throw error;
  }
}

/** A folder vault on a disk that is not mounted reads as empty, and the blank memory would then become the newest. */
function checkMounted({ settings: { vault }, options, warn }: Context): void {
  if (vault.kind !== "folder" || options.vault === "local" || existsSync(vault.path)) return;
  const problem = `The vault folder ${JSON.stringify(vault.path)} does not exist.`;
  if (existsSync(dirname(vault.path)))
    warn("NO_MATCH", `${problem} If its disk is not mounted, restore before you back up.`);
  else throw new ColonyMemoryError("VAULT_UNAVAILABLE", `${problem} Mount its disk, or create the folder.`);
}
