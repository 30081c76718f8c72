import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { expandPath } from "../config/paths.js";
import { ColonyMemoryError, fileError } from "../errors.js";
import { bestEffort } from "../local/private-file.js";
import { documentOf, readableText } from "../text/binary-form.js";
import { type Boundary, isWithin, realLocation } from "./paths.js";

export const IGNORE_FILE = ".colony-memory-ignore";

const GLOB = /[*?[]/;

/** The patterns in a folder's ignore file, in whatever encoding it was saved. */
export function ignoreFileIn(folder: string, boundary: Boundary): string[] {
  const path = realLocation(join(folder, IGNORE_FILE));
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    if (!stats.isFile() || !boundary.holds(path)) {
      throw new ColonyMemoryError("FILE_ERROR", `${IGNORE_FILE} must be a regular file within the memory folder.`);
    }
    return readableText(documentOf(readFileSync(path)))
      .replace(/^\ufeff+/, "")
      .split("\n");
  } catch (error) {
    throw fileError("read", path, error);
  }
}

/**
 * A pattern as gitignore has it, if it is a path as people type one: from `./`, absolute, from the home, or, where
 * it was `typed` in a shell, from the working folder.
 */
export function asPattern(given: string, root: string, { typed = false } = {}): string {
  const [sign, path] = signAndPath(given);
  if (!isPath(path)) return given;
  const [fixed, glob] = splitAtGlob(path, root);
  const fromRoot = join(root, fixed);
  const elsewhere =
    typed || /^[~$]/.test(fixed) || isAbsolute(fixed) ? bestEffort(() => placeOf(fixed, root)) : undefined;
  const meansElsewhere = elsewhere && !existsSync(fromRoot) && (existsSync(elsewhere) || !/^[\w.]/.test(fixed));
  const place = meansElsewhere && isWithin(root, elsewhere) ? elsewhere : fromRoot;
  if (fixed === "" || !isWithin(root, place)) return given;
  const segments = relative(root, place).split(sep).filter(Boolean);
  const escaped = existsSync(place) ? segments.map((segment) => segment.replace(/[\\*?[\]]| $/g, "\\$&")) : segments;
  const ending = glob || (segments.length === 0 ? "*" : "");
  return `${sign}/${[...escaped, ...(ending ? [ending] : [])].join("/")}${!ending && path.endsWith("/") ? "/" : ""}`;
}

/** Whether a typed pattern is a path to nothing in this folder, and so probably a slip. */
export function leadsNowhere(given: string, root: string): boolean {
  if (!isPath(signAndPath(given)[1])) return false;
  const [fixed] = splitAtGlob(signAndPath(asPattern(given, root, { typed: true }))[1], root);
  const place = join(root, fixed.replace(/\\(.)/g, "$1"));
  return !isWithin(root, place) || !existsSync(place);
}

function signAndPath(given: string): [string, string] {
  const sign = given.startsWith("!") ? "!" : "";
  const path = given.slice(sign.length).replace(/(?<!\\) +$/, "");
  return [sign, sep === "\\" ? path.replaceAll(sep, "/") : path];
}

/** A bare name, with or without a last slash, matches at any depth. */
function isPath(path: string): boolean {
  return !path.startsWith("#") && path.slice(0, -1).includes("/");
}

/** The leading segments that are plain names, and the rest. A name that exists means itself, brackets and all. */
function splitAtGlob(path: string, root: string): [string, string] {
  const segments = path.split("/");
  const first = segments.findIndex((segment) => GLOB.test(segment) && !/\\[*?[]/.test(segment));
  if (first === -1 || existsSync(join(root, path)) || existsSync(path)) return [path, ""];
  return [segments.slice(0, first).join("/"), segments.slice(first).join("/")];
}

/** Links on the way are followed, as they are for the folder itself. A link at the end is what is meant. */
function placeOf(path: string, root: string): string {
  const absolute = expandPath(path);
  return realLocation(absolute) === root ? root : join(realLocation(dirname(absolute)), basename(absolute));
}
