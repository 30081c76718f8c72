// What nobody is there to decide: history is thinned as the vault fills, and no further.
import { gzipSync } from "node:zlib";
import { asColonyMemoryError, ColonyMemoryError, hasCode, quote } from "../../../errors.js";
import { type Documents, textsOf } from "../../../format/documents.js";
import { freeBytesOf } from "../../../vault/port.js";
import { FEW_SNAPSHOTS } from "../../retention.js";
import type { BackupRequest, BackupResult, SnapshotStore } from "../../store.js";
import { fitsTwice } from "../plan.js";
import type { Session } from "../session.js";

type Store = Pick<SnapshotStore, "backup" | "prune" | "summary">;

/**
 * Mildest first. A stage applies once less than `freeShare` of the vault is free, or less than `freeBases` whole
 * copies of the memory: erasing writes a new base before the old one goes, and a backup may write one too.
 */
const STAGES = [
  { freeShare: 0.5, freeBases: 3, retention: { keep: 200, daily: 30, weekly: 26, monthly: 120 } },
  { freeShare: 0.3, freeBases: 2.7, retention: { keep: 50, daily: 14, weekly: 8, monthly: 24 } },
  { freeShare: 0.15, freeBases: 2.4, retention: { keep: 14, daily: 7, weekly: 4, monthly: 12 } },
];
/** Erasing rewrites history and spends the hour's writes, so it waits until this share of the snapshots can go. */
const WORTHWHILE_SHARE = 0.25;
/** On a vault too full to thin. With two, an old chain can go whole, which needs no free byte. */
const LAST_RESORTS = [FEW_SNAPSHOTS, 2];

/** What the documents take in the vault when stored whole. */
function storedSize(documents: Documents): number {
  const parts = [...textsOf(documents)].flatMap(([name, text]) => [Buffer.from(name), text.bytes()]);
  return (gzipSync(Buffer.concat(parts)).length * 4) / 3;
}

/** Stores a backup that the quota has refused, by giving up as little history as will do. */
export async function backupIntoFullVault(
  store: Store,
  session: Session,
  request: BackupRequest,
  refusal: ColonyMemoryError,
): Promise<BackupResult> {
  const attempt = (keep?: number): Promise<BackupResult | ColonyMemoryError> =>
    store.backup({ ...request, retention: undefined, keep }).catch((error: unknown) => {
      if (hasCode(error, "QuotaExceeded")) return error;
      throw error;
    });
  // The refusal may be the vault's own, which our figures did not foresee.
  session.forget();
  const available = (await session.freeBytes()) + (await store.summary()).bytes;
  // History is not given up for a memory that would not fit anyway.
  if (!fitsTwice(storedSize(request.documents), available)) throw refusal;
  let outcome = (await thin(store, session, request.documents)) > 0 ? await attempt() : refusal;
  for (const keep of LAST_RESORTS) {
    if (!(outcome instanceof ColonyMemoryError)) break;
    const kept = `only the newest ${keep} snapshots and the pinned ones are kept`;
    session.repository.warn("HISTORY_THINNED", `The vault is full, so ${kept}.`);
    outcome = await attempt(keep);
  }
  if (outcome instanceof ColonyMemoryError) throw outcome;
  return outcome;
}

/** Thins by day, week and month. Returns how many snapshots went. A failure is only a warning. */
export async function thin(store: Store, session: Session, documents: Documents): Promise<number> {
  const { warn } = session.repository;
  const quota = (await session.usage())?.quota_bytes ?? 0;
  const base = storedSize(documents);
  let removed = 0;
  try {
    for (const { freeShare, freeBases, retention } of STAGES) {
      if (freeBytesOf(await session.usage()) >= Math.max(quota * freeShare, base * freeBases)) break;
      const policy = { ...retention, sparesGuardPins: true };
      const count = await session.retrying(async () => {
        const [{ snapshots }, due] = [await store.summary(), await store.prune(policy, { dryRun: true })];
        return due === 0 || due < snapshots * WORTHWHILE_SHARE ? 0 : store.prune(policy);
      });
      if (count === 0) continue;
      removed += count;
      const went = `The vault is filling, so ${count} old snapshots of ${quote(session.label)} went.`;
      const kept = `The newest ${retention.keep}, the pinned ones and one for each recent day, week and month stay.`;
      warn("HISTORY_THINNED", `${went} ${kept}`);
    }
  } catch (error) {
    warn("PRUNE_INCOMPLETE", `Old history could not be thinned. ${asColonyMemoryError(error).message}`);
  }
  return removed;
}
