import { vaultName } from "../config/settings.js";
import { Keys } from "../repository/keys.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { identity } from "./snapshot-table.js";

export async function run(_: ArgumentsOf<typeof identity>, { settings }: Context): Promise<ResultOf<typeof identity>> {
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
}
