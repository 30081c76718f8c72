import { isBadData, quote } from "../../../errors.js";
import { leftoversOf } from "../../migration/unmigrated.js";
import { byCalendar, expired, type Retention } from "../../retention.js";
import { carryOut } from "../../v1/prune.js";
import type { History } from "../history.js";
import type { Session } from "../session.js";
import { erase } from "./erase.js";

/** Returns how many snapshots are gone, or would be. */
export async function pruneV2(session: Session, retention: Retention, dryRun: boolean): Promise<number> {
  const history = await session.history();
  const leftovers = await leftoversOf(history);
  if (dryRun) return (await planPrune(history, retention)).length;
  let gone = 0;
  if (leftovers?.newer.length) {
    const ids = (await planPrune(history, retention)).filter((place) => typeof place === "string");
    gone = await carryOut(leftovers.view, { ids: ids.reverse(), orphans: [] });
    session.forget();
  }
  const choose = async (current: History): Promise<number[]> =>
    (await planPrune(current, retention)).filter((place) => typeof place === "number");
  return gone + (await erase(session, { choose })).removed;
}

/** What a prune would remove: each a `seq`, or the id of a format 1 snapshot that is still to be imported. */
async function planPrune(history: History, retention: Retention): Promise<(number | string)[]> {
  const { root } = history;
  const records = byCalendar(retention) ? await history.recordsOf(root.sections) : [];
  const times = new Map(records.map(({ seq, description }) => [seq, description.meta.created_at]));
  const leftovers = await leftoversOf(history);
  const newer = await Promise.all(
    leftovers?.newer.map(async (id) => ({
      place: id,
      pin: leftovers.view.knownPins().get(id),
      createdAt: (await leftovers.view.readableManifest(id))?.created_at,
    })) ?? [],
  );
  const own = root.live.toReversed().map((seq) => ({ place: seq, pin: root.pins.get(seq), createdAt: times.get(seq) }));
  const dropped = expired([...newer, ...own], retention).map(({ place }) => place);
  if (dropped.length === 0) return dropped;
  if (leftovers && newer[0]) await leftovers.view.snapshot(newer[0].place, { verify: true });
  else await checkSurvivor(history.uncached(), new Set(dropped));
  return dropped;
}

/** Throws unless a snapshot that stays restores from the vault itself. */
async function checkSurvivor(history: History, dropped: ReadonlySet<number | string>): Promise<void> {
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
