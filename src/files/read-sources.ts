import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { ColonyMemoryError, fileError, quote, systemCode, type Warn } from "../errors.js";
import { checkDocuments, type Documents } from "../format/documents.js";
import { MAX_DOCUMENTS_BYTES, MB } from "../limits.js";
import { bestEffort } from "../local/private-file.js";
import { documentOf } from "../text/binary-form.js";
import { isKeyFile } from "./filter.js";
import { type FoundFile, findFiles, LOOKS_SECRET, type Search } from "./find-files.js";
import { findCollision } from "./names.js";
import { Boundary, realLocation } from "./paths.js";
import { consistentCopy, hasJournal, isDatabase, SIDE_FILE } from "./sqlite.js";

const MAX_READS = 5;

export interface Sources {
  from: string[];
  exclude?: string[];
  extensions?: string[];
  skip_empty?: boolean;
}

export interface ReadOptions {
  boundary: string | undefined;
  ownFolders: string[];
  cacheDir: string;
  mayBeEmpty: boolean;
  warn: Warn;
  progress(step: string): void;
}

export interface FolderContent {
  documents: Documents;
  /** What patterns left out. A folder's name ends in a slash. */
  excluded: string[];
}

/** Files and folders as documents: all of them, or an error. */
export async function readSources(sources: Sources, options: ReadOptions): Promise<FolderContent> {
  const excluded: string[] = [];
  const search: Search = {
    boundary: new Boundary(options.boundary),
    exclude: sources.exclude ?? [],
    extensions: sources.extensions,
    ownFolders: options.ownFolders.flatMap((folder) => bestEffort(() => realLocation(folder)) ?? []),
    empty: (source) => {
      // It may be a volume that is not mounted, and the snapshot would lose all that it held.
      if (!sources.skip_empty && !options.mayBeEmpty) throw nothingIn([source], 0);
      search.skipped(source, "it is empty");
    },
    excluded: (name) => excluded.push(name),
    skipped: (name, reason) => options.warn("SKIPPED_FILE", `Left out ${quote(name)}: ${reason}.`),
  };
  const documents = new Map<string, string>();
  const databases = new Set<string>();
  let room = MAX_DOCUMENTS_BYTES;
  for (const { name, path, wanted } of distinctFiles(sources.from, search)) {
    options.progress(`Reading ${name}`);
    if (SIDE_FILE.test(path) && databases.has(path.replace(SIDE_FILE, ""))) {
      excluded.push(name);
      continue;
    }
    const reading = readSteadily(path, room);
    if (!reading) {
      search.skipped(name, "it was deleted during the backup");
      continue;
    }
    let bytes: Buffer | undefined = reading.bytes;
    if (isDatabase(bytes)) {
      databases.add(path);
      if (!reading.steady || hasJournal(path)) bytes = await consistentCopy(path, options.cacheDir);
    } else if (!reading.steady) {
      options.warn("FILE_CHANGED", `${quote(name)} kept changing while it was read. Back up again once it is at rest.`);
    }
    const document = bytes && documentOf(bytes);
    if (document === undefined) search.skipped(name, "it is a SQLite database in use, and could not be copied whole");
    else if (!wanted && isKeyFile(document)) search.skipped(name, LOOKS_SECRET);
    else documents.set(name, document);
    room -= bytes?.length ?? 0;
  }
  if (documents.size === 0 && !options.mayBeEmpty) throw nothingIn(sources.from, excluded.length);
  checkDocuments(documents);
  const collision = findCollision(documents.keys());
  if (collision) {
    const problem = `${collision.map(quote).join(" and ")} are one name on some file systems`;
    options.warn("NAME_COLLISION", `${problem}, so they can only be restored to separate folders. Rename one.`);
  }
  return { documents, excluded };
}

function distinctFiles(from: string[], search: Search): FoundFile[] {
  const files = new Map<string, FoundFile>();
  for (const source of from) {
    for (const file of findFiles(source, search)) {
      const other = files.get(file.name);
      if (other && other.path !== file.path) {
        const problem = `${quote(other.path)} and ${quote(file.path)} would both be stored as ${quote(file.name)}.`;
        throw new ColonyMemoryError("INVALID_ARGS", `${problem} Back up a folder that holds both, or use two labels.`);
      }
      files.set(file.name, file);
    }
  }
  // A database comes before its side files.
  return [...files.values()].sort(
    (left, right) => Number(SIDE_FILE.test(left.path)) - Number(SIDE_FILE.test(right.path)),
  );
}

/** Reads again if a writer got in meanwhile, since half of one version and half of another is neither. */
function readSteadily(path: string, room: number): { bytes: Buffer; steady: boolean } | undefined {
  for (let attempt = 1; ; attempt++) {
    let descriptor: number | undefined;
    try {
      // The path was a regular file when it was checked. If it is now a link or a pipe, fail rather than follow or wait.
      descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const before = fstatSync(descriptor);
      if (before.size > room) {
        const problem = `With ${quote(path)}, the files pass the limit of ${MAX_DOCUMENTS_BYTES / MB} MB.`;
        throw new ColonyMemoryError(
          "INPUT_TOO_LARGE",
          `${problem} Leave some out with exclude, or use several labels.`,
        );
      }
      const bytes = readFileSync(descriptor);
      const after = fstatSync(descriptor);
      const steady = after.mtimeMs === before.mtimeMs && after.size === before.size;
      if (steady || attempt === MAX_READS) return { bytes, steady };
    } catch (error) {
      if (systemCode(error) === "ENOENT") return undefined;
      throw fileError("read", path, error);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }
}

function nothingIn(from: string[], excluded: number): ColonyMemoryError {
  const cause = excluded > 0 ? `Patterns or file types left out ${excluded} names.` : "Check the path.";
  const problem = `from holds nothing to back up: ${from.map(quote).join(", ")} is empty, or all of it is left out.`;
  return new ColonyMemoryError("INVALID_ARGS", `${problem} ${cause}`);
}
