import { asColonyMemoryError, hasCode } from "../../errors.js";
import { allInFormat2 } from "../../format/v2/names.js";
import { packsOf } from "../../format/v2/section.js";
import type { BackupRequest, BackupResult } from "../store.js";
import { type Attempt, commit, mayHaveLanded, replaceRoot } from "./commit.js";
import { collect, deletesPerBackup, strayFilesProblem, unusedFiles } from "./garbage/collect.js";
import type { History } from "./history.js";
import { type Plan, type Prepared, prepare } from "./plan.js";
import { missingPack, type Outcome, planBackup } from "./plan-backup.js";
import type { Session } from "./session.js";

export async function backupV2(session: Session, request: BackupRequest): Promise<BackupResult> {
  return finish(session, await commit(session, (history) => planBackup(session, history, request)));
}

/**
 * Plans on the root that this machine wrote last, without asking the vault. A small change is then one round trip:
 * the root goes up under the tag of that write, beside the listing. Undefined if nothing is stored, since the label
 * is not what this machine took it for.
 */
export async function backupFromCache(session: Session, request: BackupRequest): Promise<BackupResult | undefined> {
  const presumed = await session.presume();
  if (!presumed) return undefined;
  // Only the vault can be the ground of a refusal.
  const planned = await planBackup(session, presumed, request).catch(() => undefined);
  const plan = planned && "result" in planned ? planned : undefined;
  session.forget();
  const usage = session.usage();
  const sent: Attempt<Outcome | undefined>[] = [];
  if (plan?.prepared && onlyGrowsTail(presumed, plan)) {
    const listed = session.list();
    const replaced = replaceRoot(session, plan.prepared, presumed.reading.file?.etag ?? "");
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
  }
  const planner = async (history: History): Promise<Awaited<ReturnType<typeof planBackup>> | Plan<undefined>> => {
    const { file, listing } = history.reading;
    if (!file || !allInFormat2(listing)) return { result: undefined };
    // A large change is dear to encode twice. Under a quota the plan may rest on old figures.
    const holds = sent.length === 0 && !(await usage) && file.content === presumed.reading.file?.content;
    return plan && holds && isAsPresumed(history) ? plan : planBackup(session, history, request);
  };
  const outcome = await commit<Outcome | undefined>(session, planner, sent);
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

async function finish(session: Session, { result, wrote, warnings }: Outcome): Promise<BackupResult> {
  const { warn, vault } = session.repository;
  for (const warning of warnings) warn(...warning);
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
