import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { unquoted } from "../config/options.js";
import { expandPath } from "../config/paths.js";
import { bestEffort, ColonyMemoryError, onFile } from "../errors.js";
import { MAX_LIST_ITEMS, MAX_PATTERN_LENGTH, MB } from "../limits.js";
import { encodedBytes } from "../text/binary-form.js";
import { readable } from "../text/readable.js";
import { Text } from "../text/text.js";
import { type Boundary, isWithin, realLocation } from "./paths.js";

export const IGNORE_FILE = ".colony-memory-ignore";

const GLOB = /[*?[\\]/;
const MAX_PATTERNS_BYTES = 4 * MB;
const LIMITS = `may have at most ${MAX_LIST_ITEMS} patterns, each of ${MAX_PATTERN_LENGTH} characters, and ${MAX_PATTERNS_BYTES / MB} MB in all.`;

/** The patterns in a folder's ignore file, in whatever encoding it was saved. */
export function ignoreFileIn(folder: string, boundary: Boundary): string[] {
  const path = realLocation(join(folder, IGNORE_FILE));
  return onFile("read", path, () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    if (!stats.isFile() || !boundary.holds(path)) {
      throw new ColonyMemoryError("FILE_ERROR", `${IGNORE_FILE} must be a regular file within the memory folder.`);
    }
    // Not INPUT_TOO_LARGE, which callers take for a folder full of files.
    const refusal = (rule: string): Error => new ColonyMemoryError("FILE_ERROR", `${JSON.stringify(path)} ${rule}`);
    if (stats.size > MAX_PATTERNS_BYTES) throw refusal(LIMITS);
    const lines = readable(new Text([encodedBytes(readFileSync(path))]))
      .toString()
      .replace(/^\ufeff+/, "")
      .split("\n");
    return withinLimits(lines, refusal);
  });
}

/** Each pattern becomes a regular expression, which takes many times its size. */
export function withinLimits(lines: string[], refusal: (rule: string) => Error): string[] {
  const patterns = lines.filter((line) => line.trim() !== "" && !line.startsWith("#"));
  const fit =
    patterns.length <= MAX_LIST_ITEMS &&
    patterns.every(({ length }) => length <= MAX_PATTERN_LENGTH) &&
    Buffer.byteLength(patterns.join("")) <= MAX_PATTERNS_BYTES;
  if (fit) return patterns;
  throw refusal(LIMITS);
}

/** A pattern that is a path, and the part of it that is still to be matched. */
interface Located {
  place: string;
  glob: string[];
}

/**
 * A pattern as gitignore has it, if it is a path as people type one: from `./`, absolute, from the home, or, where
 * it was `typed` in a shell, from the working folder.
 */
export function asPattern(given: string, root: string, { typed = false } = {}): string {
  const located = locate(given, root, typed);
  if (!located || !isWithin(root, located.place)) return given;
  const { place, glob } = located;
  const names = relative(root, place).split(sep).filter(Boolean);
  const literal = existsSync(place) ? names.map((name) => name.replace(/[\\*?[\]]| $/g, "\\$&")) : names;
  const path = [...literal, ...glob].join("/");
  return path ? `${given.startsWith("!") ? "!" : ""}/${path}${given.trimEnd().endsWith("/") ? "/" : ""}` : given;
}

/** Whether a typed pattern is a path to nothing in this folder, and so probably a slip. */
export function leadsNowhere(given: string, root: string): boolean {
  const located = locate(given, root, true);
  return located !== undefined && !(isWithin(root, located.place) && existsSync(located.place));
}

/** Undefined for a bare name, which matches at any depth, and for a pattern that starts with a glob. */
function locate(given: string, root: string, typed: boolean): Located | undefined {
  const path = unquoted(given)
    .replace(/^!|(?<!\\) +$/g, "")
    .replaceAll(sep, "/")
    .replace(/\/$/, "");
  if (path.startsWith("#") || !path.includes("/")) return undefined;
  const segments = path.split("/");
  // A name that exists means itself, brackets and all.
  const isPlain = (start: string): boolean => !GLOB.test(start) || existsSync(join(root, start)) || existsSync(start);
  const count = segments.findLastIndex((_, index) => isPlain(segments.slice(0, index + 1).join("/"))) + 1;
  const [fixed, glob] = [segments.slice(0, count).join("/"), segments.slice(count)];
  if (fixed === "") return undefined;
  const fromRoot = join(root, fixed);
  const isRelative = !isAbsolute(fixed) && !/^[~$%]/.test(fixed);
  const elsewhere = existsSync(fromRoot) || (isRelative && !typed) ? undefined : bestEffort(() => placeOf(fixed, root));
  const meansElsewhere = elsewhere && isWithin(root, elsewhere) && (!isRelative || existsSync(elsewhere));
  return { place: meansElsewhere && (elsewhere !== root || glob.length > 0) ? elsewhere : fromRoot, glob };
}

/** Links on the way are followed, as they are for the folder itself. A link at the end is what is meant. */
function placeOf(path: string, root: string): string {
  const absolute = expandPath(path);
  return realLocation(absolute) === root ? root : join(realLocation(dirname(absolute)), basename(absolute));
}
