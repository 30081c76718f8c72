import { parseV1Name } from "../format/v1/names.js";
import type { Repository, SnapshotStore } from "./store.js";
import { V1Store } from "./v1/store.js";

export function openStore(repository: Repository, label: string): SnapshotStore {
  return new V1Store(repository, label);
}

/** A store for each label in the vault, all from one listing. */
export async function openAllStores(repository: Repository): Promise<SnapshotStore[]> {
  const listing = await repository.vault.list("cmem.");
  const labels = new Set(listing.flatMap((file) => parseV1Name(file.name)?.label ?? []));
  return [...labels].sort().map((label) => new V1Store(repository, label, listing));
}
