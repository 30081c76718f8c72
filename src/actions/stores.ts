import { ColonyMemoryError } from "../errors.js";
import { reduceLabel } from "../format/names.js";
import { enforcesTrust, Keys } from "../snapshot/keys.js";
import { type Access, storedLabel } from "../snapshot/label.js";
import type { LabelStore } from "../snapshot/label-store.js";
import { openStore, readableStores } from "../snapshot/open.js";
import type { Repository } from "../snapshot/store.js";
import type { Context } from "./context.js";

export async function repositoryOf(context: Context): Promise<Repository> {
  const { settings, warn, now, progress, acceptRollback } = context;
  const [vault, keys] = await Promise.all([context.vault(), Keys.load(settings)]);
  return { vault, keys, warn, now, progress, acceptRollback, dataDir: settings.dataDir, cacheDir: settings.cacheDir };
}

/** The store of the label given, or of the default label. */
export async function storeFor(context: Context, label: string | undefined, access: Access): Promise<LabelStore> {
  const stored = storedLabel(label || context.settings.label, access, context.warn);
  return openStore(await repositoryOf(context), stored);
}

/** The store of the label given, or those of all labels. */
export async function storesFor(context: Context, label: string | undefined, access: Access): Promise<LabelStore[]> {
  return label === undefined
    ? readableStores(await repositoryOf(context), reduceLabel(context.settings.label) || "default")
    : [await storeFor(context, label, access)];
}

/** Text that a model has read can steer it, so where trust is enforced a request cannot lower it. */
export function checkMayLowerTrust(context: Context, argument: string, flag: string): void {
  if (context.origin === "command" || !enforcesTrust(context.settings)) return;
  const message = `${argument} is refused in a request while trust is enforced. On the command line, pass ${flag}.`;
  throw new ColonyMemoryError("INVALID_ARGS", message);
}
