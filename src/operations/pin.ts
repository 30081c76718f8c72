import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { pin } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof pin>, context: Context): Promise<ResultOf<typeof pin>> {
  return (await storeFor(context, args.label, "write")).pin(args.snapshot_id, args.pinned ?? true);
}
