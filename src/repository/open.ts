import { type ColonyMemoryError, hasCode, isBadData } from "../errors.js";
import { COMMON_PREFIX } from "../format/names.js";
import { LabelStore } from "./label.js";
import { isReserved } from "./label-name.js";
import { filesOf, labelOf } from "./listing.js";
import { cachedLabels } from "./local/pack-cache.js";
import { VaultNotes } from "./local/vault-notes.js";
import type { Repository } from "./store.js";

export function openStore(repository: Repository, label: string): LabelStore {
  return new LabelStore(repository, label);
}

/** A store for every label, the reserved one and vanished ones too, all from one listing. `cached` adds those that only the cache knows. */
export async function everyStore(
  repository: Repository,
  { likelyLabel, cached = false }: { likelyLabel?: string; cached?: boolean } = {},
): Promise<LabelStore[]> {
  const listed = repository.vault.list(COMMON_PREFIX);
  const storeOf = (label: string): LabelStore =>
    new LabelStore(
      repository,
      label,
      listed.then((all) => filesOf(label, all)),
    );
  // Most vaults hold one label, and its root need not wait for the listing.
  const likely = likelyLabel === undefined ? undefined : storeOf(likelyLabel);
  likely?.open().catch(() => undefined);
  const labels = new Set([
    ...(await listed).flatMap(({ name }) => labelOf(name) ?? []),
    ...new VaultNotes(repository).seenLabels(),
    ...(cached ? cachedLabels(repository) : []),
  ]);
  return [...labels].sort().map((label) => (label === likely?.label ? likely : storeOf(label)));
}

/** What `read` gives for each of the users' labels, with a warning for each that cannot be read. */
export async function fromEveryLabel<T>(
  repository: Repository,
  likelyLabel: string,
  read: (store: LabelStore) => Promise<T>,
): Promise<T[]> {
  const stores = (await everyStore(repository, { likelyLabel })).filter(({ label }) => !isReserved(label));
  const faults: ColonyMemoryError[] = [];
  const results = await Promise.all(
    stores.map(async (store) => {
      try {
        await store.open();
        return [await read(store)];
      } catch (error) {
        if (!isUnreadable(error)) throw error;
        faults.push(error);
        return [];
      }
    }),
  );
  // Labels under another secret are someone else's. With only damaged ones, an empty answer would read as absence.
  const damage = faults.find((fault) => !hasCode(fault, "MISSING_SECRET", "DECRYPTION_FAILED"));
  if (damage && faults.length === stores.length) throw damage;
  for (const fault of faults) repository.warn(fault.code, `Left out: ${fault.message}`);
  return results.flat();
}

/** A fault of one label, which says nothing of the others. */
export function isUnreadable(error: unknown): error is ColonyMemoryError {
  return isBadData(error) || hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED", "ROLLBACK_DETECTED");
}
