import { posix } from "node:path";
import { encodedBytes, fileOf, SQLITE_HEADER } from "../text/binary-form.js";
import { Text } from "../text/text.js";
import type { Attributes, Content, FileAttributes } from "./attributes.js";
import { checkTotalBytes, documentsOf, textsOf } from "./documents.js";
import { LEGACY_ENCODINGS, type Span, type Spelling, spellingOf, WIDE_ENCODINGS } from "./spellings.js";

export const MARK = "[purged]";
/** UTF-16 without a mark can be valid UTF-8, but then it is full of these. */
const CONTROLS = [0, 1, 2, 3, 4, 5, 6, 7, 8];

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
  readonly #spellings = new Map<string, Spelling>();
  readonly #last = new Map<string, [given: Text, redacted: Text]>();
  /** Names, mostly, which every version repeats. */
  readonly #strings = new Map<string, string>();

  constructor({ names = new Set(), text = "" }: Redaction) {
    this.#names = names;
    this.#text = text;
  }

  /** Where the text stands in UTF-8. */
  find(source: Text): Iterable<Span> {
    return this.#spelling().find(source);
  }

  /** For a name, a message or the like. */
  text(source: string): string {
    const redacted = this.#strings.get(source) ?? replaced(new Text(source), this.#spelling()).toString();
    this.#strings.set(source, redacted);
    return redacted;
  }

  /** Undefined if nothing changes. */
  content({ documents, attributes }: Content): Content | undefined {
    const names = new Set([...documents.keys(), ...(attributes?.keys() ?? [])]);
    for (const name of droppedNames(this.#names, { documents, attributes })) names.delete(name);
    const newNames = this.#newNames(names);
    const texts = textsOf(documents);
    const kept = [...texts].flatMap(([name, given]): [string, Text][] => {
      const newName = newNames.get(name);
      return newName === undefined ? [] : [[newName, this.#remembered(name, given)]];
    });
    const after = documentsOf(new Map(kept));
    const afterAttributes = attributes && this.#attributes(attributes, newNames);
    const same =
      after.size === documents.size &&
      afterAttributes?.size === attributes?.size &&
      kept.every(([name, text]) => texts.get(name) === text) &&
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

  /** The same object, if it holds nothing to erase. */
  #remembered(name: string, given: Text): Text {
    const [lastGiven, lastRedacted = given] = this.#last.get(name) ?? [];
    const known = lastRedacted === lastGiven ? given : lastRedacted;
    const result = given.equals(lastGiven) ? known : this.#document(given);
    this.#last.set(name, [given, result]);
    return result;
  }

  #document(document: Text): Text {
    if (this.#text === "") return document;
    const file = fileOf(document);
    if (file === document && !CONTROLS.some((control) => file.includes(control)))
      return replaced(file, this.#spelling());
    const legacy = file !== document && Buffer.byteLength(this.#text) > this.#text.length ? LEGACY_ENCODINGS : [];
    let result = file;
    for (const encoding of ["utf-8", ...WIDE_ENCODINGS, ...legacy]) result = replaced(result, this.#spelling(encoding));
    return result === file ? document : new Text([encodedBytes(result.bytes())]);
  }

  #spelling(encoding = "utf-8"): Spelling {
    const spelling = this.#spellings.get(encoding) ?? spellingOf(this.#text, encoding);
    this.#spellings.set(encoding, spelling);
    return spelling;
  }
}

/** Those asked for, the folders that they leave empty, and the links to either: a link holds a name, and a copy. */
function droppedNames(asked: ReadonlySet<string>, { documents, attributes = new Map() }: Content): Set<string> {
  const dropped = new Set([...asked].filter((name) => documents.has(name) || attributes.has(name)));
  if (dropped.size === 0) return dropped;
  const texts = textsOf(documents);
  const gone = [...dropped].map((name) => texts.get(name));
  const isCopy = (name: string): boolean => gone.some((text) => texts.get(name)?.equals(text));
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
function replaced(source: Text, { find, spell }: Spelling): Text {
  // A database opens only while every byte stays at its offset.
  const keepsLength = source.startsWith(SQLITE_HEADER);
  function* piecesOf(text: Text, mark: Buffer): Generator<Buffer> {
    let [done, size] = [0, text.size];
    for (const [start, end] of find(text)) {
      const filling = keepsLength && mark.length > 0 ? Buffer.alloc(end - start, spell(" ")) : mark;
      if (filling !== mark) mark.copy(filling);
      size += filling.length - (end - start);
      checkTotalBytes(size);
      yield* text.part(done, start).pieces;
      yield filling;
      done = end;
    }
    yield* text.part(done).pieces;
  }
  let result = source;
  for (let mark = MARK; !find(result).next().done; mark = "") result = Text.from(piecesOf(result, spell(mark)));
  return result;
}
