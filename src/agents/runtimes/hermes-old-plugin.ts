import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { bestEffort, ColonyMemoryError } from "../../errors.js";
import { entriesOf, textIn } from "../../local/private-file.js";
import { onPath } from "./folders.js";

const PACKAGE = "colony_memory_hermes";

/** What the user must remove before our plugin in `folder` can load. Throws if the old one has that very folder. */
export function oldPluginSteps(hermesHome: string, folder: string): string[] {
  const plugins = dirname(folder);
  const oldFolders = oldPluginFolders(plugins);
  const moveAway = (old: string): string =>
    `Remove the old plugin, which has the same name: move ${old} out of ${plugins}.`;
  if (oldFolders.includes(folder)) {
    const advice = "If pip installed it too, run `pip uninstall colony-memory-hermes`. Then run this again.";
    throw new ColonyMemoryError("CONFLICT", `Nothing was written. ${moveAway(folder)} ${advice}`);
  }
  const uninstall = (environment: string): string =>
    `Remove the old plugin, which Hermes would load instead: run \`pip uninstall colony-memory-hermes\` in ${environment}.`;
  return [...oldFolders.map(moveAway), ...oldPluginEnvironments(hermesHome).map(uninstall)];
}

/** Folders that hold the old plugin under the name that ours has. */
function oldPluginFolders(plugins: string): string[] {
  const isOld = (folder: string): boolean =>
    existsSync(join(folder, PACKAGE)) ||
    (textIn(join(folder, "__init__.py"))?.includes(PACKAGE) ?? false) ||
    existsSync(join(folder, "_register.py"));
  return entriesOf(plugins)
    .map((name) => join(plugins, name))
    .filter(isOld);
}

/** The Python environments near Hermes in which pip installed it. Hermes loads that one in place of ours. */
function oldPluginEnvironments(hermesHome: string): string[] {
  const commands = ["hermes", "colony-memory-hermes"].flatMap(onPath);
  const places = commands.flatMap((path) => [path, bestEffort(() => realpathSync(path)) ?? path]);
  const environments = [join(hermesHome, "hermes-agent", "venv"), ...places.map((path) => dirname(dirname(path)))];
  const holdsIt = (environment: string): boolean =>
    entriesOf(join(environment, "lib")).some((python) =>
      ["site-packages", "dist-packages"].some((site) => existsSync(join(environment, "lib", python, site, PACKAGE))),
    ) || existsSync(join(environment, "Lib", "site-packages", PACKAGE));
  return [...new Set(environments)].filter(holdsIt);
}
