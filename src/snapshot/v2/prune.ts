import { isBadData, quote } from "../../errors.js";
import { byCalendar, expired, type Retention } from "../retention.js";
import type { History } from "./history.js";
import { leftoversOf } from "./leftovers.js";

/** What a prune would remove. A dry run sees format 1 snapshots that the real one imports first; they have no `seq`. */
export async function planPrune(history: History, retention: Retention): Promise<(number | undefined)[]> {
  const { root } = history;
  const records = byCalendar(retention) ? await history.recordsOf(root.sections) : [];
  const times = new Map(records.map(({ seq, description }) => [seq, description.meta.created_at]));
  const leftovers = await leftoversOf(history);
  const newer = await Promise.all(
    leftovers?.newer.map(async (id) => ({
      seq: undefined,
      pin: leftovers.view.pins?.get(id),
      createdAt: (await leftovers.view.readableManifest(id))?.created_at,
    })) ?? [],
  );
  const own = root.live.toReversed().map((seq) => ({ seq, pin: root.pins.get(seq), createdAt: times.get(seq) }));
  const dropped = expired([...newer, ...own], retention).map(({ seq }) => seq);
  if (dropped.length > 0 && newer.length === 0) await checkSurvivor(history.uncached(), new Set(dropped));
  return dropped;
}

/** Throws unless a snapshot that stays restores from the vault itself. */
async function checkSurvivor(history: History, dropped: ReadonlySet<number | undefined>): Promise<void> {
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
