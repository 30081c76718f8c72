import { isUtf8 } from "node:buffer";
import { type Dirent, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, join } from "node:path";
import { expandPath } from "../config/settings.js";
import { fileError, systemCode } from "../errors.js";
import { defaultVerdict, Filter, IGNORE_FILE, ignoreFileIn, type Verdict } from "./filter.js";
import { nameProblem } from "./names.js";
import type { Boundary } from "./paths.js";

export interface FoundFile {
  name: string;
  /** With every link resolved. */
  path: string;
  /** A pattern brought it back. */
  wanted: boolean;
}

export interface Search {
  boundary: Boundary;
  exclude: string[];
  extensions: string[] | undefined;
  /** Real paths. A backup that took in its own vault would double at every run. */
  ownFolders: string[];
  /** Hears of a source folder with nothing in it. */
  empty(source: string): void;
  /** Hears what a pattern leaves out. */
  excluded(name: string): void;
  /** Hears what the user may not expect to be left out. */
  skipped(name: string, reason: string): void;
}

export const LOOKS_SECRET = `it looks like a secret. A pattern with ! before its name, in exclude or ${IGNORE_FILE}, brings it back`;
const SPECIAL = "it is a socket, a pipe or a device";

/** The files of one source: a file under its base name, a folder's under their paths within it. */
export function* findFiles(source: string, search: Search): Generator<FoundFile> {
  const path = search.boundary.locate("from", source);
  let stats: Stats;
  try {
    stats = statSync(path);
  } catch (error) {
    throw fileError("read", expandPath(source), error);
  }
  if (stats.isDirectory()) {
    const filter = new Filter([...ignoreFileIn(path, search.boundary), ...search.exclude], search.extensions);
    if (entriesOf(path).length === 0) search.empty(source);
    return yield* walk(path, "", "take", filter, search);
  }
  const name = basename(expandPath(source));
  const verdict = new Filter(search.exclude).judge(name);
  if (!admits(name, verdict, search)) return;
  if (stats.isFile()) yield* file(name, path, verdict, search);
  else search.skipped(name, SPECIAL);
}

function* walk(
  folder: string,
  prefix: string,
  inherited: Verdict,
  filter: Filter,
  search: Search,
): Generator<FoundFile> {
  for (const entry of entriesOf(folder)) {
    const baseName = entry.name.toString();
    const path = join(folder, baseName);
    const name = prefix + baseName + (entry.isDirectory() ? "/" : "");
    const verdict = filter.judge(name, inherited);
    const enters = entry.isDirectory() && verdict !== "excluded" && filter.reachesInto(name);
    if (!enters && !admits(name, verdict, search)) continue;
    if (!isUtf8(entry.name)) search.skipped(name, "its name is not UTF-8. Rename it");
    else if (search.ownFolders.includes(path)) search.skipped(name, "colony-memory keeps its own data there");
    else if (entry.isDirectory()) yield* walk(path, name, verdict, filter, search);
    else if (entry.isFile()) yield* file(name, path, verdict, search);
    else if (entry.isSymbolicLink()) yield* link(name, path, verdict, search);
    else search.skipped(name, SPECIAL);
  }
}

/** Names come as bytes, since a string would hide that one is not UTF-8. */
function entriesOf(folder: string): Dirent<Buffer>[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true, encoding: "buffer" });
    return entries.sort((left, right) => Buffer.compare(left.name, right.name));
  } catch (error) {
    throw fileError("read", folder, error);
  }
}

function admits(name: string, verdict: Verdict, search: Search): boolean {
  if (verdict === "secret") search.skipped(name, LOOKS_SECRET);
  if (verdict === "excluded" || verdict === "clutter") search.excluded(name);
  return verdict === "take" || verdict === "wanted";
}

function* link(name: string, path: string, verdict: Verdict, search: Search): Generator<FoundFile> {
  let target: string;
  let stats: Stats;
  try {
    target = realpathSync.native(path);
    stats = statSync(target);
  } catch (error) {
    const code = systemCode(error);
    if (code === "ELOOP") return search.skipped(name, "it is a link that loops");
    if (code === "ENOENT" || code === "ENOTDIR") return search.skipped(name, "it is a broken link");
    throw fileError("read", path, error);
  }
  if (!search.boundary.holds(target)) search.skipped(name, "it is a link that leads out of COLONY_MEMORY_DIR");
  else if (stats.isDirectory()) search.skipped(name, "it is a link to a folder. Name that folder in from to take it");
  else if (stats.isFile()) yield* file(name, target, verdict, search);
  else search.skipped(name, SPECIAL);
}

function* file(name: string, path: string, verdict: Verdict, search: Search): Generator<FoundFile> {
  const problem = nameProblem(name);
  const wanted = verdict === "wanted";
  const linksToSecret = basename(path) !== basename(name) && defaultVerdict(basename(path)) === "secret";
  if (problem) search.skipped(name, `a restore would find that its name ${problem}. Rename it`);
  else if (linksToSecret && !wanted) search.skipped(name, LOOKS_SECRET);
  else yield { name, path, wanted };
}
