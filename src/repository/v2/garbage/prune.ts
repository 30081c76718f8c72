import { isBadData, quote } from "../../../errors.js";
import { byCalendar, type Candidate, expired, type Retention } from "../../retention.js";
import type { History } from "../history.js";
import type { Session } from "../session.js";
import { erase } from "./erase.js";

/** Returns how many snapshots are gone. */
export async function prune(session: Session, retention: Retention): Promise<number> {
  return (await erase(session, { choose: (history) => planPrune(history, retention) })).removed;
}

/** The `seq` of each snapshot that a prune would remove. Throws unless one that stays restores from the vault itself. */
export async function planPrune(history: History, retention: Retention): Promise<number[]> {
  const dropped = expired(await candidatesIn(history, retention), retention).map(({ seq }) => seq);
  if (dropped.length > 0) await checkSurvivor(history.uncached(), new Set(dropped));
  return dropped;
}

/** Newest first. */
export async function candidatesIn(history: History, retention: Retention): Promise<(Candidate & { seq: number })[]> {
  const { root } = history;
  const metas = await history.metasOf(byCalendar(retention) ? root.sections : []);
  return root.live.toReversed().map((seq) => ({ seq, pin: root.pins.get(seq), createdAt: metas.get(seq)?.created_at }));
}

async function checkSurvivor(history: History, dropped: ReadonlySet<number>): Promise<void> {
  const kept = history.root.live.filter((seq) => !dropped.has(seq)).reverse();
  for (const seq of kept) {
    try {
      await history.snapshot(seq, { verify: true });
      return;
    } catch (error) {
      if (!isBadData(error)) throw error;
      if (seq !== kept.at(-1)) continue;
      throw error.retold(
        `Nothing was pruned, as no snapshot of ${quote(history.label)} that would be kept restores. ${error.message}`,
      );
    }
  }
}
