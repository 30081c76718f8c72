// This machine's settings and keys.

import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "../../config/options.js";
import { settingPath } from "../../config/paths.js";
import type { Settings } from "../../config/settings.js";
import { vaultName } from "../../config/vault-target.js";
import { ColonyMemoryError, onFile, quote } from "../../errors.js";
import { owedRestoreMarker, restoreOwed } from "../../files/memory-folder.js";
import { makePrivateFolder } from "../../local/private-file.js";
import { Keys } from "../../repository/keys.js";
import { sharesDisk } from "../survey.js";
import { Attention } from "./checks.js";

export function examineSettings({ vault, dataDir, memoryDir, sources }: Settings): string {
  onFile("write in", dataDir, () => {
    makePrivateFolder(dataDir);
    rmSync(mkdtempSync(join(dataDir, "doctor-")), { recursive: true });
  });
  if (memoryDir && !statSync(memoryDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ColonyMemoryError("INVALID_CONFIG", `COLONY_MEMORY_DIR, ${quote(memoryDir)}, is not a folder.`);
  }
  const marker = memoryDir && owedRestoreMarker(dataDir, memoryDir);
  if (marker && existsSync(marker)) throw restoreOwed(memoryDir, marker);
  const state = `The vault is ${vaultName(vault)}, and local state is in ${dataDir}.`;
  return sharesDisk(vault, sources) ? `${state} The vault is on the same disk, and would be lost with it.` : state;
}

export async function examineKeys(settings: Settings, { secretFile }: Options): Promise<string> {
  const keys = await Keys.load(settings);
  keys.checkCanWrite();
  if (secretFile && process.platform !== "win32" && statSync(settingPath("secretFile", secretFile)).mode & 0o044) {
    throw new Attention("Other users can read COLONY_MEMORY_SECRET_FILE. Run chmod 600 on it.");
  }
  if (keys.cipher) return `Backups are encrypted, and signed as ${keys.signer?.did}.`;
  return "None is set, so backups are not encrypted. `colony-memory keygen` makes one.";
}
