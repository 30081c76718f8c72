import { dirname } from "node:path";
import { expandPath } from "../../config/settings.js";
import { generateSecret } from "../../crypto/age.js";
import { ColonyMemoryError, fileError, quote, systemCode } from "../../errors.js";
import { createSynced, makePrivateFolder, syncFolder } from "../../local/private-file.js";
import type { Answer } from "../../operations/run.js";
import { failure } from "../../operations/run.js";
import { Keys } from "../../repository/keys.js";
import { STDERR, STDOUT, writeAll } from "../stdio.js";
import type { Invocation } from "./define.js";

/** Reads no settings: COLONY_MEMORY_SECRET_FILE may already name the file that is about to be made. */
export async function run({ flags: { out } }: Invocation): Promise<Answer | number> {
  const secret = await generateSecret();
  const { cipher, signer } = await Keys.load({ secret, signingSeed: undefined, recipients: [], trust: [] });
  const publicSide = [`public key: ${cipher?.recipient}`, `signs as: ${signer?.did}`];
  try {
    if (typeof out === "string")
      save(expandPath(out), `${publicSide.map((line) => `# ${line}\n`).join("")}${secret}\n`);
    else writeAll(STDOUT, `${secret}\n`);
  } catch (error) {
    return failure(error);
  }
  const advice = [
    "Keep a copy of this secret away from this machine. If you lose it, you lose the data: nobody can recover it.",
    ...publicSide,
    "A further recipient restores with that did:key in COLONY_MEMORY_TRUST, or with your signing seed's if you set one.",
  ];
  writeAll(STDERR, `${advice.join("\n")}\n`);
  return 0;
}

function save(path: string, content: string): void {
  try {
    makePrivateFolder(dirname(path));
    createSynced(path, content);
    syncFolder(dirname(path));
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw fileError("write", path, error);
    throw new ColonyMemoryError(
      "FILE_ERROR",
      `${quote(path)} exists, and may be the only key to a vault. Choose another path.`,
    );
  }
}
