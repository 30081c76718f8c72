import { lstatSync, type Stats } from "node:fs";
import { basename, join, posix, relative, sep } from "node:path";
import { onFile } from "../errors.js";
import { SQLITE_HEADER } from "../text/binary-form.js";
import type { Text } from "../text/text.js";
import { chunksOfFile } from "./chunks.js";
import { type Destination, Destinations, inTheWay, ownerOf } from "./destinations.js";
import { sameStamp, statsIfAny } from "./fingerprint.js";
import { staysWithin, targetOf } from "./links.js";
import { escapes, foldersOf, nameProblem, segmentsOf } from "./names.js";
import { Boundary, inside, isWithin, MAX_LINKS, realLocation } from "./paths.js";
import { isSecretName } from "./secrets.js";
import { databaseStamp, hasJournal, isDatabaseFile, openFiles } from "./sqlite.js";
import { type Action, databaseInUse, type Write, writeSame } from "./writes.js";

/** Windows has no modes, and lets few users make links. */
const POSIX = process.platform !== "win32";

export interface PlanOptions {
  /** Replace what differs, where a write has no `was`. */
  overwrite?: boolean;
  /** A file that is a link is written through, as is a link to a folder within this one. Otherwise, none ever is. */
  throughLinks?: boolean;
  /** Not even then out of this folder. */
  boundary?: string | undefined;
}

export interface Place {
  path: string;
  folder: Destination;
  /** Of what is there, a link itself included. */
  stats: Stats | undefined;
}

type Decision = Action | "unchanged" | "unlike" | "conflicts";

/** Decides what one write does, from what is in its place and what the other writes will bring. */
export class Planner {
  readonly root: string;
  readonly destinations: Destinations;
  readonly #boundary: Boundary;
  readonly #writes: Map<string, Write>;
  readonly #parents: Set<string>;
  #openFiles: Set<string> | undefined;

  constructor(
    to: string,
    writes: readonly Write[],
    private readonly options: PlanOptions,
  ) {
    this.#boundary = new Boundary(options.boundary);
    this.root = this.#boundary.locate("to", to);
    this.destinations = onFile("reach", this.root, () => new Destinations(this.root, options.throughLinks === true));
    const kept = writes.filter(({ name, bytes }) => bytes !== null && !escapes(name));
    this.#writes = new Map(kept.map((write) => [write.name, write]));
    const folders = new Set(kept.map(({ name }) => name.slice(0, name.lastIndexOf("/") + 1)));
    this.#parents = new Set([...folders].flatMap(foldersOf));
  }

