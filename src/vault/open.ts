import { dirname } from "node:path";
import type { Settings } from "../config/settings.js";
import { ColonyMemoryError } from "../errors.js";
import type { Vault } from "./port.js";

/** Loads only the back end in use. */
export async function openVault(
  { vault, network, dataDir, cacheDir }: Settings,
  acceptRollback = false,
): Promise<Vault> {
  if (vault.kind === "folder") {
    const { FolderVault } = await import("./folder.js");
    // The folder of `local` goes wherever the notes go.
    const isApart = dirname(vault.path) !== dataDir;
    return new FolderVault(vault.path, isApart ? { dataDir, acceptLoss: acceptRollback } : {});
  }
  if (vault.kind === "s3") {
    const { S3Vault } = await import("./s3.js");
    return new S3Vault(vault, network);
  }
  if (!vault.apiKey) {
    throw new ColonyMemoryError(
      "MISSING_API_KEY",
      "No Colony key is set. Set COLONY_MEMORY_API_KEY (or COLONY_API_KEY), " +
        "or keep backups on this machine with COLONY_MEMORY_VAULT=local.",
    );
  }
  const { ColonyVault } = await import("./colony.js");
  return new ColonyVault({ base: vault.base, apiKey: vault.apiKey, network, cacheDir });
}
