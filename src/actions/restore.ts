import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { restore } from "./document-table.js";
import { checkMayLowerTrust, storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof restore>, context: Context): Promise<ResultOf<typeof restore>> {
  const { verify = true } = args;
  if (!verify) checkMayLowerTrust(context, "verify: false", "--no-verify");
  const store = await storeFor(context, args.label, "read");
  const { documents } = await store.read(args.snapshot_id, { verify });
  return Object.fromEntries(documents);
}
