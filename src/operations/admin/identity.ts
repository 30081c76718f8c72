import * as z from "zod/mini";
import { vaultName } from "../../config/vault-target.js";
import { Keys } from "../../repository/keys.js";
import { operation } from "../operation.js";

export default operation({
  summary: "Show the public side of the keys in use.",
  effect: "read",
  faces: ["request"],
  args: z.strictObject({}),
  result: z.object({
    did_key: z.nullable(z.string()),
    encrypted: z.boolean(),
    vault: z.string(),
    recipient: z.nullable(z.string()),
    recipients: z.array(z.string()),
    trust: z.array(z.string()),
    trust_enforced: z.boolean(),
  }),
  examples: [{}],

  async run(_, { settings }) {
    const { signer, cipher, enforced } = await Keys.load(settings);
    return {
      did_key: signer?.did ?? null,
      encrypted: cipher !== undefined,
      vault: vaultName(settings.vault),
      recipient: cipher?.recipient ?? null,
      recipients: cipher?.recipients ?? [],
      trust: settings.trust,
      trust_enforced: enforced,
    };
  },
});
