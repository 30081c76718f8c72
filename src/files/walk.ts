import { lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { basename, join } from "node:path";
import { bestEffort, hasCode } from "../errors.js";
import type { FileAttributes } from "../format/attributes.js";
import { MAX_FOUND_FILES } from "../limits.js";
import { CACHE_MARKERS, type Filter, isTaken, type Verdict } from "./filter.js";
import { type Fingerprint, type Stamp, stampOf, statsIfAny } from "./fingerprint.js";
import { type LeftOut, type Reason, unreadable } from "./left-out.js";
import { endOf, portableTarget } from "./links.js";
import { nameProblem } from "./names.js";
import { type Boundary, inside, realLocation } from "./paths.js";
import { IGNORE_FILE } from "./patterns.js";
import { isSecretName } from "./secrets.js";
import { tooManyFiles } from "./sizes.js";
import { databaseOf, databaseStamp } from "./sqlite.js";
import { isStaged } from "./staging.js";

const USUAL_FOLDER_MODE = 0o755;

export interface WalkOptions {
  /** What is part of the source at all. The rest is neither walked nor reported. A folder's name ends in a slash. */
  takes?: ((name: string) => boolean) | undefined;
  /** Our vault, data and keys. A backup that took in its own vault would double at every run. */
  ownPaths?: string[];
}

export interface FoundFile {
  name: string;
  /** With every link resolved. */
  path: string;
  size: number;
  /** For a database, it covers the journal too. */
  stamp: Stamp;
  attributes: FileAttributes;
  /** A pattern brought it back, so it is taken even if it holds a key. */
  wanted: boolean;
}

export interface Found {
  files: FoundFile[];
  /** What has no content: links to folders, and folders, as `name/`, that are empty or have an unusual mode. */
  others: Map<string, FileAttributes>;
  leftOut: LeftOut[];
  /** The paths of files that a restore staged, for `clearLeftovers`. */
  leftovers: string[];
  fingerprint: Fingerprint;
}

interface Entry {
  name: string;
  path: string;
  verdict: Verdict;
}

/** One pass over a source. An entry that fails is noted, and the walk goes on. */
export class Walk {
  readonly #found: Found = {
    files: [],
    others: new Map(),
    leftOut: [],
    leftovers: [],
    fingerprint: { paths: [], stamps: [] },
  };
  readonly #now = Date.now();
  readonly #own: Set<string>;
  /** By real path, without links. */
  readonly #taken = new Map<string, FoundFile | "folder">();
  /** They wait until it is known what else is taken. */
  readonly #links: Entry[] = [];

  constructor(
    private readonly root: string,
    private readonly filter: Filter,
    private readonly boundary: Boundary,
    private readonly options: WalkOptions,
  ) {
    this.#own = new Set(options.ownPaths?.flatMap((path) => bestEffort(() => realLocation(path)) ?? []));
  }

  folder(given: string): Found {
    for (const path of [given, join(this.root, IGNORE_FILE)]) this.#stamp(path, statsIfAny(path));
    this.#enter({ name: "", path: this.root, verdict: "take" }, readdirSync(this.root).sort());
    for (const link of this.#links) this.#guarded(link.name, () => this.#link(link));
    return this.#found;
  }

  file(given: string): Found {
    const name = basename(given);
    const entry = { name, path: given, verdict: this.filter.judge(name) };
    if (nameProblem(name)) this.#leave(name, "bad name");
    else if (this.#admits(entry)) this.#file(entry, this.root, statSync(this.root));
    return this.#found;
  }

  #enter(folder: Entry, baseNames: string[]): void {
    this.#taken.set(folder.path, "folder");
    for (const baseName of baseNames) {
      const path = inside(folder.path, baseName);
      if (isStaged(baseName)) this.#found.leftovers.push(path);
      else this.#guarded(folder.name + baseName, () => this.#visit(folder.name + baseName, path, folder.verdict));
      if (this.#found.files.length > MAX_FOUND_FILES) throw tooManyFiles(this.#found.files);
    }
  }

  #visit(bareName: string, path: string, inherited: Verdict): void {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const isLink = stats?.isSymbolicLink();
    const name = (isLink ? statsIfAny(path) : stats)?.isDirectory() ? `${bareName}/` : bareName;
    const database = databaseOf(path);
    if (database && stats) this.#coverJournal(path, stats, database);
    if (this.options.takes?.(name) === false) return;
    const entry = { name, path, verdict: this.filter.judge(name, inherited) };
    const enters = stats?.isDirectory() && this.filter.enters(name, entry.verdict);
    if (!enters && !this.#admits(entry)) return;
    // A name that is not UTF-8 comes with this character in it, and leads to no file.
    if (!stats) this.#leave(name, basename(path).includes("\ufffd") ? "bad name" : "vanished");
    else if (this.#own.has(path)) this.#leave(name, "own");
    else if (database) this.#leave(name, "side file");
    else if (nameProblem(bareName)) this.#leave(name, "bad name");
    else if (enters) this.#guarded(name, () => this.#subfolder(entry, stats));
    else if (isLink) this.#links.push({ ...entry, name: bareName });
    else this.#file(entry, path, stats);
  }

  #subfolder(entry: Entry, stats: Stats): void {
    this.#stamp(entry.path, stats);
    const baseNames = readdirSync(entry.path).sort();
    const isCache = entry.verdict === "take" && baseNames.some((baseName) => CACHE_MARKERS.has(baseName));
    const verdict = isCache ? "cache" : entry.verdict;
    if (this.filter.enters(entry.name, verdict)) {
      const { mode = USUAL_FOLDER_MODE } = attributesOf(stats);
      if (baseNames.length === 0 || mode !== USUAL_FOLDER_MODE) this.#found.others.set(entry.name, { mode });
      this.#enter({ ...entry, verdict }, baseNames);
    } else {
      this.#leave(entry.name, "cache");
    }
  }

  /** A link to what is taken stays a link. One to any other file is followed. */
  #link(entry: Entry): void {
    const { name, path } = entry;
    this.#stamp(path, statsIfAny(path));
    const real = endOf(path);
    if (real === undefined) {
      this.#leave(name, "broken link");
      return;
    }
    const stats = statSync(real);
    const link = this.#taken.has(real) ? portableTarget(this.root, path, real) : undefined;
    if (!this.boundary.holds(real)) this.#leave(name, "link out");
    else if (!stats.isDirectory()) this.#file(entry, real, stats, link);
    else if (link === undefined) this.#leave(name, "folder link");
    else this.#found.others.set(name, { link });
  }

  #file({ name, path, verdict }: Entry, real: string, stats: Stats, link?: string): void {
    const wanted = verdict === "wanted";
    if (!stats.isFile()) this.#leave(name, "special");
    else if (this.#own.has(real) && real !== this.root) this.#leave(name, "own");
    else if (real !== path && !wanted && isSecretName(basename(real))) this.#leave(name, "secret");
    else {
      const attributes = link === undefined ? attributesOf(stats) : { ...attributesOf(stats), link };
      const file = { name, path: real, size: stats.size, stamp: this.#stamp(real, stats), attributes, wanted };
      this.#found.files.push(file);
      if (real === path) this.#taken.set(path, file);
    }
  }

  /** A commit in WAL mode leaves the database's own file as it was. */
  #coverJournal(path: string, stats: Stats, database: string): void {
    const file = this.#taken.get(database);
    // Readers change the shared memory too, ourselves among them.
    if (typeof file !== "object" || path.endsWith("-shm")) return;
    this.#stamp(path, stats);
    file.stamp = databaseStamp(database, this.#now);
  }

  #admits({ name, verdict }: Entry): boolean {
    if (!isTaken(verdict)) this.#leave(name, verdict);
    return isTaken(verdict);
  }

  #guarded(name: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (hasCode(error, "INPUT_TOO_LARGE")) throw error;
      this.#found.leftOut.push(unreadable(name, error));
    }
  }

  #leave(name: string, reason: Reason): void {
    this.#found.leftOut.push({ name, reason });
  }

  #stamp(path: string, stats: Stats | undefined): Stamp {
    const stamp = stampOf(stats, this.#now);
    this.#found.fingerprint.paths.push(path);
    this.#found.fingerprint.stamps.push(stamp);
    return stamp;
  }
}

function attributesOf({ mode, mtimeMs }: Stats): FileAttributes {
  return process.platform === "win32" ? { mtime: mtimeMs } : { mode: mode & 0o777, mtime: mtimeMs };
}
