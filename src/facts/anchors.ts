// An anchor ties a fact to a passage of a file. Whether the passage is there tells something about the file, so the
// file is read exactly as a backup's `from` would read it: when the fact is written, and again at every check.
import { statSync } from "node:fs";
import { expandPath } from "../config/paths.js";
import { asColonyMemoryError, ColonyMemoryError, invalidArguments, quote, type Warn } from "../errors.js";
import { isUnread } from "../files/left-out.js";
import { Boundary } from "../files/paths.js";
import { readFiles } from "../files/read-files.js";
import { scanFolder } from "../files/scan.js";
import { textsOf } from "../format/documents.js";
import { MB } from "../limits.js";
import { readable } from "../text/readable.js";
import { Text } from "../text/text.js";
import { stringsOf } from "../text/utf8.js";
import type { Anchor, Fact } from "./fact.js";

const MAX_KEPT_BYTES = 32 * MB;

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
    if (holds(content, text)) return { path: expandPath(path), text };
    throw invalidArguments(`anchor.text is not in ${quote(path)}. Copy it from the file; only spacing may differ.`);
  }

  /** The facts whose passage is gone. One whose file cannot be read gets a warning, and is not among them. */
  async stale<One extends Anchored>(facts: One[]): Promise<Set<One>> {
    const stale = new Set<One>();
    for (const fact of facts) {
      if (!fact.anchor) continue;
      try {
        const content = await this.#textOf(fact.anchor.path);
        if (!content || !holds(content, fact.anchor.text)) stale.add(fact);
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
    const [document] = textsOf(documents).values();
    if (document) return spacedAlike(readable(document));
    const [left] = [...scan.leftOut, ...leftOut];
    const problem = `anchor.path ${quote(path)} is a file that a backup would not read (${left?.cause ?? left?.reason}).`;
    throw new ColonyMemoryError(left && isUnread(left) ? "FILE_ERROR" : "INVALID_ARGS", problem);
  }
}

const holds = (content: Buffer, passage: string): boolean => content.includes(spacedAlike(new Text(passage.trim())));

/** Indenting a passage or changing its line ends leaves it the same. */
function spacedAlike(text: Text): Buffer {
  const slices: Buffer[] = [];
  let afterSpace = true;
  for (const piece of stringsOf(text)) {
    const slice: string = (afterSpace ? piece.trimStart() : piece).normalize().replace(/\s+/g, " ");
    if (slice) afterSpace = slice.endsWith(" ");
    slices.push(Buffer.from(slice));
  }
  return Buffer.concat(slices);
}
