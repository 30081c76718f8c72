import * as z from "zod/mini";
import { operation } from "../operation.js";
import { info, label, option, snapshotId } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Protect a snapshot from pruning, or end that protection.",
  effect: "write",
  faces: ["request"],
  args: z.strictObject({
    label: label(),
    snapshot_id: snapshotId(),
    pinned: option(z.boolean(), "Default: true.", { onByDefault: true }),
  }),
  result: info(),
  words: ["snapshot_id"],
  examples: [{}],

  async run(args, context) {
    return (await storeFor(context, args.label, "write")).pin(args.snapshot_id, args.pinned ?? true);
  },
});
