import { dirname } from "node:path";
import type { Options } from "../config/options.js";
import { configPath, settingPath, stateFolders } from "../config/paths.js";
import { vaultTarget } from "../config/vault-target.js";
import { bestEffort } from "../local/private-file.js";

/** Where our vault, state, settings and keys are, which no backup may take. One wrong setting hides no other. */
export function ownPathsOf(options: Options): string[] {
  const { dataDir, cacheDir } = stateFolders(options);
  const vault = bestEffort(() => vaultTarget(options, dataDir));
  const keys = (["secretFile", "chainIdentity"] as const).map((name) => {
    const given = options[name];
    return given && bestEffort(() => settingPath(name, given));
  });
  const paths = [
    dataDir,
    cacheDir,
    bestEffort(() => (options.configFile ? configPath(options) : dirname(configPath(options)))),
    vault?.kind === "folder" && vault.path,
    ...keys,
  ];
  return paths.flatMap((path) => path || []);
}
