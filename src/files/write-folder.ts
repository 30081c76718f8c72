import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ColonyMemoryError, fileError, quote } from "../errors.js";
import type { Documents } from "../format/documents.js";
import { bytesOf } from "../text/binary-form.js";
import { quoteSome } from "../text/quote-some.js";
import { findCollision, nameProblem, segmentsOf } from "./names.js";
import { Boundary, isWithin, realLocation } from "./paths.js";
import { type Replacement, replaceFiles } from "./replace-files.js";
import { hasJournal, isDatabase } from "./sqlite.js";

export interface WriteOptions {
  boundary: string | undefined;
  overwrite: boolean;
  dryRun: boolean;
  progress(step: string): void;
}

export interface WriteOutcome {
  written: string[];
  unchanged: string[];
  conflicts: string[];
}

/** Writes documents as files, once every one of them is known to be fit to write. Deletes nothing. */
export function writeFolder(to: string, documents: Documents, options: WriteOptions): WriteOutcome {
  const boundary = new Boundary(options.boundary);
  const folder = boundary.locate("to", to);
  checkNames([...documents.keys()]);
  const outcome: WriteOutcome = { written: [], unchanged: [], conflicts: [] };
  const owners = new Map<string, string>();
  const replacements = new Map<string, Replacement>();
  for (const [name, document] of documents) {
    const path = destinationOf(name, folder, boundary);
    const owner = owners.get(path);
    if (owner !== undefined && documents.get(owner) !== document) {
      throw refusal(`${quote(owner)} and ${quote(name)} differ, but a link makes them one file.`);
    }
    owners.set(path, name);
    const bytes = bytesOf(document);
    const { existing, same } = compare(path, bytes);
    const kind = same ? "unchanged" : existing && !options.overwrite ? "conflicts" : "written";
    outcome[kind].push(name);
    if (kind !== "written") continue;
    if (isDatabase(bytes) && hasJournal(path)) {
      const problem = `${quote(name)} is a SQLite database in use, whose journal would corrupt the restored file.`;
      throw new ColonyMemoryError(
        "CONFLICT",
        `${problem} Nothing was written. Close it, or restore to another folder.`,
      );
    }
    replacements.set(path, { path, bytes, existing });
  }
  if (options.dryRun) return outcome;
  if (outcome.conflicts.length > 0) {
    const problem = `These files differ from the snapshot: ${quoteSome(outcome.conflicts)}. Nothing was written.`;
    throw new ColonyMemoryError("CONFLICT", `${problem} See how with diff, then set overwrite, or restore elsewhere.`);
  }
  replaceFiles([...replacements.values()], options.progress);
  return outcome;
}

function checkNames(names: string[]): void {
  for (const name of names) {
    const problem = nameProblem(name);
    if (problem) throw refusal(`The name ${quote(name)} ${problem}.`);
  }
  const collision = findCollision(names);
  if (collision) {
    const where = "as a file and a folder, or where case and Unicode normalisation are ignored";
    throw refusal(`The names ${collision.map(quote).join(" and ")} collide, ${where}.`);
  }
}

/** A linked file is written through. A linked folder would let a snapshot create files anywhere beyond it. */
function destinationOf(name: string, folder: string, boundary: Boundary): string {
  const segments = segmentsOf(name);
  if (!isWithin(folder, realLocation(join(folder, ...segments.slice(0, -1))))) {
    throw refusal(`The name ${quote(name)} would escape the folder, through a link to another.`);
  }
  const path = realLocation(join(folder, ...segments));
  if (!boundary.holds(path)) throw refusal(`${quote(name)} is a link that leads out of COLONY_MEMORY_DIR.`);
  return path;
}

function compare(path: string, bytes: Buffer): Pick<Replacement, "existing"> & { same: boolean } {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) {
      const problem = `${quote(path)} is a folder or a special file, where the snapshot has a regular one.`;
      throw new ColonyMemoryError("FILE_ERROR", `${problem} Nothing was written. Move it away.`);
    }
    return { existing, same: existing?.size === bytes.length && readFileSync(path).equals(bytes) };
  } catch (error) {
    throw fileError("read", path, error);
  }
}

function refusal(problem: string): ColonyMemoryError {
  const advice = "Nothing was written. Restore the others with names, or restore without to.";
  return new ColonyMemoryError("FILE_ERROR", `${problem} ${advice}`);
}
