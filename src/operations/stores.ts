import { quoteSome } from "../errors.js";
import { reduceLabel } from "../format/names.js";
import { Keys } from "../repository/keys.js";
import type { LabelStore } from "../repository/label.js";
import { type Access, storedLabel } from "../repository/label-name.js";
import { fromEveryLabel, openStore } from "../repository/open.js";
import type { Repository } from "../repository/store.js";
import type { Context } from "./context.js";

export async function repositoryOf(context: Context): Promise<Repository> {
  const { settings, warn, now, progress, acceptRollback } = context;
  const [vault, keys] = await Promise.all([context.vault(), Keys.load(settings)]);
  return { vault, keys, warn, now, progress, acceptRollback, dataDir: settings.dataDir, cacheDir: settings.cacheDir };
}

/** The store of the label given, or of the default label. */
export async function storeFor(context: Context, label: string | undefined, access: Access): Promise<LabelStore> {
  const stored = storedLabel(label || usualLabel(context), access, context.warn);
  return openStore(await repositoryOf(context), stored);
}

/** The label of a caller that names none. Among several sources that is `default`, whose emptiness would mislead. */
export function usualLabel({ settings: { label, sources, memoryDir }, options, warn }: Context): string {
  const labels = sources.map((source) => source.label);
  if (labels.length > 1 && !labels.includes(label) && !options.label && !memoryDir) {
    warn("NO_LABEL", `No label was given, so this used "default". Each source has its own: ${quoteSome(labels)}.`);
  }
  return label;
}

/** What `read` gives for the label given, or for every label that can be read. */
export async function fromLabels<T>(
  context: Context,
  label: string | undefined,
  read: (store: LabelStore) => Promise<T>,
): Promise<T[]> {
  if (label !== undefined) return [await read(await storeFor(context, label, "read"))];
  return fromEveryLabel(await repositoryOf(context), reduceLabel(context.settings.label) || "default", read);
}