  decide(write: Write): { place: Place; decision: Decision } {
    const { name, bytes } = write;
    const isFolder = name.endsWith("/") && bytes === undefined;
    const problem = nameProblem(isFolder ? name.slice(0, -1) : name);
    if (problem) throw inTheWay(`its name ${problem}`);
    const segments = segmentsOf(name);
    if (isFolder) return this.#folder(write, this.destinations.of(segments));
    const folder = this.destinations.of(segments.slice(0, -1));
    const path = inside(folder.path, segments.at(-1) ?? "");
    const place = { path, folder, stats: folder.exists ? lstatSync(path, { throwIfNoEntry: false }) : undefined };
    if (bytes === null) return { place, decision: this.#deletion(write, place) };
    if (!place.stats && this.#parents.has(`${name}/`))
      throw inTheWay("its name collides with a folder of the snapshot");
    const link = this.#linkFor(write, path);
    if (link !== undefined) return { place, decision: this.#link(write, place, link) };
    if (bytes === undefined)
      throw inTheWay("it is a link that would escape the folder, or that this system cannot make");
    return place.stats?.isSymbolicLink()
      ? this.#overLink(write, bytes, place)
      : { place, decision: this.#file(write, bytes, place) };
  }

  #folder({ attributes }: Write, folder: Destination): { place: Place; decision: Decision } {
    const mode = POSIX ? attributes?.mode : undefined;
    const stats = statsIfAny(folder.path);
    const place = { path: folder.path, folder, stats };
    if (stats && (mode === undefined || mode === (stats.mode & 0o777))) return { place, decision: "unchanged" };
    return { place, decision: stats && !this.options.overwrite ? "unlike" : { kind: "folder", mode } };
  }

  #deletion(write: Write, place: Place): Decision {
    if (!place.stats) return "unchanged";
    if (!this.#mayReplace(write, place)) return "conflicts";
    return { kind: "delete", isDatabase: place.stats.isFile() && isDatabaseFile(place.path) };
  }

  #link(write: Write, place: Place, target: string): Decision {
    const { path, stats } = place;
    if (stats?.isSymbolicLink() && realLocation(path) === realLocation(join(place.folder.path, target))) {
      if (targetOf(path) === target || !this.options.overwrite) return "unchanged";
    }
    if (this.#mayReplace(write, place)) return { kind: "link", target };
    return write.bytes && holds(path, write.bytes) ? "unlike" : "conflicts";
  }

  /** A link stays, unless what it leads to is written too, as a file of its own. */
  #overLink(write: Write, bytes: Text, place: Place): { place: Place; decision: Decision } {
    const path = realLocation(place.path);
    const twin = this.#writes.get(relative(this.root, path).replaceAll(sep, "/"));
    const wasNoLink = twin && write.attributes?.mode !== undefined && this.#mayReplace(write, place);
    if (twin ? writeSame(twin, write) && !wasNoLink : holds(path, bytes)) return { place, decision: "unchanged" };
    if (twin || !this.options.throughLinks) {
      if (!isWithin(this.root, path)) throw inTheWay("it is a link that leads out of the folder");
      return { place, decision: this.#mayReplace(write, place) ? this.#content(write, bytes, place) : "conflicts" };
    }
    if (!this.#boundary.holds(path)) throw inTheWay("it is a link that leads out of COLONY_MEMORY_DIR");
    const behind = { ...place, path, stats: statsIfAny(path) };
    return { place: behind, decision: this.#file(write, bytes, behind) };
  }

  #file(write: Write, bytes: Text, place: Place): Decision {
    if (!place.stats || !holds(place.path, bytes)) {
      return this.#mayReplace(write, place) ? this.#content(write, bytes, place) : "conflicts";
    }
    const mode = POSIX ? write.attributes?.mode : undefined;
    if (mode === undefined || mode === (place.stats.mode & 0o777)) return "unchanged";
    return this.options.overwrite || write.was !== undefined ? { kind: "mode", mode } : "unlike";
  }

  #content({ attributes = {} }: Write, bytes: Text, { path, folder, stats }: Place): Action {
    const present = stats?.isFile() ? stats : undefined;
    const mode = attributes.mode ?? (present ? present.mode & 0o777 : isSecretName(basename(path)) ? 0o600 : undefined);
    const mayBeOpen = bytes.startsWith(SQLITE_HEADER) || (present !== undefined && isDatabaseFile(path));
    const owner = (present && ownerOf(present)) ?? folder.owner;
    return { kind: "file", bytes, isDatabase: mayBeOpen, mode, mtime: attributes.mtime, owner };
  }

  /** Throws if nothing may replace what is there. */
  #mayReplace({ was, stamp }: Write, { path, stats }: Place): boolean {
    if (!stats) return !was;
    if (!stats.isFile() && !stats.isSymbolicLink())
      throw inTheWay("it is a folder or a special file here. Move that away");
    const isAsRead = (bytes: Text): boolean =>
      holds(path, bytes) || (hasJournal(path) && sameStamp(stamp, databaseStamp(path, Date.now())));
    const allowed = was === undefined ? this.options.overwrite === true : was !== null && isAsRead(was);
    if (allowed && stats.isFile() && isDatabaseFile(path)) {
      this.#openFiles ??= openFiles();
      if (this.#openFiles.has(path)) throw databaseInUse();
    }
    return allowed;
  }

  /** The link to make, if it stays within the folder and will lead to what was stored. Otherwise its copy is written. */
  #linkFor({ attributes, bytes }: Write, path: string): string | undefined {
    const link = attributes?.link;
    if (!POSIX || link === undefined || !staysWithin(this.root, path, link)) return undefined;
    if (!bytes) return link;
    let name = relative(this.root, path);
    for (let target: string | undefined = link, hops = 0; hops < MAX_LINKS; hops++) {
      name = posix.join(posix.dirname(name), target);
      const next = this.#writes.get(name);
      if (!next)
        return holds(join(this.root, name), bytes) && realLocation(join(this.root, name)) !== path ? link : undefined;
      if (!writeSame(next, { bytes })) return undefined;
      target = next.attributes?.link;
      if (target === undefined) return link;
    }
    return undefined;
  }
}

/** Whether what a path leads to holds these bytes. With a journal, a database is more than its own file. */
function holds(path: string, bytes: Text): boolean {
  const stats = statsIfAny(path);
  if (!stats?.isFile()) return false;
  if (stats.size !== bytes.size || (bytes.startsWith(SQLITE_HEADER) && hasJournal(realLocation(path)))) return false;
  let at = 0;
  for (const chunk of chunksOfFile(path)) {
    if (!chunk.equals(bytes.part(at, at + chunk.length).bytes())) return false;
    at += chunk.length;
  }
  return at === bytes.size;
}
