import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { prune } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

const DEFAULT_KEEP = 5;

export async function run(args: ArgumentsOf<typeof prune>, context: Context): Promise<ResultOf<typeof prune>> {
  return (await storeFor(context, args.label, "write")).prune({ keep: args.keep ?? DEFAULT_KEEP });
}
