import { statSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "../config/options.js";
import { settingPath, stateFolders } from "../config/paths.js";
import { ownPathsOf } from "../config/settings.js";
import { invalidSetting } from "../config/variables.js";
import { shortHash } from "../crypto/hash.js";
import { ColonyMemoryError, hasCode, onFile } from "../errors.js";
import { type Documents, textsOf } from "../format/documents.js";
import { MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES, sizeOf } from "../limits.js";
import type { Text } from "../text/text.js";
import type { Layout } from "./layout.js";
import { isUnread } from "./left-out.js";
import { TEXT_EXTENSIONS } from "./names.js";
import { readFiles } from "./read-files.js";
import type { Sources } from "./read-sources.js";
import { type FoundFile, type Scan, scanFolder } from "./scan.js";
import { isFirstRun, isTemplate } from "./templates.js";

/** More than a runtime writes at its first start. */
const MAX_TEMPLATES = 32;
const MAX_TEMPLATE_BYTES = 64 * 1024;
const ASCII_SPACES = [...Buffer.from(" \t\n\v\f\r")];

/** What a folder holds that is not yet a memory. */
export interface Blank {
  documents: Documents;
  /** Otherwise it is only a runtime's new workspace, in which somebody may have edited a file. */
  certain: boolean;
}

/** The memory folder as the hooks see it. It needs no other setting, since a wrong one must not hide a blank folder. */
export class MemoryFolder {
  readonly path: string;
  readonly marker: string;
  readonly sources: Sources;
  readonly typesAreGiven: boolean;

  constructor(private readonly options: Options) {
    if (!options.memoryDir) throw invalidSetting("memoryDir", "must be set for automatic backup and restore");
    this.path = settingPath("memoryDir", options.memoryDir);
    this.marker = owedRestoreMarker(stateFolders(options).dataDir, this.path);
    const types = options.autoExtensions?.split(/[\s,]+/).filter(Boolean) ?? [];
    this.typesAreGiven = types.length > 0;
    const extensions = this.typesAreGiven && !types.includes("*") ? types : undefined;
    this.sources = { from: [this.path], extensions, exclude: ["*.bak.*"] };
  }

  exists(): boolean {
    return onFile("read", this.path, () => statSync(this.path, { throwIfNoEntry: false })) !== undefined;
  }

  /** Undefined if the folder holds a memory, or may. */
  async blank(takes?: Layout["takes"]): Promise<Blank | undefined> {
    const { documents, isAll } = await this.#smallFiles(takes);
    return isAll ? blankOf(documents) : undefined;
  }

  /** The files that a restore may replace unasked. */
  async templates(takes?: Layout["takes"]): Promise<Documents> {
    const { documents } = await this.#smallFiles(takes);
    return new Map([...documents].filter(([name, text]) => isDisposable(name, text)));
  }

  async #smallFiles(takes: Layout["takes"] | undefined): Promise<{ documents: Documents; isAll: boolean }> {
    if (!this.exists()) return { documents: new Map(), isAll: true };
    const scan = this.#scan(takes);
    if (!scan) return { documents: new Map(), isAll: false };
    const depth = ({ name }: FoundFile): number => name.split("/").length;
    const small = scan.files.filter(({ size }) => size <= MAX_TEMPLATE_BYTES);
    const files = small.sort((left, right) => depth(left) - depth(right)).slice(0, MAX_TEMPLATES);
    const { documents, leftOut } = await readFiles(files, stateFolders(this.options));
    // A disk of its own has a lost+found that only root can read.
    const unread = [...scan.leftOut, ...leftOut].filter((entry) => isUnread(entry) && entry.name !== "lost+found/");
    return { documents, isAll: files.length === scan.files.length && unread.length === 0 };
  }

  /** Undefined if there are too many files. */
  #scan(takes: Layout["takes"] | undefined): Scan | undefined {
    const { exclude, extensions } = this.sources;
    const ownPaths = ownPathsOf(this.options);
    try {
      return scanFolder(this.path, { exclude, extensions, takes, boundary: this.path, ownPaths });
    } catch (error) {
      if (hasCode(error, "INPUT_TOO_LARGE")) return undefined;
      throw error;
    }
  }

  /**
   * Unless the user chose the file types, a stray download must not stop the backup of the notes. So the other types
   * get at most `room` bytes and what the limits leave, smallest first. These are the files that are left over.
   */
  surplus(files: readonly FoundFile[], room = MAX_DOCUMENTS_BYTES): FoundFile[] {
    if (this.typesAreGiven) return [];
    const isOther = ({ name, wanted }: FoundFile): boolean => !wanted && !isNote(name);
    const others = files.filter(isOther).sort((left, right) => left.size - right.size);
    let bytesLeft = Math.min(room, MAX_DOCUMENTS_BYTES - (sizeOf(files) - sizeOf(others)));
    const placesLeft = MAX_DOCUMENTS - (files.length - others.length);
    return others.filter(({ size }, index) => {
      // As base64, which a binary file becomes.
      bytesLeft -= Math.ceil((size * 4) / 3) + 64;
      return bytesLeft < 0 || index >= placesLeft;
    });
  }
}

/** Undefined if these documents are a memory. */
export function blankOf(documents: Documents): Blank | undefined {
  if (documents.size > MAX_TEMPLATES) return undefined;
  const written = [...textsOf(documents)].filter(([name, text]) => !isDisposable(name, text)).map(([name]) => name);
  if (written.length === 0) return { documents, certain: true };
  // Such as the .gitignore of a new repository.
  const onlySettings = written.every((name) => /^\.[^/]*$/.test(name) && !isNote(name));
  const visible = [...documents.keys()].filter((name) => !name.startsWith("."));
  return onlySettings || isFirstRun(visible) ? { documents, certain: false } : undefined;
}

function isNote(name: string): boolean {
  return TEXT_EXTENSIONS.some((ending) => name.toLowerCase().endsWith(ending));
}

export function isDisposable(name: string, text: Text | string): boolean {
  return isSpace(text) || isTemplate(name, text);
}

/** A large text is not decoded for this. */
function isSpace(text: Text | string): boolean {
  if (typeof text === "string" || text.size <= MAX_TEMPLATE_BYTES) return !/\S/.test(text.toString());
  return text.bytes().every((byte) => ASCII_SPACES.includes(byte));
}

/** A file that exists from the start of an automatic restore until one succeeds, so that a restart forgets nothing. */
export function owedRestoreMarker(dataDir: string, memoryDir: string): string {
  return join(dataDir, "owed-restores", shortHash(memoryDir));
}

export function restoreOwed(memoryDir: string, marker: string): ColonyMemoryError {
  const problem = `Automatic backup waits, since the automatic restore of ${JSON.stringify(memoryDir)} has not succeeded.`;
  return new ColonyMemoryError("CONFLICT", `${problem} Run \`colony-memory auto-restore\`. ${wayOut(marker)}`);
}

export function wayOut(marker: string): string {
  return `To go on from the folder as it is, delete ${JSON.stringify(marker)}.`;
}
