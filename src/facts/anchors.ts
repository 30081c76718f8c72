// An anchor ties a fact to a passage of a file. Whether the passage is there tells something about the file, so the
// file is read exactly as a backup's `from` would read it: when the fact is written, and again at every check.
import { statSync } from "node:fs";
import { expandPath } from "../config/paths.js";
import { asColonyMemoryError, ColonyMemoryError, invalidArguments, quote, type Warn } from "../errors.js";
import { isUnread } from "../files/left-out.js";
import { Boundary } from "../files/paths.js";
import { readFiles } from "../files/read-files.js";
import { scanFolder } from "../files/scan.js";
import { MB } from "../limits.js";
import { readableText } from "../text/readable.js";
import type { Anchor, Fact } from "./fact.js";

const MAX_KEPT_BYTES = 32 * MB;
const SLICE_LENGTH = 1 << 16;

export type Anchored = Pick<Fact, "key" | "anchor">;

export interface Reach {
  /** Throws if the caller may name no path at all. */
  boundary(): string | undefined;
  ownPaths: string[];
  cacheDir: string;
  warn: Warn;
}

/** Reads each file once, as long as they fit in memory together. Ask it one thing at a time. */
export class Anchors {
  readonly #texts = new Map<string, Promise<Buffer | null>>();
  #keptBytes = 0;

  constructor(private readonly reach: Reach) {}

  /** The anchor as it is stored, if it holds now. */
  async tied({ path, text }: Anchor): Promise<Anchor> {
    const content = await this.#textOf(path);
    if (content === null) throw invalidArguments(`anchor.path ${quote(path)} is not a file.`);
    if (content.includes(spacedAlike(text))) return { path: expandPath(path), text };
    throw invalidArguments(`anchor.text is not in ${quote(path)}. Copy it from the file; only spacing may differ.`);
  }

  /** The facts whose passage is gone. One whose file cannot be read gets a warning, and is not among them. */
  async stale<One extends Anchored>(facts: One[]): Promise<Set<One>> {
    const stale = new Set<One>();
    for (const fact of facts) {
      if (!fact.anchor) continue;
      try {
        if (!(await this.#textOf(fact.anchor.path))?.includes(spacedAlike(fact.anchor.text))) stale.add(fact);
      } catch (error) {
        const { message } = asColonyMemoryError(error);
        this.reach.warn("SKIPPED_FILE", `${quote(fact.key)} may be stale: its anchor cannot be checked. ${message}`);
      }
    }
    return stale;
  }

  async #textOf(path: string): Promise<Buffer | null> {
    const known = this.#texts.get(path);
    if (known) return known;
    if (this.#keptBytes > MAX_KEPT_BYTES) {
      this.#texts.clear();
      this.#keptBytes = 0;
    }
    const reading = this.#read(path);
    this.#texts.set(path, reading);
    const text = await reading;
    this.#keptBytes += text?.length ?? 0;
    return text;
  }

  /** Null if there is no such file. */
  async #read(path: string): Promise<Buffer | null> {
    const { ownPaths, cacheDir } = this.reach;
    const boundary = this.reach.boundary();
    const real = new Boundary(boundary).locate("anchor.path", path);
    if (!statSync(real, { throwIfNoEntry: false })?.isFile()) return null;
    const scan = scanFolder(path, { boundary, ownPaths });
    const { documents, leftOut } = await readFiles(scan.files, { cacheDir });
    const [document] = documents.values();
    if (document !== undefined) return spacedAlike(readableText(document));
    const [left] = [...scan.leftOut, ...leftOut];
    const problem = `anchor.path ${quote(path)} is a file that a backup would not read (${left?.cause ?? left?.reason}).`;
    throw new ColonyMemoryError(left && isUnread(left) ? "FILE_ERROR" : "INVALID_ARGS", problem);
  }
}

/** Indenting a passage or changing its line ends leaves it the same. In slices, since `replace` holds all its matches. */
function spacedAlike(text: string): Buffer {
  const slices: Buffer[] = [];
  const wordEnd = /\S(?=\s)/g;
  for (let rest = text.trim(); rest; ) {
    wordEnd.lastIndex = SLICE_LENGTH;
    const end = wordEnd.test(rest) ? wordEnd.lastIndex : rest.length;
    slices.push(Buffer.from(rest.slice(0, end).normalize().replace(/\s+/g, " ")));
    rest = rest.slice(end);
  }
  return Buffer.concat(slices);
}
