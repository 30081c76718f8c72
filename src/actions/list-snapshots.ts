import type { Info } from "../snapshot/store.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { listSnapshots } from "./document-table.js";
import { storesFor } from "./stores.js";

export async function run(
  args: ArgumentsOf<typeof listSnapshots>,
  context: Context,
): Promise<ResultOf<typeof listSnapshots>> {
  const stores = await storesFor(context, args.label, "read");
  return interleave(await Promise.all(stores.map((store) => store.list())));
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
