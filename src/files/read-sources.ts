import { ColonyMemoryError, invalidArguments, quote, type Warn } from "../errors.js";
import type { Attributes } from "../format/attributes.js";
import { checkDocuments, type Documents, documentsOf, textsOf } from "../format/documents.js";
import { MAX_FOUND_FILES } from "../limits.js";
import type { KnownText } from "../text/text.js";
import type { Stamp } from "./fingerprint.js";
import type { Layout } from "./layout.js";
import { covers, isUnread, type LeftOut, type LeftOutReport, reportLeftOut } from "./left-out.js";
import { leadsNowhere } from "./patterns.js";
import { type ReadOptions, readFiles } from "./read-files.js";
import { type FoundFile, type Scan, type ScanOptions, scanFolder } from "./scan.js";
import { tooManyFiles } from "./sizes.js";
import { clearLeftovers } from "./staging.js";

export interface Sources {
  from: string[];
  exclude?: string[];
  extensions?: string[];
  skip_empty?: boolean;
}

export interface SourceOptions extends ReadOptions {
  boundary: string | undefined;
  ownPaths: string[];
  /** For a source that is a part of its folder. */
  layout?: Layout | undefined;
  mayBeEmpty?: boolean;
  /** Clear away what a killed restore left. */
  tidy?: boolean;
  warn: Warn;
  /** Picks the files that there is no room for. */
  surplus?: ((files: readonly FoundFile[]) => FoundFile[]) | undefined;
}

export interface FolderContent {
  documents: Documents;
  attributes: Attributes;
  /** Whether a name could not be read, or has no place on this machine, so that it must not count as deleted. */
  unread(name: string): boolean;
  stamps: ReadonlyMap<string, Stamp>;
  report: LeftOutReport;
}

/** Files and folders as documents. What is not among them is in the report. */
export async function readSources(sources: Sources, options: SourceOptions): Promise<FolderContent> {
  const { exclude = [], extensions } = sources;
  const from = [...new Set(sources.from)];
  const { boundary, ownPaths, layout, mayBeEmpty, warn } = options;
  const scans = scanAll(from, { exclude, extensions, boundary, ownPaths, takes: layout?.takes });
  if (options.tidy) clearLeftovers(scans.flatMap(({ leftovers }) => leftovers));
  const empty = from.filter((_, index) => scans[index] && isEmpty(scans[index]));
  // It may be a volume that is not mounted, and the snapshot would lose all that it held.
  if (empty.length > 0 && !sources.skip_empty && !mayBeEmpty) throw nothingIn(empty, []);

  const found = distinctFiles(scans);
  const surplus = new Set(options.surplus?.(found));
  const files = found.filter((file) => !surplus.has(file));
  const known: KnownText = (path, stamp) => options.known?.(layout ? layout.nameOf(path) : path, stamp);
  const { documents, attributes, stamps, leftOut: failed } = await readFiles(files, { ...options, known });
  const leftOut = [
    ...empty.map((name): LeftOut => ({ name, reason: "empty" })),
    ...scans.flatMap((scan) => scan.leftOut),
    ...[...surplus].map(({ name }): LeftOut => ({ name, reason: "no room" })),
    ...failed,
  ];
  const report = reportLeftOut(leftOut, warn);
  if (documents.size === 0 && !mayBeEmpty) throw nothingIn(from, leftOut);
  for (const pattern of exclude.filter((given) => scans.every(({ root }) => leadsNowhere(given, root)))) {
    warn("NO_MATCH", `exclude ${quote(pattern)} names nothing in ${from.map(quote).join(", ")}.`);
  }
  checkDocuments(documents);
  const named = <T>(byPath: ReadonlyMap<string, T>): ReadonlyMap<string, T> =>
    layout ? new Map([...byPath].map(([path, value]) => [layout.nameOf(path), value])) : byPath;
  const isUnreadPath = covers(leftOut.filter(isUnread));
  for (const [name, entry] of scans.flatMap(({ others }) => [...others]))
    attributes.set(name, attributes.get(name) ?? entry);
  return {
    documents: documentsOf(named(textsOf(documents))),
    attributes: named(attributes),
    stamps: named(stamps),
    unread(name) {
      const path = layout ? layout.pathOf(name) : name;
      return path === undefined || isUnreadPath(path);
    },
    report,
  };
}

function scanAll(from: string[], options: ScanOptions): Scan[] {
  const found: FoundFile[] = [];
  return from.map((source) => {
    const scan = scanFolder(source, options);
    if (found.push(...scan.files) <= MAX_FOUND_FILES) return scan;
    const error = tooManyFiles(found);
    throw error.retold(`${error.message} Where sources overlap, a file counts for each.`);
  });
}

function isEmpty({ files, others, leftOut }: Scan): boolean {
  return files.length + others.size + leftOut.length === 0;
}

function distinctFiles(scans: Scan[]): FoundFile[] {
  const files = new Map<string, FoundFile>();
  for (const file of scans.flatMap((scan) => scan.files)) {
    const other = files.get(file.name);
    if (other && other.path !== file.path) {
      const problem = `${quote(other.path)} and ${quote(file.path)} would both be stored as ${quote(file.name)}.`;
      throw invalidArguments(`${problem} Back up a folder that holds both, or use two labels.`);
    }
    files.set(file.name, file);
  }
  return [...files.values()];
}

function nothingIn(from: string[], leftOut: LeftOut[]): ColonyMemoryError {
  const unread = leftOut.find(isUnread);
  if (unread) {
    const problem = `Cannot read ${quote(unread.name)} (${unread.cause ?? unread.reason})`;
    return new ColonyMemoryError("FILE_ERROR", `${problem}, and from holds nothing else to back up.`);
  }
  const cause =
    leftOut.length > 0 ? `Patterns, file types or defaults left out ${leftOut.length} names.` : "Check the path.";
  const problem = `from holds nothing to back up: ${from.map(quote).join(", ")} is empty, or all of it is left out.`;
  return invalidArguments(`${problem} ${cause}`);
}
