import { statSync } from "node:fs";
import { dirname } from "node:path";
import { expandPath } from "../config/paths.js";
import { invalidArguments, onFile } from "../errors.js";
import { Filter } from "./filter.js";
import { Boundary, realLocation } from "./paths.js";
import { asPattern, ignoreFileIn, withinLimits } from "./patterns.js";
import { type Found, Walk, type WalkOptions } from "./walk.js";

export type { FoundFile } from "./walk.js";

export interface ScanOptions extends WalkOptions {
  /** Gitignore patterns or paths, after those of the folder's ignore file. */
  exclude?: string[] | undefined;
  extensions?: string[] | undefined;
  /** No link is followed out of this folder. */
  boundary?: string | undefined;
}

export interface Scan extends Found {
  /** The real path of the source. */
  root: string;
  /** Whether the patterns would take a file of this name. */
  takes(name: string): boolean;
}

/**
 * What a backup would take from a folder, under its paths within it, or from a file, under its base name.
 * Only a source that cannot be read at all is an error.
 */
export function scanFolder(source: string, options: ScanOptions = {}): Scan {
  const boundary = new Boundary(options.boundary);
  const root = boundary.locate("from", source);
  const given = expandPath(source);
  return onFile("read", given, () => {
    const isFolder = statSync(root).isDirectory();
    const base = isFolder ? root : realLocation(dirname(given));
    const filed = isFolder ? ignoreFileIn(root, boundary).map((line) => asPattern(line, base)) : [];
    const exclude = withinLimits(options.exclude ?? [], (rule) => invalidArguments(`exclude ${rule}`));
    const typed = exclude.map((pattern) => asPattern(pattern, base, { typed: true }));
    const filter = new Filter([...filed, ...typed], isFolder ? options.extensions : undefined);
    const walk = new Walk(root, filter, boundary, options);
    const found = isFolder ? walk.folder(given) : walk.file(given);
    return { ...found, root, takes: (name) => options.takes?.(name) !== false && filter.takes(name) };
  });
}
