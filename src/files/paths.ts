import { readlinkSync, realpathSync, rmdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { expandPath } from "../config/paths.js";
import { bestEffort, fileError, invalidArguments, quote, systemCode } from "../errors.js";

export const MAX_LINKS = 40;

/** Where a path leads once every link is followed, even if its end does not exist yet. */
export function realLocation(path: string, linksFollowed = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    const missing = systemCode(error) === "ENOENT" && dirname(path) !== path && linksFollowed < MAX_LINKS;
    if (!missing) throw fileError("reach", path, error);
  }
  const folder = realLocation(dirname(path), linksFollowed);
  const place = join(folder, basename(path));
  const target = bestEffort(() => readlinkSync(place));
  if (target === undefined) return place;
  // Not `resolve`, which would cancel a `..` against a name that is itself a link.
  return realLocation(isAbsolute(target) ? target : `${folder}${sep}${target}`, linksFollowed + 1);
}

/** `join` for a real path and a plain name, at a tenth of its cost. */
export function inside(folder: string, baseName: string): string {
  return folder.endsWith(sep) ? folder + baseName : folder + sep + baseName;
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The way from `folder` to `path`, with forward slashes. Undefined unless it lies below, once links are followed. */
export function pathWithin(folder: string, path: string): string | undefined {
  const [outer, inner] = [realLocation(folder), realLocation(path)];
  return outer !== inner && isWithin(outer, inner) ? relative(outer, inner).replaceAll(sep, "/") : undefined;
}

/** A deletion takes the folders that it empties with it. */
export function removeIfEmpty(folder: string, root: string): void {
  if (folder === root) return;
  bestEffort(() => {
    rmdirSync(folder);
    removeIfEmpty(dirname(folder), root);
  });
}

/** The folder that a request's paths must stay within, if there is one. */
export class Boundary {
  readonly #folder: string | undefined;

  constructor(folder: string | undefined) {
    this.#folder = folder && realLocation(folder);
  }

  holds(realPath: string): boolean {
    return this.#folder === undefined || isWithin(this.#folder, realPath);
  }

  /** The real location of a path that an argument gives. */
  locate(argument: string, given: string): string {
    if (given.includes("\0")) throw invalidArguments(`${argument} holds a zero character.`);
    const path = realLocation(expandPath(given));
    if (this.holds(path)) return path;
    const problem = `${argument} ${quote(given)} lies outside COLONY_MEMORY_DIR, ${JSON.stringify(this.#folder)}.`;
    throw invalidArguments(`${problem} Give a path within it, or use the command line.`);
  }
}
