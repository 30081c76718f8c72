// A source's folder, read under the vault's names.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { ColonyMemoryError, quote, type Warn } from "../errors.js";
import { Filter } from "../files/filter.js";
import { type Fingerprint, type Stamp, sameStamp, stampOf } from "../files/fingerprint.js";
import { type Layout, PLAIN_LAYOUT } from "../files/layout.js";
import { covers, type LeftOut } from "../files/left-out.js";
import { nameProblem, segmentsOf } from "../files/names.js";
import { realLocation } from "../files/paths.js";
import { readFiles } from "../files/read-files.js";
import { type Scan, scanFolder } from "../files/scan.js";
import type { Attributes, FileAttributes } from "../format/attributes.js";
import { checkDocuments, documentsOf, type Texts, textsOf } from "../format/documents.js";
import type { Text } from "../text/text.js";
import { type Files, filesOf, without } from "./files.js";
import type { SyncSource } from "./source.js";

export interface Folder {
  root: string;
  layout: Layout;
  onDisk: Files;
  /** The same without a runtime's untouched templates. */
  memory: Files;
  attributes: Attributes;
  /** By path. */
  stamps: ReadonlyMap<string, Stamp>;
  fingerprint: Fingerprint;
  leftOut: LeftOut[];
  /** What a killed sync had staged. */
  leftovers: string[];
  /** Whether this machine reads and writes that name. If not, its absence here is no deletion. */
  handles(name: string): boolean;
  /** Whether it may be here, although it was not read. */
  hides(name: string): boolean;
}

export interface FolderOptions {
  cacheDir: string;
  ownPaths?: string[] | undefined;
  warn?: Warn;
  progress?(step: string): void;
  /** What the folder is likely to hold, with which it then shares its texts. */
  likely?: Texts | undefined;
}

/** Files whose stamps are as in `known` are not read again. */
export async function readFolder(source: SyncSource, options: FolderOptions, known?: Folder): Promise<Folder> {
  const { layout = PLAIN_LAYOUT } = source;
  const scan = scanOf(source, layout, options);
  const read = await readFiles(scan.files, {
    ...options,
    likely: (path) => options.likely?.get(layout.nameOf(path)),
    known: (path, stamp) =>
      sameStamp(stamp, known?.stamps.get(path)) ? known?.onDisk.texts.get(layout.nameOf(path)) : undefined,
  });
  const found = textsOf(read.documents);
  const [texts, attributes] = [new Map<string, Text>(), new Map<string, FileAttributes>()];
  const templates: string[] = [];
  for (const file of scan.files) {
    const [name, text] = [layout.nameOf(file.name), found.get(file.name)];
    if (!text) continue;
    texts.set(name, text);
    attributes.set(name, file.attributes);
    if (layout.isTemplate(name, text)) templates.push(name);
  }
  const documents = documentsOf(texts);
  checkDocuments(documents);
  const onDisk = filesOf({ documents, attributes });
  const leftOut = [...scan.leftOut, ...read.leftOut];
  const links = [...scan.others].filter(([, { link }]) => link);
  const isCovered = covers([...leftOut, ...links.map(([name]): LeftOut => ({ name, reason: "folder link" }))]);
  const hides = (name: string): boolean => !documents.has(name) && isCovered(layout.pathOf(name) ?? name);
  const hasPlace = (name: string): boolean => {
    const path = isFileName(name) ? layout.pathOf(name) : undefined;
    return path !== undefined && isFileName(path) && layout.nameOf(path) === name && scan.takes(path);
  };
  return {
    root: scan.root,
    layout,
    onDisk,
    memory: without(onDisk, templates),
    attributes,
    stamps: new Map(scan.files.map(({ name, stamp }) => [name, stamp])),
    fingerprint: scan.fingerprint,
    leftOut,
    leftovers: scan.leftovers,
    hides,
    handles: (name) => documents.has(name) || (hasPlace(name) && !hides(name)),
  };
}

/** One that stays within a folder, and that a scan would give back as it is. */
export function isFileName(name: string): boolean {
  return !nameProblem(name) && segmentsOf(name).join("/") === name;
}

function scanOf({ dir, exclude = [] }: SyncSource, { takes }: Layout, { ownPaths }: FolderOptions): Scan {
  const root = realLocation(resolve(dir));
  const stats = statSync(root, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return scanFolder(root, { exclude, takes, ownPaths, boundary: root });
  if (stats) throw new ColonyMemoryError("FILE_ERROR", `${quote(dir)} is not a folder. Sync the folder that holds it.`);
  if (!statSync(dirname(root), { throwIfNoEntry: false })) {
    const advice = "Check the path, and that its disk is mounted.";
    throw new ColonyMemoryError("FILE_ERROR", `Neither ${quote(dir)} nor the folder above it exists. ${advice}`);
  }
  const filter = new Filter(exclude);
  return {
    root,
    files: [],
    others: new Map(),
    leftOut: [],
    leftovers: [],
    fingerprint: { paths: [root], stamps: [stampOf(undefined, 0)] },
    takes: (path) => takes(path) && filter.takes(path),
  };
}
