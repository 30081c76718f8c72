import { asColonyMemoryError, ColonyMemoryError, hasCode, isBadData, quote } from "../../errors.js";
import { inBatches } from "../../local/waiting.js";
import { type ListedFile, removeInOrder } from "../../vault/port.js";
import { byCalendar, expired, type Retention } from "../retention.js";
import type { V1View } from "./view.js";

/** Few enough that the write limit, when it strikes, leaves few snapshots half deleted. */
const PARALLEL_DELETES = 4;

export interface PrunePlan {
  /** Oldest first. */
  ids: string[];
  /** Parts that an interrupted backup left. */
  orphans: ListedFile[];
}

/** `order` is newest first. */
export async function planPrune(view: V1View, retention: Retention, order = view.ids): Promise<PrunePlan> {
  const pins = view.knownPins();
  const entries = await Promise.all(
    order.map(async (id) => ({
      id,
      pin: pins.get(id),
      createdAt: byCalendar(retention) ? (await view.readableManifest(id))?.created_at : undefined,
    })),
  );
  const candidates = expired(entries, retention).map(({ id }) => id);
  const underWay = await Promise.all(candidates.map((id) => mayBeUnderWay(view, id)));
  return { ids: candidates.filter((_, index) => !underWay[index]).reverse(), orphans: view.staleOrphans() };
}

/** Throws unless a snapshot that the plan keeps restores. `provenId` is known to. */
export async function checkSurvivor(view: V1View, plan: PrunePlan, provenId?: string): Promise<void> {
  const kept = view.ids.filter((id) => !plan.ids.includes(id));
  if (plan.ids.length === 0 || kept.some((id) => id === provenId)) return;
  let firstFault: ColonyMemoryError | undefined;
  for (const id of kept) {
    try {
      await view.snapshot(id, { verify: true });
      return;
    } catch (error) {
      if (!isBadData(error) && !hasCode(error, "SnapshotNotFound")) throw error;
      firstFault ??= error;
    }
  }
  const problem = `Nothing was pruned, as no snapshot of ${quote(view.label)} that would be kept restores.`;
  const code = isBadData(firstFault) ? firstFault.code : "INTEGRITY_FAILED";
  throw new ColonyMemoryError(code, `${problem} ${firstFault?.message ?? ""}`);
}

/** Counts what is gone, and reports the rest. Throws if it could delete nothing at all. */
export async function carryOut(view: V1View, { ids, orphans }: PrunePlan): Promise<number> {
  const { vault, warn } = view.repository;
  let gone = 0;
  try {
    await inBatches(ids, PARALLEL_DELETES, async (id) => {
      const files = view.files.get(id) ?? [];
      await removeInOrder(vault, files.slice(0, 1));
      gone++;
      await removeInOrder(vault, files.slice(1));
    });
    await removeInOrder(vault, orphans);
  } catch (error) {
    const failure = asColonyMemoryError(error);
    const progress = `${gone} of ${ids.length} snapshots were deleted, and some files remain.`;
    if (gone === 0) throw failure.retold(`${progress} ${failure.message}`);
    warn("PRUNE_INCOMPLETE", `${progress} ${failure.message}`);
  }
  return gone;
}

/** A backup that has written its manifest on top of the current pointer may be about to move that pointer. */
async function mayBeUnderWay(view: V1View, id: string): Promise<boolean> {
  if (view.pointedId !== undefined && id < view.pointedId) return false;
  return (await view.readableManifest(id))?.parent === (view.pointedId ?? null);
}
