import { existsSync, statSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { bestEffort, ColonyMemoryError, invalidArguments, quote } from "../errors.js";
import { isPath, type Options, unquoted, variable } from "./options.js";
import { invalidSetting, type OptionName } from "./variables.js";

/** `${NAME}`, `$NAME` or `%NAME%`, perhaps in quotes of its own, or `~user` at the start. */
const REFERENCE =
  /("?)(?:\$\{(?:env:)?([^}]*)\}|\$(?:env:)?([A-Za-z_]\w*)|%([A-Za-z_]\w{2,})%)\1|^~[a-z_][\w.-]*(?=\/)/g;
const USER_NAMES = ["USER", "USERNAME", "LOGNAME"];

/**
 * An absolute path, from one as people write it where no shell reads it. A model may have written it, and the
 * result shows in messages and folder names, so a variable counts only if it names a folder or the user.
 */
export function expandPath(given: string): string {
  const harmless = (name: string): string | undefined => {
    const value = variable(name);
    const isFolder = value && isAbsolute(value) && bestEffort(() => statSync(value).isDirectory());
    return isFolder || USER_NAMES.includes(name) ? value : undefined;
  };
  return expand(given, ".", harmless, (reference) =>
    invalidArguments(`${quote(reference)} in a path does not name a folder here. Write the path in full.`),
  );
}

/** The same for a setting, which may use any variable. A relative path starts at `base`. */
export function settingPath(option: OptionName, given: string, base = "."): string {
  return expand(given, base, variable, (reference) =>
    invalidSetting(option, `holds ${quote(reference)}, which has no value here. Write the path in full`),
  );
}

function expand(
  given: string,
  base: string,
  lookUp: (name: string) => string | undefined,
  unknown: (reference: string) => Error,
): string {
  const text = withHome(unquoted(given));
  const replace = (reference: string, _: string, braced: string, bare: string, percent: string, at: number): string => {
    const name = braced ?? bare ?? percent ?? "";
    const value = name === "HOME" || name === "USERPROFILE" ? (variable(name) ?? homeFolder()) : lookUp(name);
    // Such marks may be part of a real name, as in $RECYCLE.BIN.
    const isRealName = existsSync(text.slice(0, at) + text.slice(at).split(/[/\\]/, 1)[0]);
    if (value !== undefined) return isRealName && at > 0 ? reference : unquoted(value);
    const withinName = braced === undefined && /[^/\\]$/.test(text.slice(0, at));
    if (isRealName || withinName) return reference;
    throw unknown(reference);
  };
  const path = resolve(base, withHome(text.replace(REFERENCE, replace)));
  // Release 0.2.0 made a folder of the very name, and what it stored there must still open.
  const asWritten = resolve(base, withHome(given));
  return path !== asWritten && !existsSync(path) && existsSync(asWritten) ? asWritten : path;
}

function withHome(path: string): string {
  return /^~(?=$|[/\\])/.test(path) ? join(homeFolder(), path.slice(1)) : path;
}

function findHome(): string | undefined {
  const home = unquoted(bestEffort(homedir) ?? "");
  return home || bestEffort(() => userInfo().homedir) || undefined;
}

export function homeFolder(): string {
  const home = findHome();
  if (home) return home;
  const advice = "Set HOME, or set COLONY_MEMORY_HOME and write paths in full.";
  throw new ColonyMemoryError("INVALID_CONFIG", `HOME is not set, and the system knows no home folder. ${advice}`);
}

type Purpose = "data" | "cache" | "config";
type PlaceOption = "xdgDataHome" | "xdgCacheHome" | "xdgConfigHome" | "localAppData" | "appData";

/** The option that moves each of the platform's folders, and its usual place under the home. */
const PLACES: Record<"darwin" | "win32" | "other", Record<Purpose, [PlaceOption, string]>> = {
  darwin: {
    data: ["xdgDataHome", "Library/Application Support"],
    cache: ["xdgCacheHome", "Library/Caches"],
    config: ["xdgConfigHome", "Library/Application Support"],
  },
  win32: {
    data: ["localAppData", "AppData/Local"],
    cache: ["localAppData", "AppData/Local"],
    config: ["appData", "AppData/Roaming"],
  },
  other: {
    data: ["xdgDataHome", ".local/share"],
    cache: ["xdgCacheHome", ".cache"],
    config: ["xdgConfigHome", ".config"],
  },
};
const PLACES_HERE = PLACES[process.platform === "darwin" || process.platform === "win32" ? process.platform : "other"];

function ownFolder(purpose: Purpose, options: Options): string {
  if (options.home) return settingPath("home", options.home);
  const [option, usual] = PLACES_HERE[purpose];
  const given = options[option];
  return join(given ? settingPath(option, given) : join(homeFolder(), usual), "colony-memory");
}

export function stateFolders(options: Options): { dataDir: string; cacheDir: string } {
  const [dataDir, cacheDir] = [ownFolder("data", options), ownFolder("cache", options)];
  return { dataDir, cacheDir: options.home || process.platform === "win32" ? join(dataDir, "cache") : cacheDir };
}

/** Where the saved settings are, or would be. */
export function configPath(options: Options): string {
  if (options.configFile) return settingPath("configFile", options.configFile);
  return join(ownFolder("config", options), "config.json");
}

/** Without a home there is no usual place for saved settings, and none are needed. */
export function hasConfigPath(options: Options): boolean {
  return Boolean(options.configFile || options.home || options[PLACES_HERE.config[0]] || findHome());
}

/** These options, with each path in full. A relative one starts at `base`. */
export function withFullPaths(options: Options, names: OptionName[], base?: string): Options {
  const entries = names.map((option) => {
    const value = options[option] ?? undefined;
    return [option, typeof value === "string" && isPath(option, value) ? settingPath(option, value, base) : value];
  });
  return Object.fromEntries(entries);
}
