import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Options } from "../../config/settings.js";
import { asColonyMemoryError, ColonyMemoryError, hasCode, type Warn } from "../../errors.js";
import { MemoryFolder, restoreOwed } from "../../files/memory-folder.js";
import { hasV1Files } from "../../format/v1/names.js";
import { parseV2Name } from "../../format/v2/names.js";
import { LabelStore } from "../../repository/label.js";
import { storedLabel } from "../../repository/label-name.js";
import { listLabel } from "../../repository/listing.js";
import type { BackupResult } from "../../repository/store.js";
import { storedSize, thin } from "../../repository/thin.js";
import { fitsTwice } from "../../repository/v2/quota/room.js";
import { quoteSome } from "../../text/quote-some.js";
import { roomLeft, sizeOf } from "../../vault/port.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { changes, info } from "../schemas.js";
import { repositoryOf } from "../stores.js";

/** The old plugin's default. */
const FEW_SNAPSHOTS = 14;
/** On a vault too full to thin. With two, an old chain can go whole, which needs no room. */
const LAST_RESORTS = [FEW_SNAPSHOTS, 2];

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
  const documents = await folder.documents(warn, settings.vault.kind === "folder" ? settings.vault.path : undefined);
  if (documents.size === 0) {
    warn("NOTHING_TO_BACK_UP", `${JSON.stringify(folder.path)} holds no memory, so nothing was stored.`);
    return null;
  }

  const repository = await repositoryOf(context);
  const label = storedLabel(settings.label, "write", warn);
  const listing = await listLabel(repository.vault, label);
  const store = new LabelStore(repository, label, Promise.resolve(listing));
  const hasRoot = listing.some(({ name }) => parseV2Name(name));
  const inFormat1 = !hasRoot && (settings.format === 1 || hasV1Files(listing));
  const keep = keepSetting(options, warn) ?? (inFormat1 ? FEW_SNAPSHOTS : undefined);
  const backup = async (count: number | undefined): Promise<BackupResult> => {
    const result = await store.backup({ documents, keep: count, format: settings.format, skipUnchanged: true });
    const dropped = result.changes.removed.filter((name) => existsSync(join(folder.path, name)));
    if (dropped.length > 0) {
      const problem = `The snapshot before this one held ${quoteSome(dropped)}, which automatic backups leave out.`;
      warn("SKIPPED_FILE", `${problem} COLONY_MEMORY_AUTO_EXTENSIONS=* takes every file type.`);
    }
    return result;
  };
  if (keep !== undefined) return backup(keep);

  const tryThinning = (): Promise<number> =>
    thin(repository, store, documents).catch((error: unknown) => {
      warn("PRUNE_INCOMPLETE", `Old history could not be thinned. ${asColonyMemoryError(error).message}`);
      return 0;
    });
  const tryBackup = (count?: number): Promise<BackupResult | ColonyMemoryError> =>
    backup(count).catch((error: unknown) => {
      if (hasCode(error, "QuotaExceeded")) return error;
      throw error;
    });
  let outcome = await tryBackup();
  if (!(outcome instanceof ColonyMemoryError)) {
    if (!outcome.unchanged) await tryThinning();
    return outcome;
  }
  // History is not given up for a memory that would not fit anyway.
  if (!fitsTwice(storedSize(documents), roomLeft(await repository.vault.usage()) + sizeOf(listing))) throw outcome;
  if ((await tryThinning()) > 0) outcome = await tryBackup();
  for (const count of LAST_RESORTS) {
    if (!(outcome instanceof ColonyMemoryError)) break;
    warn("HISTORY_THINNED", `The vault is full, so only the newest ${count} snapshots and the pinned ones are kept.`);
    outcome = await tryBackup(count);
  }
  if (outcome instanceof ColonyMemoryError) throw outcome;
  return outcome;
}

/** A slip here must stop no backup, and delete nothing. */
function keepSetting({ autoPruneKeep: given }: Options, warn: Warn): number | undefined {
  if (given === undefined) return undefined;
  if (Number.isSafeInteger(Number(given)) && Number(given) > 0) return Number(given);
  warn("INVALID_CONFIG", "COLONY_MEMORY_AUTO_PRUNE_KEEP is not a whole number above 0, and is ignored.");
  return undefined;
}
