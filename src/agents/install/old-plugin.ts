import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { variable } from "../../config/settings.js";
import { bestEffort } from "../../local/private-file.js";

const PACKAGE = "colony_memory_hermes";

const entriesOf = (folder: string): string[] => bestEffort(() => readdirSync(folder)) ?? [];

export function onPath(command: string): string[] {
  const folders = variable("PATH")?.split(delimiter).filter(Boolean) ?? [];
  return folders.map((folder) => join(folder, command)).filter((path) => existsSync(path));
}

/** Folders that hold the old plugin under the name that ours has. */
export function oldPluginFolders(plugins: string): string[] {
  const isOld = (folder: string): boolean =>
    existsSync(join(folder, PACKAGE)) ||
    (bestEffort(() => readFileSync(join(folder, "__init__.py"), "utf8"))?.includes(PACKAGE) ?? false) ||
    existsSync(join(folder, "_register.py"));
  return entriesOf(plugins)
    .map((name) => join(plugins, name))
    .filter(isOld);
}

/** The Python environments near Hermes in which pip installed it. Hermes loads that one in place of ours. */
export function oldPluginEnvironments(hermesHome: string): string[] {
  const commands = ["hermes", "colony-memory-hermes"].flatMap(onPath);
  const places = commands.flatMap((path) => [path, bestEffort(() => realpathSync(path)) ?? path]);
  const environments = [join(hermesHome, "hermes-agent", "venv"), ...places.map((path) => dirname(dirname(path)))];
  const holdsIt = (environment: string): boolean =>
    entriesOf(join(environment, "lib")).some((python) =>
      ["site-packages", "dist-packages"].some((site) => existsSync(join(environment, "lib", python, site, PACKAGE))),
    ) || existsSync(join(environment, "Lib", "site-packages", PACKAGE));
  return [...new Set(environments)].filter(holdsIt);
}
