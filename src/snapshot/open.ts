import { type ColonyMemoryError, hasCode, isBadData } from "../errors.js";
import { FACTS_LABEL } from "./label.js";
import { LabelStore } from "./label-store.js";
import { COMMON_PREFIX, filesOf, labelOf } from "./listing.js";
import type { Repository } from "./store.js";
import { VaultNotes } from "./v2/vault-notes.js";

export function openStore(repository: Repository, label: string): LabelStore {
  return new LabelStore(repository, label);
}

/** A store for every label, the reserved one and vanished ones too, all from one listing. */
export async function everyStore(repository: Repository, likelyLabel?: string): Promise<LabelStore[]> {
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
  ]);
  return [...labels].sort().map((label) => (label === likely?.label ? likely : storeOf(label)));
}

/** The users' labels that can be read, with a warning for each of the others. */
export async function readableStores(repository: Repository, likelyLabel: string): Promise<LabelStore[]> {
  const stores = (await everyStore(repository, likelyLabel)).filter(({ label }) => label !== FACTS_LABEL);
  const opened = await Promise.all(
    stores.map(async (store) => {
      try {
        await store.open();
        return [store];
      } catch (error) {
        if (!isUnreadable(error)) throw error;
        repository.warn(error.code, `Left out: ${error.message}`);
        return [];
      }
    }),
  );
  return opened.flat();
}

/** A fault of one label, which says nothing of the others. */
export function isUnreadable(error: unknown): error is ColonyMemoryError {
  return isBadData(error) || hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED", "ROLLBACK_DETECTED");
}
