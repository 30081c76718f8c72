import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { operation } from "../operation.js";
import { label, option } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Rewrite a label in format 2, encrypted if a secret is set. Safe to run again.",
  effect: "write",
  faces: ["request"],
  args: z.strictObject({
    label: label(),
    adopt: option(z.boolean(), "Sign unsigned and foreign history as your own. On the command line only."),
  }),
  result: z.object({ migrated: z.int(), remaining: z.int() }),
  examples: [{}],

  async run(args, context) {
    if (args.adopt && context.caller !== "command") {
      throw invalidArguments(
        "adopt is refused in a request, since it signs untrusted history. Run `colony-memory migrate --adopt`.",
      );
    }
    return (await storeFor(context, args.label, "write")).migrate({ adopt: args.adopt });
  },
});
