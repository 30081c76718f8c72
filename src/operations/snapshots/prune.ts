import * as z from "zod/mini";
import { operation } from "../operation.js";
import { atLeast, label, option } from "../schemas.js";
import { storeFor } from "../stores.js";

const DEFAULT_KEEP = 5;

export default operation({
  summary: "Delete old snapshots, and answer how many.",
  effect: "destroy",
  faces: ["request", "hermes"],
  args: z.strictObject({
    label: label(),
    keep: option(atLeast(0), "How many to keep. The newest stays even at 0. Default: 5."),
    keep_daily: option(atLeast(0), "Also keep the newest snapshot of each of so many local days that have one."),
    keep_weekly: option(atLeast(0), "The same for weeks, which begin on Monday."),
    keep_monthly: option(atLeast(0), "The same for months."),
    dry_run: option(z.boolean(), "Only count."),
  }),
  result: z.int(),
  examples: [{ keep: 14 }],

  async run(args, context) {
    const { keep = DEFAULT_KEEP, keep_daily: daily, keep_weekly: weekly, keep_monthly: monthly } = args;
    const store = await storeFor(context, args.label, "write");
    return store.prune({ keep, daily, weekly, monthly }, { dryRun: args.dry_run });
  },

  print: (count, terminal, args) =>
    `${args.dry_run ? "Would delete" : "Deleted"} ${terminal.counted(count, "snapshot")}.`,
});
