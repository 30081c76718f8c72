import { dirname } from "node:path";
import * as z from "zod/mini";
import { expandPath } from "../../config/paths.js";
import { generateSecret } from "../../crypto/age.js";
import { ColonyMemoryError, fileError, quote, systemCode } from "../../errors.js";
import { createSynced, flushFolder, makePrivateFolder } from "../../local/private-file.js";
import { Keys } from "../../repository/keys.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";

export default operation({
  summary: "Make a new secret, for COLONY_MEMORY_SECRET.",
  effect: "write",
  // Never an action, so that a model cannot pull a secret into its context.
  faces: ["library"],
  args: z.strictObject({
    out: option(z.string(), "Write it to this new 0600 file instead of stdout.", { value: "FILE" }),
  }),
  result: z.object({ secret: z.optional(z.string()), recipient: z.string(), did_key: z.string() }),
  examples: [{ out: "~/.colony-memory.key" }],

  // It reads no settings: COLONY_MEMORY_SECRET_FILE may already name the file that is about to be made.
  async run({ out }) {
    const secret = await generateSecret();
    const { cipher, signer } = await Keys.load({ secret, signingSeed: undefined, recipients: [], trust: [] });
    const keys = { recipient: cipher?.recipient ?? "", did_key: signer?.did ?? "" };
    if (out === undefined) return { secret, ...keys };
    save(expandPath(out), `# public key: ${keys.recipient}\n# signs as: ${keys.did_key}\n${secret}\n`);
    return keys;
  },

  output({ secret, recipient, did_key }) {
    const advice = [
      "Keep a copy of this secret away from this machine. If you lose it, you lose the data: nobody can recover it.",
      `public key: ${recipient}`,
      `signs as: ${did_key}`,
      "A further recipient restores with that did:key in COLONY_MEMORY_TRUST, or with your signing seed's if you set one.",
    ];
    return { stdout: secret ? `${secret}\n` : "", stderr: `${advice.join("\n")}\n` };
  },
});

function save(path: string, content: string): void {
  try {
    makePrivateFolder(dirname(path));
    createSynced(path, content);
    flushFolder(dirname(path));
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw fileError("write", path, error);
    throw new ColonyMemoryError(
      "FILE_ERROR",
      `${quote(path)} exists, and may be the only key to a vault. Choose another path.`,
    );
  }
}
