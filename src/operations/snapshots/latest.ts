import * as z from "zod/mini";
import { operation } from "../operation.js";
import { info, label } from "../schemas.js";
import { storeFor } from "../stores.js";

export default operation({
  summary: "Describe the newest snapshot, or answer null if there is none.",
  effect: "read",
  faces: ["request", "hermes"],
  args: z.strictObject({ label: label() }),
  result: z.nullable(info()),
  examples: [{}],

  async run(args, context) {
    return (await storeFor(context, args.label, "read")).latest();
  },
});
