import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { latest } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof latest>, context: Context): Promise<ResultOf<typeof latest>> {
  return (await storeFor(context, args.label, "read")).latest();
}
