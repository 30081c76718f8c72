import * as z from "zod/mini";
import { operation } from "../operation.js";
import { option } from "../schemas.js";

export default operation({
  summary: "Tell how full the vault is.",
  effect: "read",
  faces: ["request", "hermes"],
  args: z.strictObject({ detail: option(z.boolean(), "Also describe each label.") }),
  result: z.object({
    quota_bytes: z.nullable(z.int()),
    used_bytes: z.int(),
    available_bytes: z.nullable(z.int()),
    file_count: z.int(),
    labels: z.optional(
      z.array(
        z.object({
          label: z.string(),
          format: z.literal([1, 2]),
          encrypted: z.boolean(),
          snapshots: z.int(),
          bytes: z.int(),
          last_backup_at: z.nullable(z.string()),
        }),
      ),
    ),
  }),
  examples: [{}],

  async run(args, context) {
    const vault = await context.vault();
    if (!args.detail) return vault.usage();
    const { fromLabels } = await import("../stores.js");
    const [usage, labels] = await Promise.all([
      vault.usage(),
      fromLabels(context, undefined, (store) => store.summary()),
    ]);
    return { ...usage, labels };
  },

  print({ used_bytes, quota_bytes, file_count, labels }, terminal) {
    const quota = quota_bytes === null ? "; no quota" : ` of ${terminal.size(quota_bytes)}`;
    const usage = `${terminal.counted(file_count, "file")}, ${terminal.size(used_bytes)} used${quota}.`;
    return labels?.length ? `${usage}\n\n${terminal.any(labels)}` : usage;
  },
});
