import { ColonyMemoryError, quote, quoteSome } from "../../../errors.js";
import { parseV2Name } from "../../../format/v2/names.js";
import { packsOf } from "../../../format/v2/section.js";
import { inBatches } from "../../../local/waiting.js";
import type { ListedFile, Vault } from "../../../vault/port.js";
import type { History } from "../history.js";
import type { Cleanup } from "../plan.js";
import type { Session } from "../session.js";

const PARALLEL_DELETES = 6;

/** So that the hour's writes go to backups. What is left waits for the next one. */
export const deletesPerBackup = ({ metered }: Vault): number => (metered ? 6 : Infinity);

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
  /** Roots and packs under names that another program gave them, as a file syncer does in a conflict. */
  copies: ListedFile[];
}

export function unusedFiles({ root, reading }: History): Unused {
  const used = new Set(packsOf(root.sections).map((pack) => pack.name));
  const unused: Unused = { garbage: [], pending: [], replaced: [], foreign: [], copies: [] };
  for (const file of reading.listing.toSorted((left, right) => right.size - left.size)) {
    const parsed = parseV2Name(file.name);
    if (!parsed || parsed.kind === "root" || used.has(file.name)) continue;
    if (parsed.kind === "copy") unused.copies.push(file);
    else if (parsed.kind === "aside" || root.aside.includes(file.name)) unused.replaced.push(file);
    else if (parsed.epoch !== root.epoch)
      unused[root.replaces.includes(parsed.epoch) ? "replaced" : "foreign"].push(file);
    else if (parsed.generation > root.generation + 1) unused.foreign.push(file);
    else unused[parsed.generation <= root.generation ? "garbage" : "pending"].push(file);
  }
  // The root that lost a conflict may list packs that the winner never knew.
  return unused.copies.length > 0 ? { ...unused, garbage: [] } : unused;
}

export function planCollection(history: History): Cleanup | undefined {
  return unusedFiles(history).garbage.length > 0 ? { releasedPins: 0 } : undefined;
}

/** Deletes up to `budget` files of garbage. */
export async function collect(session: Session, budget = Infinity): Promise<void> {
  await removeFiles(session, unusedFiles(await session.history()).garbage.slice(0, budget));
}

/** After a commit that emptied the root's `aside`: deletes every file that may hold what is gone, or fails. */
export async function collectEverything(session: Session): Promise<void> {
  await collect(session);
  const history = await session.history();
  const unused = unusedFiles(history);
  await removeFiles(session, unused.replaced);
  const { root, reading } = history;
  const cleared = [session.cache.clearOtherCopies(root), session.followInCache(reading)];
  if (cleared.includes(false)) {
    session.repository.warn(
      "CACHE_NOT_ERASED",
      `Some files under ${quote(session.repository.cacheDir)} cannot be removed.`,
    );
  }
  const problem = strayFilesProblem(session.label, unused);
  if (problem) throw new ColonyMemoryError("INTEGRITY_FAILED", problem);
}

export function strayFilesProblem(label: string, { foreign, copies }: Unused): string | undefined {
  const problems = [
    ...(foreign.length > 0 ? [`${foreign.length} packs of ${quote(label)} belong to no root.`] : []),
    ...(copies.length > 0 ? [`Another program left ${quoteSome(copies.map(({ name }) => name))} in the vault.`] : []),
  ];
  return problems.length > 0 ? `${problems.join(" ")} Run verify with repair to take in what they hold.` : undefined;
}

export async function removeFiles(session: Session, files: ListedFile[], atOnce = PARALLEL_DELETES): Promise<void> {
  const { vault, progress } = session.repository;
  const gone: ListedFile[] = [];
  try {
    await inBatches(files, atOnce, async (file) => {
      progress(`Deleting old files: ${gone.length} of ${files.length}`);
      await vault.remove(file.name);
      gone.push(file);
    });
  } finally {
    if (gone.length > 0) await session.noteRemoved(gone);
  }
}
