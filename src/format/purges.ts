// What a purge leaves in the root, so that a machine with an old copy can recognise what was erased.
// It holds salted hashes only. See "Purges" in docs/format-2.md for what they give away.
import { scryptSync } from "node:crypto";
import { randomHex, sha256Hex } from "../crypto/hash.js";
import type { Documents } from "./documents.js";
import { Redactor } from "./redact.js";
import type { Purge, PurgedLine } from "./v2/root.js";

export type { Purge };

const MAX_PURGES = 32;
const MAX_LINES = 64;
const MAX_DOCUMENTS = 256;
/** Each costs a slow hash. */
const MAX_SPELLINGS = 16;

const hash = (id: string, text: string, digits: number): string => sha256Hex(id + text).slice(0, digits);
/** Slow, as the text may be a password. */
const slowHash = (id: string, text: string): string => scryptSync(text, id, 12).toString("hex");
const documentHash = (id: string, name: string, text: string): string => hash(id, `${name}\0${text}`, 16);

/** Spares a reader nearly every slow hash, and a guesser only 255 of 256. */
function lineTag(id: string, source: string, lineStart: number, start: number, end: number): string {
  return hash(id, source.slice(lineStart, start), 4) + hash(id, source.slice(start, end), 2);
}

function lineEnd(source: string, from: number): number {
  const end = source.indexOf("\n", from);
  return end < 0 ? source.length : end;
}

/** Without a last comma, which a line of JSON gains and loses with its neighbours. */
function lineLength(source: string, start: number, end: number): number {
  const last = source[end - 1] === "\r" ? end - 1 : end;
  return last - start - (source[last - 1] === "," ? 1 : 0);
}

/** Collects the record of one purge from the versions that it changes, oldest first. The newest finds are kept. */
export class PurgeRecorder {
  readonly #id = randomHex(8);
  readonly #lines = new Map<string, PurgedLine>();
  readonly #documents = new Set<string>();
  readonly #slowHashes = new Map<string, string>();
  #last: Documents | undefined;

  constructor(
    private readonly redactor: Redactor,
    private readonly names: ReadonlySet<string> | undefined,
  ) {}

  see(documents: Documents): void {
    for (const [name, text] of documents) {
      if (this.#last?.get(name) === text) continue;
      if (this.names?.has(name)) this.#documents.add(documentHash(this.#id, name, text));
      for (const source of [name, text]) this.#seeLines(source);
    }
    this.#last = documents;
  }

  /** `purges` with this one as the last, if it has changed anything. */
  addTo(purges: Purge[] | undefined): Purge[] | undefined {
    const lines = [...this.#lines.values()].slice(-MAX_LINES);
    const documents = [...this.#documents].slice(-MAX_DOCUMENTS);
    if (this.#last === undefined) return purges;
    const others = purges?.filter(({ id }) => id !== this.#id) ?? [];
    return [...others, { id: this.#id, lines, documents }].slice(-MAX_PURGES);
  }

  #seeLines(source: string): void {
    let [seenTo, count] = [-1, 0];
    for (const [start, end] of this.redactor.find(source)) {
      // Only a line's first occurrence, or the hash of what precedes it would cover the text.
      if (start <= seenTo) continue;
      if (++count > MAX_LINES) return;
      const spelled = source.slice(start, end);
      if (!this.#slowHashes.has(spelled) && this.#slowHashes.size === MAX_SPELLINGS) continue;
      const slow = this.#slowHashes.get(spelled) ?? slowHash(this.#id, spelled);
      this.#slowHashes.set(spelled, slow);
      const lineStart = start === 0 ? 0 : source.lastIndexOf("\n", start - 1) + 1;
      seenTo = lineEnd(source, start);
      const tag = lineTag(this.#id, source, lineStart, start, end);
      const line: PurgedLine = [lineLength(source, lineStart, seenTo), start - lineStart, end - start, tag, slow];
      this.#lines.delete(line.join());
      this.#lines.set(line.join(), line);
    }
  }
}

/**
 * What these purges erased, as far as `documents` holds it unedited: a text by a line that it stood in, and a dropped
 * document by its name and content. Each entry can be given to a `Redactor`.
 */
export function findPurged(purges: readonly Purge[], documents: Documents): { names?: Set<string>; text?: string }[] {
  return purges.flatMap((purge) => {
    const hashes = new Set(purge.documents);
    const isDropped = ([name, text]: [string, string]): boolean => hashes.has(documentHash(purge.id, name, text));
    const names = new Set(hashes.size > 0 ? [...documents].filter(isDropped).map(([name]) => name) : []);
    return [...(names.size > 0 ? [{ names }] : []), ...purgedTexts(purge, documents).map((text) => ({ text }))];
  });
}

/** The documents as these purges would have left them. The same object, if they hold nothing that was erased. */
export function withoutPurged(purges: readonly Purge[], documents: Documents): Documents {
  // One at a time, as a later purge saw the lines as the earlier ones left them.
  let result = documents;
  for (const purge of purges) {
    for (const redaction of findPurged([purge], result)) {
      result = new Redactor(redaction).content({ documents: result })?.documents ?? result;
    }
  }
  return result;
}

/** Those of `names` that hold something that these purges erased. */
export function namesWithPurged(purges: readonly Purge[], documents: Documents, names: string[]): string[] {
  const cleaned = withoutPurged(purges, new Map(names.map((name) => [name, documents.get(name) ?? ""])));
  return names.filter((name) => cleaned.get(name) !== documents.get(name));
}

function purgedTexts({ id, lines }: Purge, documents: Documents): string[] {
  const byLength = new Map<number, PurgedLine[]>();
  for (const line of lines) byLength.set(line[0], [...(byLength.get(line[0]) ?? []), line]);
  const slowHashes = new Map<string, string>();
  for (const source of lines.length > 0 ? [...documents].flat() : []) {
    let previous = "";
    for (let at = 0, end = 0; at < source.length; at = end + 1) {
      end = lineEnd(source, at);
      for (const [, column, length, tag] of byLength.get(lineLength(source, at, end)) ?? []) {
        const upToEnd = source.slice(at, at + column + length);
        if (tag + upToEnd === previous) continue;
        previous = tag + upToEnd;
        const text = upToEnd.slice(column);
        if (slowHashes.has(text) || lineTag(id, upToEnd, 0, column, upToEnd.length) !== tag) continue;
        slowHashes.set(text, slowHash(id, text));
      }
    }
  }
  return [...slowHashes].filter(([, slow]) => lines.some((line) => line[4] === slow)).map(([text]) => text);
}
