import { lstatSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { ColonyMemoryError, quote } from "../errors.js";
import { isWithin, realLocation } from "./paths.js";
import type { Owner } from "./staging.js";

/** A folder that files are to be written in. */
export interface Destination {
  /** With every link resolved. */
  path: string;
  exists: boolean;
  /** Whose new files are, if not this process's. Root must not leave the agent with files that it cannot use. */
  owner: Owner | undefined;
  /** For a folder that must be made. */
  parent?: Destination;
}

/** Finds the folders under a root, each once. */
export class Destinations {
  readonly #known = new Map<string, Destination>();

  /** With `throughLinks`, a link to a folder within the root stands for that folder. */
  constructor(
    readonly root: string,
    private readonly throughLinks: boolean,
  ) {
    this.#known.set("", destinationAt(root));
  }

  /** Throws if something else is in the way. */
  of(segments: string[]): Destination {
    const name = segments.join("/");
    const destination = this.#known.get(name) ?? this.#find(segments, name);
    this.#known.set(name, destination);
    return destination;
  }

  /** The folders that are there already. */
  existing(): string[] {
    return [...this.#known.values()].filter(({ exists }) => exists).map(({ path }) => path);
  }

  #find(segments: string[], name: string): Destination {
    const parent = this.of(segments.slice(0, -1));
    const path = join(parent.path, segments.at(-1) ?? "");
    const stats = parent.exists ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
    if (!stats) return { path, exists: false, owner: parent.owner, parent };
    if (stats.isDirectory()) return { path, exists: true, owner: ownerOf(stats) };
    if (!stats.isSymbolicLink()) throw inTheWay(`the file ${quote(name)} stands where its folder belongs (ENOTDIR)`);
    const real = realLocation(path);
    if (!isWithin(this.root, real)) throw inTheWay(`it would escape the folder, through the link ${quote(name)}`);
    if (!this.throughLinks) throw inTheWay(`it lies behind the link ${quote(name)}`);
    return destinationAt(real);
  }
}

function destinationAt(path: string): Destination {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return { path, exists: true, owner: ownerOf(stats) };
  if (stats) throw inTheWay(`${quote(path)} is not a folder (ENOTDIR)`);
  const parent = destinationAt(dirname(path));
  return { path, exists: false, owner: parent.owner, parent };
}

export function ownerOf({ uid, gid }: Stats): Owner | undefined {
  return process.geteuid?.() === 0 && (uid !== 0 || gid !== 0) ? { uid, gid } : undefined;
}

export function inTheWay(problem: string): ColonyMemoryError {
  return new ColonyMemoryError("FILE_ERROR", `${problem}.`);
}
