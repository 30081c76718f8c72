import * as z from "zod/mini";
import { snapshotFor } from "../../repository/choose-snapshot.js";
import { operation } from "../operation.js";
import { info, label, option, snapshotId } from "../schemas.js";
import { storeFor } from "../stores.js";

const MAX_REASON_LENGTH = 200;

export default operation({
  summary: "Protect a snapshot from pruning, or end that protection.",
  effect: "write",
  faces: ["request"],
  args: z.strictObject({
    label: label(),
    snapshot_id: snapshotId(),
    reason: option(z.string().check(z.maxLength(MAX_REASON_LENGTH)), "Why. log shows it."),
    pinned: option(z.boolean(), "Default: true.", { onByDefault: true }),
  }),
  result: info(),
  words: ["snapshot_id"],
  examples: [{ reason: "Before the upgrade" }],

  async run(args, context) {
    const store = await storeFor(context, args.label, "write");
    return store.pin(await snapshotFor(store, args, context), args.pinned ?? true, args.reason);
  },

  print: ({ snapshot_id, pinned }, terminal) => `${pinned ? "Pinned" : "Unpinned"} ${terminal.line(snapshot_id)}.`,
});
