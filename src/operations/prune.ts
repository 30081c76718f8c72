import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { prune } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

const DEFAULT_KEEP = 5;

export async function run(args: ArgumentsOf<typeof prune>, context: Context): Promise<ResultOf<typeof prune>> {
  const { keep = DEFAULT_KEEP, keep_daily: daily, keep_weekly: weekly, keep_monthly: monthly } = args;
  const store = await storeFor(context, args.label, "write");
  return store.prune({ keep, daily, weekly, monthly }, { dryRun: args.dry_run });
}
