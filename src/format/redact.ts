import { posix } from "node:path";
import { bytesInBinaryForm, documentOf } from "../text/binary-form.js";
import type { Attributes, Content, FileAttributes } from "./attributes.js";
import type { Documents } from "./documents.js";
import { LEGACY_ENCODINGS, type Span, type Spelling, spellingOf, WIDE_ENCODINGS } from "./spellings.js";

export const MARK = "[purged]";
const SQLITE_HEADER = "SQLite format 3\0";
/** UTF-16 without a mark can be valid UTF-8, but then it is full of these. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const CONTROL = /[\0-\x08]/;

export interface Redaction {
  /** Documents to drop. */
  names?: ReadonlySet<string>;
  /** Text to erase from documents, and from all that describes them. */
  text?: string | undefined;
}

/** A purge of a local copy, which may have names that the vault has not. */
export interface LocalPurge {
  /** Those of the known names that are to go. */
  namesAmong(known: ReadonlySet<string>): string[];
  text?: string | undefined;
}

/** Redacts one version after another, and redoes only the documents that differ from the last. */
export class Redactor {
  readonly #names: ReadonlySet<string>;
  readonly #text: string;
  readonly #spellings = new Map<string | undefined, Spelling>();
  readonly #last = new Map<string, [given: string, redacted: string]>();

  constructor({ names = new Set(), text = "" }: Redaction) {
    this.#names = names;
    this.#text = text;
  }

  /** Where the text stands in a string. */
  find(source: string): Iterable<Span> {
    return this.#spelling().find(source);
  }

  /** For a name, a message or the like. */
  text(source: string): string {
    return replaced(source, this.#spelling());
  }

  /** Undefined if nothing changes. */
  content({ documents, attributes }: Content): Content | undefined {
    const names = new Set([...documents.keys(), ...(attributes?.keys() ?? [])]);
    for (const name of droppedNames(this.#names, { documents, attributes })) names.delete(name);
    const newNames = this.#newNames(names);
    const kept = [...documents].flatMap(([name, given]): [string, string][] => {
      const newName = newNames.get(name);
      return newName === undefined ? [] : [[newName, this.#remembered(name, given)]];
    });
    const after: Documents = new Map(kept);
    const afterAttributes = attributes && this.#attributes(attributes, newNames);
    const same =
      after.size === documents.size &&
      afterAttributes?.size === attributes?.size &&
      kept.every(([name, text]) => documents.get(name) === text) &&
      [...(attributes ?? [])].every(
        ([name, { link }]) => newNames.get(name) === name && afterAttributes?.get(name)?.link === link,
      );
    return same ? undefined : { documents: after, attributes: afterAttributes };
  }

  #newNames(names: ReadonlySet<string>): Map<string, string> {
    const newNames = new Map<string, string>();
    const taken = new Set(names);
    for (const name of names) {
      let kept = this.text(name);
      // Two names may become one, and neither document may be lost for it.
      for (let copy = 2; kept !== name && taken.has(kept); copy++) kept = this.text(`${this.text(name)}~${copy}`);
      taken.add(kept);
      newNames.set(name, kept);
    }
    return newNames;
  }

  #attributes(attributes: Attributes, newNames: ReadonlyMap<string, string>): Attributes {
    const kept = new Map<string, FileAttributes>();
    for (const [name, file] of attributes) {
      const newName = newNames.get(name);
      if (newName !== undefined) kept.set(newName, file.link ? { ...file, link: this.text(file.link) } : file);
    }
    return kept;
  }

  #remembered(name: string, given: string): string {
    const [lastGiven, lastRedacted] = this.#last.get(name) ?? [];
    const result = given === lastGiven && lastRedacted !== undefined ? lastRedacted : this.#document(given);
    this.#last.set(name, [given, result]);
    return result;
  }

  #document(document: string): string {
    if (this.#text === "") return document;
    const binary = bytesInBinaryForm(document);
    if (!binary && !CONTROL.test(document)) return this.text(document);
    const bytes = (binary ?? Buffer.from(document)).toString("latin1");
    const legacy = binary && Buffer.byteLength(this.#text) > this.#text.length ? LEGACY_ENCODINGS : [];
    let result = bytes;
    for (const encoding of ["utf-8", ...WIDE_ENCODINGS, ...legacy]) result = replaced(result, this.#spelling(encoding));
    return result === bytes ? document : documentOf(Buffer.from(result, "latin1"));
  }

  #spelling(encoding?: string): Spelling {
    const spelling = this.#spellings.get(encoding) ?? spellingOf(this.#text, encoding);
    this.#spellings.set(encoding, spelling);
    return spelling;
  }
}

/** Those asked for, the folders that they leave empty, and the links to either: a link holds a name, and a copy. */
function droppedNames(asked: ReadonlySet<string>, { documents, attributes = new Map() }: Content): Set<string> {
  const dropped = new Set([...asked].filter((name) => documents.has(name) || attributes.has(name)));
  if (dropped.size === 0) return dropped;
  const texts = new Set([...dropped].map((name) => documents.get(name)));
  const isCopy = (name: string): boolean => documents.has(name) && texts.has(documents.get(name));
  for (const [name, { link }] of attributes) if (link && isCopy(name)) dropped.add(name);
  const isEmptied = (folder: string): boolean => {
    const within = [...documents.keys()].filter((name) => name.startsWith(folder));
    return within.length > 0 && within.every((name) => dropped.has(name));
  };
  for (const [name, { link }] of attributes) {
    const folder = link && !documents.has(name) ? posix.join(posix.dirname(name), link, "/") : name;
    if (folder.endsWith("/") && isEmptied(folder)) dropped.add(name);
  }
  return dropped;
}

/** `source` with a mark in place of each occurrence. Never forms a new one. */
function replaced(source: string, { find, spell }: Spelling): string {
  // A database opens only while every byte stays at its offset.
  const keepsLength = source.startsWith(SQLITE_HEADER);
  let result = source;
  for (let mark = MARK; ; mark = "") {
    const spelled = spell(mark);
    const pieces: string[] = [];
    let done = 0;
    for (const [start, end] of find(result)) {
      const length = end - start;
      pieces.push(
        result.slice(done, start),
        keepsLength && mark ? spelled.padEnd(length, spell(" ")).slice(0, length) : spelled,
      );
      done = end;
    }
    if (done === 0) return result;
    result = pieces.join("") + result.slice(done);
  }
}
