import * as z from "zod/mini";
import { operation } from "../operation.js";
import { described, label } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Delete one snapshot. Succeeds if it is already gone.",
  effect: "destroy",
  faces: ["request"],
  args: z.strictObject({ label: label(), snapshot_id: described(z.string(), "Which snapshot.", { value: "ID" }) }),
  result: z.null(),
  words: ["snapshot_id"],
  examples: [{ snapshot_id: "20260601T093000140891Z-204f89" }],

  async run(args, context) {
    await (await storeFor(context, args.label, "write")).remove(args.snapshot_id);
    return null;
  },

  print: () => "The snapshot is gone.",
});
