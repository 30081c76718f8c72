// What a purge leaves in the root, so that a machine with an old copy can recognise what was erased.
// It holds salted hashes only. See "Purges" in docs/format-2.md for what they give away.
import { scryptSync } from "node:crypto";
import { randomHex, sha256Of } from "../crypto/hash.js";
import { lineEnd } from "../text/lines.js";
import { sameText, Text } from "../text/text.js";
import { offsetAfter, stringLength } from "../text/utf8.js";
import { type Documents, documentsOf, type Texts, textsOf } from "./documents.js";
import { Redactor } from "./redact.js";
import { named } from "./twins.js";
import type { Purge, PurgedLine } from "./v2/root.js";

export type { Purge };

const MAX_PURGES = 32;
const MAX_LINES = 64;
const MAX_DOCUMENTS = 256;
/** Each costs a slow hash. */
const MAX_SPELLINGS = 16;
/** From the end of a line backwards. */
const ENDINGS = [..."\n\r,"].map((character) => character.charCodeAt(0));

const hash = (id: string, bytes: Buffer, digits: number): string => sha256Of([id, bytes]).slice(0, digits);
/** Slow, as the text may be a password. */
const slowHash = (id: string, text: string): string => scryptSync(text, id, 12).toString("hex");
const documentHash = (id: string, name: string, text: Text): string =>
  sha256Of([`${id}${name}\0`, ...text.pieces]).slice(0, 16);

/** Spares a reader nearly every slow hash, and a guesser only 255 of 256. */
function lineTag(id: string, source: Buffer, first: number, start: number, end: number): string {
  return hash(id, source.subarray(first, start), 4) + hash(id, source.subarray(start, end), 2);
}

/** As a string, without its line end, and without a last comma, which a line of JSON gains and loses with its neighbours. */
function lineLength(source: Buffer, start: number, end: number): number {
  let last = end;
  for (const byte of ENDINGS) if (last > start && source[last - 1] === byte) last--;
  return stringLength(source, start, last);
}

/** Collects the record of one purge from the versions that it changes, oldest first. The newest finds are kept. */
export class PurgeRecorder {
  readonly #id = randomHex(8);
  readonly #lines = new Map<string, PurgedLine>();
  readonly #documents = new Set<string>();
  readonly #slowHashes = new Map<string, string>();
  #last: Texts | undefined;

  constructor(
    private readonly redactor: Redactor,
    private readonly names: ReadonlySet<string> | undefined,
  ) {}

  see(documents: Documents): void {
    const texts = textsOf(documents);
    for (const [name, text] of texts) {
      if (text.equals(this.#last?.get(name))) continue;
      if (this.names?.has(name)) this.#documents.add(documentHash(this.#id, name, text));
      for (const source of [new Text(name), text]) this.#seeLines(source);
    }
    this.#last = texts;
  }

  /** `purges` with this one as the last, if it has changed anything. */
  addTo(purges: Purge[] | undefined): Purge[] | undefined {
    const lines = [...this.#lines.values()].slice(-MAX_LINES);
    const documents = [...this.#documents].slice(-MAX_DOCUMENTS);
    if (this.#last === undefined) return purges;
    const others = purges?.filter(({ id }) => id !== this.#id) ?? [];
    return [...others, { id: this.#id, lines, documents }].slice(-MAX_PURGES);
  }

  #seeLines(text: Text): void {
    let [seenTo, count] = [0, 0];
    for (const [start, end] of this.redactor.find(text)) {
      // Only a line's first occurrence, or the hash of what precedes it would cover the text.
      if (start < seenTo) continue;
      if (++count > MAX_LINES) return;
      const spelled = text.part(start, end).toString();
      if (!this.#slowHashes.has(spelled) && this.#slowHashes.size === MAX_SPELLINGS) continue;
      const slow = this.#slowHashes.get(spelled) ?? slowHash(this.#id, spelled);
      this.#slowHashes.set(spelled, slow);
      const first = text.lineStart(start);
      seenTo = text.lineEnd(start);
      const line = text.part(first, Math.max(seenTo, end)).withBytes((source): PurgedLine => {
        const tag = lineTag(this.#id, source, 0, start - first, end - first);
        return [
          lineLength(source, 0, seenTo - first),
          stringLength(source, 0, start - first),
          spelled.length,
          tag,
          slow,
        ];
      });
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
  const texts = textsOf(documents);
  return purges.flatMap((purge) => {
    const hashes = new Set(purge.documents);
    const isDropped = ([name, text]: [string, Text]): boolean => hashes.has(documentHash(purge.id, name, text));
    const names = new Set(hashes.size > 0 ? [...texts].filter(isDropped).map(([name]) => name) : []);
    return [...(names.size > 0 ? [{ names }] : []), ...purgedTexts(purge, texts).map((text) => ({ text }))];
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
  const texts = textsOf(documents);
  const cleaned = textsOf(withoutPurged(purges, documentsOf(new Map(named(names, texts)))));
  return names.filter((name) => !sameText(cleaned.get(name), texts.get(name)));
}

function purgedTexts({ id, lines }: Purge, texts: Texts): string[] {
  const byLength = new Map<number, PurgedLine[]>();
  for (const line of lines) byLength.set(line[0], [...(byLength.get(line[0]) ?? []), line]);
  const slowHashes = new Map<string, string>();
  const search = (source: Buffer): void => {
    let previous = { tag: "", upToEnd: source.subarray(0, 0) };
    for (let at = 0, next = 0; at < source.length; at = next) {
      next = lineEnd(source, at);
      for (const [, column, length, tag] of byLength.get(lineLength(source, at, next)) ?? []) {
        const start = offsetAfter(source, at, column);
        const end = offsetAfter(source, start, length);
        const upToEnd = source.subarray(at, end);
        if (tag === previous.tag && upToEnd.equals(previous.upToEnd)) continue;
        previous = { tag, upToEnd };
        const text = source.toString("utf8", start, end);
        if (!slowHashes.has(text) && lineTag(id, source, at, start, end) === tag)
          slowHashes.set(text, slowHash(id, text));
      }
    }
  };
  for (const [name, text] of lines.length > 0 ? texts : [])
    for (const source of [new Text(name), text]) source.withBytes(search);
  return [...slowHashes].filter(([, slow]) => lines.some((line) => line[4] === slow)).map(([text]) => text);
}
