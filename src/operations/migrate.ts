import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { migrate } from "./snapshot-table.js";
import { storeFor } from "./stores.js";

export async function run(args: ArgumentsOf<typeof migrate>, context: Context): Promise<ResultOf<typeof migrate>> {
  if (args.adopt && context.origin !== "command") {
    throw invalidArguments(
      "adopt is refused in a request, since it signs untrusted history. Run `colony-memory migrate --adopt`.",
    );
  }
  return (await storeFor(context, args.label, "write")).migrate({ adopt: args.adopt });
}
