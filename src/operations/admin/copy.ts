import * as z from "zod/mini";
import { destinationOptions } from "../../config/layers.js";
import { resolveSettings } from "../../config/settings.js";
import { InvalidSetting } from "../../config/variables.js";
import { hasCode, invalidArguments } from "../../errors.js";
import { copy } from "../../repository/copy/copy.js";
import { openVault } from "../../vault/open.js";
import type { Vault } from "../../vault/port.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { option, strings } from "../schemas.js";
import { repositoryOf } from "../stores.js";

export default operation({
  summary: "Copy labels with their history to another vault, or bring that copy up to date.",
  effect: "destroy",
  faces: ["library"],
  args: z.strictObject({
    to_vault: option(z.string(), "The destination, written as for --vault.", { value: "WHERE" }),
    label: option(strings(), "Only these. Default: all, and the facts.", { value: "NAME" }),
    dry_run: option(z.boolean(), "Tell what would be copied and removed, and write nothing."),
  }),
  result: z.object({
    to: z.string(),
    labels: z.array(z.object({ label: z.string(), copied: z.int(), removed: z.int(), bytes: z.int() })),
    dry_run: z.optional(z.boolean()),
  }),
  examples: [{ to_vault: "s3://backups/agent-7" }],
  // A whole vault takes longer than a hook's 25 seconds.
  defaults: { timeout: 600 },

  async run(args, context) {
    const where = args.to_vault?.trim();
    if (!where) throw invalidArguments("--to-vault is required.");
    const source = await repositoryOf(context);
    const to = await openDestination(context, where);
    try {
      return await copy({ to, labels: args.label, dryRun: args.dry_run }, source);
    } finally {
      await to.close?.();
    }
  },
});

async function openDestination({ options, caller, acceptRollback }: Context, vault: string): Promise<Vault> {
  try {
    // The library reads no variable and no saved setting.
    const destination = caller === "command" ? destinationOptions(options, vault) : { ...options, vault };
    return await openVault(resolveSettings(destination), acceptRollback);
  } catch (error) {
    if (!hasCode(error, "INVALID_CONFIG", "MISSING_API_KEY")) throw error;
    const { message } =
      error instanceof InvalidSetting && error.option === "vault" ? error.naming("--to-vault") : error;
    throw error.retold(`For the destination: ${message}`);
  }
}
