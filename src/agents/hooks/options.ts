import { optionsUnder } from "../../config/layers.js";
import type { Options } from "../../config/options.js";
import { configPath } from "../../config/paths.js";
import { savedOptions } from "../../config/saved.js";

/**
 * A hook has its runtime's variables. Those of an earlier set-up may name another vault or another secret,
 * while the sources belong to the saved ones.
 */
export function unattendedOptions(): Options {
  const options = optionsUnder({});
  const saved = savedOptions(options);
  if (!saved) return options;
  const keys = { secret: saved.secret, secretFile: saved.secretFile, format: saved.format };
  if (options.vault === saved.vault) return { ...options, ...keys };
  return { ...saved, home: options.home, configFile: configPath(options), machine: options.machine };
}
