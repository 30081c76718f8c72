import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Options } from "../../config/settings.js";
import type { Warn } from "../../errors.js";
import { MemoryFolder, restoreOwed } from "../../files/memory-folder.js";
import type { BackupResult } from "../../repository/store.js";
import { quoteSome } from "../../text/quote-some.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { changes, info } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "For a hook: back up COLONY_MEMORY_DIR if it changed, and thin old history as the vault fills.",
  effect: "destroy",
  faces: ["library"],
  args: z.strictObject({}),
  result: z.nullable(z.extend(info(), { unchanged: z.boolean(), changes: changes() })),
  examples: [{}],
  run: (_, context) => autoBackup(context),
});

/** Null if the folder has nothing to back up. */
async function autoBackup(context: Context): Promise<BackupResult | null> {
  const { options, settings, warn } = context;
  const folder = new MemoryFolder(options);
  if (existsSync(folder.marker)) throw restoreOwed(folder.path, folder.marker);
  const documents = await folder.documents(warn);
  if (documents.size === 0) {
    warn("NOTHING_TO_BACK_UP", `${JSON.stringify(folder.path)} holds no memory, so nothing was stored.`);
    return null;
  }

  const store = await storeFor(context, undefined, "write");
  const keep = keepSetting(options, warn);
  const request = { documents, keep, format: settings.format, skipUnchanged: true };
  const result = await store.backup({ ...request, retention: "automatic" });
  const dropped = result.changes.removed.filter((name) => existsSync(join(folder.path, name)));
  if (dropped.length > 0) {
    const problem = `The snapshot before this one held ${quoteSome(dropped)}, which automatic backups leave out.`;
    warn("SKIPPED_FILE", `${problem} COLONY_MEMORY_AUTO_EXTENSIONS=* takes every file type.`);
  }
  return result;
}

/** A slip here must stop no backup, and delete nothing. */
function keepSetting({ autoPruneKeep: given }: Options, warn: Warn): number | undefined {
  if (given === undefined) return undefined;
  if (Number.isSafeInteger(Number(given)) && Number(given) > 0) return Number(given);
  warn("INVALID_CONFIG", "COLONY_MEMORY_AUTO_PRUNE_KEEP is not a whole number above 0, and is ignored.");
  return undefined;
}
