import { asColonyMemoryError, hasCode } from "../../errors.js";
import { allInFormat2 } from "../../format/v2/names.js";
import { packsOf } from "../../format/v2/section.js";
import type { Usage } from "../../vault/port.js";
import type { BackupRequest, BackupResult } from "../store.js";
import { type Attempt, commit, mayHaveLanded, replaceRoot } from "./commit.js";
import { collect, deletesPerBackup, strayFilesProblem, unusedFiles } from "./garbage/collect.js";
import type { History } from "./history.js";
import { type Cleanup, type Plan, type Prepared, prepare } from "./plan.js";
import { missingPack, type Outcome, planBackup } from "./plan-backup.js";
import { leavesAmple } from "./quota/choose-encoding.js";
import type { Session } from "./session.js";

export async function backupV2(session: Session, request: BackupRequest): Promise<BackupResult> {
  return finish(session, await commit(session, (history) => planBackup(session, history, request, session.usage())));
}

/**
 * Plans on the cached root, without waiting for the vault. If this machine knows the tag of its own last write, a small
 * change is then one round trip: the root goes up under that tag, beside the listing. Undefined if nothing is stored,
 * since the label is not what this machine took it for.
 */
export async function backupFromCache(session: Session, request: BackupRequest): Promise<BackupResult | undefined> {
  const last = session.lastWrite();
  const presumed = await session.presume();
  if (!presumed) return undefined;
  // Only the vault can be the ground of a refusal.
  const planned = await planBackup(session, presumed, request, null).catch(() => undefined);
  const plan = planned && "result" in planned ? planned : undefined;
  const fits = (usage: Usage | null): boolean => !plan?.prepared || leavesAmple(presumed, usage, plan.prepared);
  const isCached = (root: string | undefined): boolean => root === presumed.reading.file?.content;
  const usage = session.usage();
  const sent: Attempt<Outcome | undefined>[] = [];
  if (last && isCached(last.content) && plan?.prepared && onlyGrowsTail(presumed, plan) && fits(last.usage)) {
    const listed = session.list();
    const replaced = replaceRoot(session, plan.prepared, last.etag);
    const [{ stored, tag, error }, listing] = await Promise.all([replaced, listed.catch(() => undefined), usage]);
    if (stored) {
      await session.advance(plan.prepared, await listed.catch((cause) => Promise.reject(mayHaveLanded(cause))), tag);
      if (isAsPresumed(await session.history())) return finish(session, plan.result);
      return takeBack(session, presumed, plan.prepared);
    }
    // The quota's refusal only says that our figures were old.
    const failure = hasCode(error, "QuotaExceeded") ? undefined : error;
    sent.push({ plan, root: plan.prepared.root, error: failure, presumed: true });
    session.forget(listing);
  } else if ((await session.unchecked()).root.generation < presumed.root.generation) {
    // It was read ahead, before another process here took its turn.
    session.forget();
  }
  const planner = async (history: History): Promise<Plan<Outcome | undefined> | Cleanup> => {
    const { file, listing } = history.reading;
    if (!file || !allInFormat2(listing)) return { result: undefined };
    const holds = plan && sent.length === 0 && isCached(file.content) && isAsPresumed(history) && fits(await usage);
    return holds ? plan : planBackup(session, history, request, session.usage());
  };
  const outcome = await commit(session, planner, sent);
  return outcome && finish(session, outcome);
}

function onlyGrowsTail({ root }: History, { prepared, result }: Plan<Outcome>): boolean {
  if (!prepared || result.result.unchanged) return false;
  return prepared.packs.length === 0 && packsOf(prepared.root.sections).length === packsOf(root.sections).length;
}

/** What a root's tag does not cover: a pack may be lost, or the Python library may have written beside it. */
function isAsPresumed(history: History): boolean {
  const { listing } = history.reading;
  return allInFormat2(listing) && !missingPack(history, history.newest ?? 0, listing);
}

/** Undoes our commit, unless another has followed it, so that the backup can be made as it should have been. */
async function takeBack(session: Session, { root: before }: History, ours: Prepared): Promise<undefined> {
  await commit(session, async (history) => {
    const isOurs = history.reading.file?.content === ours.content;
    return { result: null, prepared: isOurs ? await prepare(history, { ...before, next: ours.root.next }) : undefined };
  });
  session.forget();
  return undefined;
}

async function finish(session: Session, { result, wrote, warnings, stamped }: Outcome): Promise<BackupResult> {
  const { warn, vault } = session.repository;
  for (const warning of warnings) warn(...warning);
  if (stamped) session.cache.noteStamps(stamped.root, stamped.stamps);
  if (!wrote) return result;
  try {
    const problem = strayFilesProblem(session.label, unusedFiles(await session.history()));
    if (problem) warn("FOREIGN_PACKS", problem);
    await collect(session, deletesPerBackup(vault));
  } catch (error) {
    warn("PRUNE_INCOMPLETE", `The backup is stored, but some old files remain. ${asColonyMemoryError(error).message}`);
  }
  return result;
}
