import { ColonyMemoryError, quote } from "../../../errors.js";
import { parseV2Name } from "../../../format/v2/names.js";
import { packsOf } from "../../../format/v2/section.js";
import { allFinished } from "../../../vault/batch.js";
import type { ListedFile } from "../../../vault/port.js";
import { importedFiles, leftoversOf } from "../../migration/unmigrated.js";
import type { History } from "../history.js";
import type { Session } from "../session.js";

const PARALLEL_DELETES = 6;

/** The label's format 2 files that its root does not use. No clock takes part in sorting them. */
export interface Unused {
  /** No commit can ever list these again. Largest first. */
  garbage: ListedFile[];
  /** Uploaded for the next generation. The next commit settles them. */
  pending: ListedFile[];
  /** What a repair replaced or set aside. */
  replaced: ListedFile[];
  /** Packs of an epoch that the root knows nothing of, or from after it, as when an older root was put back. */
  foreign: ListedFile[];
}

export function unusedFiles({ root, reading }: History): Unused {
  const used = new Set(packsOf(root.sections).map((pack) => pack.name));
  const unused: Unused = { garbage: [], pending: [], replaced: [], foreign: [] };
  for (const file of reading.listing.toSorted((left, right) => right.size - left.size)) {
    const parsed = parseV2Name(file.name);
    if (!parsed || parsed.kind === "root" || used.has(file.name)) continue;
    if (parsed.kind === "aside" || root.aside.includes(file.name)) unused.replaced.push(file);
    else if (parsed.epoch !== root.epoch)
      unused[root.replaces.includes(parsed.epoch) ? "replaced" : "foreign"].push(file);
    else if (parsed.generation > root.generation + 1) unused.foreign.push(file);
    else unused[parsed.generation <= root.generation ? "garbage" : "pending"].push(file);
  }
  return unused;
}

/** Deletes garbage, and format 1 files that were imported or orphaned, up to `budget` of them. Returns how many. */
export async function collect(session: Session, budget = Infinity): Promise<number> {
  const history = await session.history();
  const leftovers = await leftoversOf(history);
  const garbage = unusedFiles(history).garbage.slice(0, budget);
  const imported = (
    leftovers ? [...new Set([...importedFiles(leftovers), ...leftovers.view.staleOrphans()])] : []
  ).slice(0, budget - garbage.length);
  await removeFiles(session, garbage);
  await removeFiles(session, imported, 1);
  return garbage.length + imported.length;
}

/** After a commit that emptied the root's `aside`: deletes every file that may hold what is gone, or fails. */
export async function collectEverything(session: Session): Promise<void> {
  await collect(session);
  const history = await session.history();
  const { replaced, foreign } = unusedFiles(history);
  await removeFiles(session, replaced);
  const { root, reading } = history;
  const cleared = [session.cache.clearOtherCopies(root), session.followInCache(reading)];
  if (cleared.includes(false)) {
    session.repository.warn(
      "CACHE_NOT_ERASED",
      `Some files under ${quote(session.repository.cacheDir)} cannot be removed.`,
    );
  }
  if (foreign.length > 0) throw new ColonyMemoryError("INTEGRITY_FAILED", foreignPacksProblem(session.label, foreign));
}

export function foreignPacksProblem(label: string, packs: ListedFile[]): string {
  return `${packs.length} packs of ${quote(label)} belong to no root. Run verify with repair to take in what they hold.`;
}

export async function removeFiles(session: Session, files: ListedFile[], atOnce = PARALLEL_DELETES): Promise<void> {
  const { vault, progress } = session.repository;
  const gone = new Set<string>();
  try {
    for (let start = 0; start < files.length; start += atOnce) {
      progress(`Deleting old files: ${start} of ${files.length}`);
      await allFinished(
        files.slice(start, start + atOnce).map(({ name }) => vault.remove(name).then(() => gone.add(name))),
      );
    }
  } finally {
    if (gone.size > 0) await session.noteRemoved(gone);
  }
}
