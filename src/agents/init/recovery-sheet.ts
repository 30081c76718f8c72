// The secret, and the one page that is enough to bring everything back.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.js";
import { COLONY_BASE, vaultName } from "../../config/vault-target.js";
import { sha256Hex } from "../../crypto/hash.js";
import { textIn } from "../../local/private-file.js";
import { commandLine } from "../quoting.js";

const SHEET = "recovery-sheet.txt";

export const sheetPath = (folder: string): string => join(folder, SHEET);
export const usualSecretPath = (folder: string): string => join(folder, "secret.key");

/** Never that of another secret, which may be the only key to a vault. */
export function secretPath(folder: string, secret: string): string {
  const usual = usualSecretPath(folder);
  const isFree = !existsSync(usual) || textIn(usual)?.includes(secret);
  return isFree ? usual : join(folder, `secret-${sha256Hex(secret).slice(0, 8)}.key`);
}

/** It is a key file too. `signer` is given if snapshots are signed by a seed, which the new machine will lack. */
export function recoverySheet({ vault, secret }: Settings, signer: string | undefined): string {
  const command = ["colony-memory", "init", "--yes", "--vault", vaultName(vault), "--secret-file", SHEET];
  if (vault.kind === "colony" && vault.base.href !== COLONY_BASE) command.push("--api-base", vault.base.href);
  if (signer) command.push("--trust", signer);
  return `COLONY-MEMORY RECOVERY SHEET

Print this page, or put it in a password manager. Keep it AWAY from the
machine that it protects. Without the secret, nobody can recover the memory.
With it, whoever reaches the vault can read the memory.

Vault:   ${vaultName(vault)}

Secret:
${secret}

On a new machine:

1. Install Node 20.19 or later, and colony-memory.
2. ${wayIn(vault)}
3. Save this page, or just the secret, as ${SHEET}.
4. Run:

   ${commandLine(command)}

That brings back every agent's memory and the facts, and protects them again.
`;
}

function wayIn(vault: Settings["vault"]): string {
  if (vault.kind === "folder") return "Mount the vault's disk. If its path differs there, change the command.";
  const notHere = "This page does not hold";
  if (vault.kind === "colony") return `Set COLONY_MEMORY_API_KEY to the account's key. ${notHere} it.`;
  return [
    `Set COLONY_MEMORY_S3_ACCESS_KEY_ID and COLONY_MEMORY_S3_SECRET_ACCESS_KEY.\n   ${notHere} them. Also set:`,
    `COLONY_MEMORY_S3_REGION=${vault.region}`,
    ...(vault.endpoint ? [`COLONY_MEMORY_S3_ENDPOINT_URL=${vault.endpoint.href}`] : []),
  ].join("\n   ");
}
