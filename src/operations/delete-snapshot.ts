import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { deleteSnapshot } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

export async function run(
  args: ArgumentsOf<typeof deleteSnapshot>,
  context: Context,
): Promise<ResultOf<typeof deleteSnapshot>> {
  await (await storeFor(context, args.label, "write")).remove(args.snapshot_id);
  return null;
}
