import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { ColonyMemoryError, fileError, quote, systemCode } from "../errors.js";
import { isObject, type JsonObject, parseObject } from "../format/json.js";
import { writeIfChanged } from "../local/private-file.js";
import { LIST_OPTIONS, NUMBER_OPTIONS, type Options } from "./options.js";
import { configPath, settingPath, withFullPaths } from "./paths.js";
import type { Source } from "./sources.js";
import { OPTION_NAMES, type OptionName } from "./variables.js";

/** The file's members have the names of the library's options. Others are kept, for a later release's sake. */
type SavedSettings = Options & JsonObject;

/** The saved settings as written, or undefined if there is no file. `options` say where to look. */
function readSavedSettings(options: Options): SavedSettings | undefined {
  const path = configPath(options);
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    // A home that is closed to us may hold no folder of ours at all.
    const absent = systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR" || !existsSync(dirname(path));
    if (absent) return undefined;
    throw fileError("read the saved settings", path, error);
  }
  const saved = parseObject(text);
  const problem = saved ? problemOf(saved) : "it is not one JSON object in UTF-8";
  if (!problem) return saved as SavedSettings;
  const message = `The saved settings ${JSON.stringify(path)} cannot be used: ${problem}. Mend or remove the file.`;
  throw new ColonyMemoryError("INVALID_CONFIG", message);
}

/** Lays `changes` over the saved settings, atomically, and returns the file's path. Undefined removes a member. */
export function saveSettings(options: Options, changes: Options | SavedSettings): string {
  const path = configPath(options);
  const old = readSavedSettings(options);
  const saved = JSON.stringify({ ...old, ...changes }, null, 2);
  // A dotfile manager keeps a link here.
  if (saved !== JSON.stringify(old, null, 2)) writeIfChanged(old ? realpathSync(path) : path, `${saved}\n`);
  return path;
}

/** What the file sets. A relative path in it starts at the file's folder, since a hook may run anywhere. */
export function savedOptions(options: Options): Options | undefined {
  const saved = readSavedSettings(options);
  if (!saved) return undefined;
  const base = dirname(configPath(options));
  const placed = (path: string): string => settingPath("memoryDir", path, base);
  const sources = saved.sources?.map((source) => {
    const { label, dir, home } = source;
    const given = Object.fromEntries(Object.entries(source).filter(([, member]) => member !== null));
    return { ...given, label, dir: placed(dir), ...(home && { home: placed(home) }) };
  });
  return { ...withFullPaths(saved, OPTION_NAMES, base), ...(sources && { sources }) };
}

function problemOf(saved: JsonObject): string | undefined {
  const misfit = OPTION_NAMES.find((option) => !fits(option, saved[option]));
  if (misfit) return `${quote(misfit)} holds the wrong kind of value`;
  // A misspelt "secretFile" would mean backups in plain text.
  const spellings = new Map<string, string>(OPTION_NAMES.map((option) => [option.toLowerCase(), option]));
  for (const name of Object.keys(saved)) {
    const meant = spellings.get(name.toLowerCase().replace(/^colony_memory_|[_-]/g, ""));
    if (meant && meant !== name) return `${quote(name)} must be written ${quote(meant)}`;
  }
  const sources = saved.sources ?? [];
  if (!Array.isArray(sources) || !sources.every(isSource)) {
    return '"sources" must be a list of objects, each with a "label" and a "dir"';
  }
  const twice = sources.find(({ label }, index) => sources.findIndex((other) => other.label === label) < index);
  return twice && `two sources have the label ${quote(twice.label)}`;
}

function fits(option: OptionName, value: unknown): boolean {
  if (value === undefined || value === null || typeof value === "string") return true;
  if (typeof value === "number") return NUMBER_OPTIONS.some((name) => name === option);
  return typeof value === "boolean"
    ? option === "brief"
    : LIST_OPTIONS.some((name) => name === option) && isTexts(value);
}

function isSource(value: unknown): value is Source {
  if (!isObject(value)) return false;
  const { label, dir, runtime, home, profile, agent, part, exclude } = value;
  const words = [label, dir, runtime, home, profile, agent, part].map((word) => word ?? "");
  return Boolean(label && dir) && isTexts(words) && isTexts(exclude ?? []);
}

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}
