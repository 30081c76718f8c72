import { bestEffort, ColonyMemoryError, hasCode, quote, systemCode } from "../../errors.js";
import type { LabelStore } from "../../repository/label.js";
import type { Repository } from "../../repository/store.js";
import { Database } from "../database.js";
import type { Sealer } from "../sealer.js";
import { PassageCorpus } from "./corpus.js";
import { allPassagesPaths, dropPassages, passagesPath } from "./location.js";

/** The indexes that this machine has, as they stand. A damaged one waits for the next recall. */
export function indexedPassages(cacheDir: string, sealer: Sealer): PassageCorpus[] {
  return allPassagesPaths(cacheDir).flatMap(
    (path) => bestEffort(() => new PassageCorpus(Database.open(path), sealer)) ?? [],
  );
}

/** Gives `use` the passages of a label's newest snapshot, or none if it has no snapshot. */
export async function withPassages<T>(
  repository: Repository,
  snapshots: LabelStore,
  sealer: Sealer,
  use: (corpus: PassageCorpus | undefined) => Promise<T>,
): Promise<T> {
  const { cacheDir, vault, warn, progress } = repository;
  const { label } = snapshots;
  const open = (): PassageCorpus => new PassageCorpus(Database.open(passagesPath(cacheDir, label, vault.id)), sealer);
  let version: string | null;
  try {
    version = await snapshots.version();
  } catch (error) {
    if (!(error instanceof ColonyMemoryError && error.retryable && bestEffort(() => open().isAt()))) throw error;
    warn(error.code, `The passages are from the snapshot that this machine saw last. ${error.message}`);
    return use(open());
  }
  if (!version) {
    dropPassages(cacheDir, label);
    warn("NO_MATCH", `Label ${quote(label)} has no snapshot, so only facts were searched.`);
    return use(undefined);
  }
  const attempt = async (): Promise<T> => {
    const corpus = open();
    if (!corpus.isAt(version)) {
      const [{ follow }, { documents }] = await Promise.all([
        import("./follow.js"),
        snapshots.read(undefined, { verify: true }),
      ]);
      progress("Indexing the files");
      follow(corpus, version, documents);
    }
    return use(corpus);
  };
  try {
    return await attempt();
  } catch (error) {
    // If the damage is not the index's, the second attempt meets it again.
    if (!hasCode(error, "INTEGRITY_FAILED") && !systemCode(error)?.startsWith("SQLITE")) throw error;
    dropPassages(cacheDir, label);
    return attempt();
  }
}
