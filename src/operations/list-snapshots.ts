import type { Info, Listed, SnapshotStore } from "../repository/store.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { listSnapshots } from "./document-table.js";
import { fromLabels } from "./stores.js";

type Arguments = ArgumentsOf<typeof listSnapshots>;
type Result = ResultOf<typeof listSnapshots>;

export async function run(args: Arguments, context: Context): Promise<Result> {
  const histories = await fromLabels(context, args.label, (store) => historyOf(store, args, context));
  return interleave(histories).slice(0, args.limit);
}

async function historyOf(store: SnapshotStore, { limit, name, lines }: Arguments, context: Context): Promise<Result> {
  let history = await store.list(name === undefined ? { limit, exact: lines } : { exact: true });
  let counts = (_: string): boolean => true;
  if (name !== undefined) {
    const { matching } = await import("./select-names.js");
    const changedIn = ({ changes }: Listed): string[] => Object.values(changes ?? {}).flat() as string[];
    const names = new Set(matching(name, new Set(history.flatMap(changedIn))));
    counts = (changed) => names.has(changed);
    history = history.filter((info) => changedIn(info).some(counts)).slice(0, limit);
  }
  if (!lines) return history;
  const { lineCounts } = await import("./line-counts.js");
  const ids = history.map((info) => info.snapshot_id);
  const counted = await lineCounts(store, ids, counts, context);
  return history.map((info) => ({ ...info, lines: counted.get(info.snapshot_id) ?? null }));
}

/** Merges labels by id, which tells the time, and keeps each label's own order, which does not depend on it. */
function interleave<T extends Info>(histories: T[][]): T[] {
  const ranked = histories.flatMap((history) => {
    let rank = "~";
    return history.map((info) => {
      if (info.snapshot_id < rank) rank = info.snapshot_id;
      return { info, rank };
    });
  });
  return ranked
    .sort((left, right) => Number(left.rank < right.rank) - Number(left.rank > right.rank))
    .map(({ info }) => info);
}
