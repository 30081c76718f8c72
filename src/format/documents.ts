import { ColonyMemoryError, invalidArguments, quote } from "../errors.js";
import { MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES, MAX_NAME_BYTES, MB, sizeOf } from "../limits.js";
import { Text } from "../text/text.js";
import { byCodePoint } from "./json.js";

/** Text by name. A Map, since `__proto__` and `10` are ordinary names. */
export type Documents = ReadonlyMap<string, string>;

export type Texts = ReadonlyMap<string, Text>;

/** Documents that decode a text only when it is asked for. */
class Undecoded implements Documents {
  constructor(readonly texts: Texts) {}

  get size(): number {
    return this.texts.size;
  }

  has(name: string): boolean {
    return this.texts.has(name);
  }

  get(name: string): string | undefined {
    return this.texts.get(name)?.toString();
  }

  keys(): MapIterator<string> {
    return this.texts.keys();
  }

  *values(): MapIterator<string> {
    for (const text of this.texts.values()) yield text.toString();
  }

  *entries(): MapIterator<[string, string]> {
    for (const [name, text] of this.texts) yield [name, text.toString()];
  }

  [Symbol.iterator](): MapIterator<[string, string]> {
    return this.entries();
  }

  forEach(visit: (text: string, name: string, documents: Documents) => void): void {
    for (const [name, text] of this) visit(text, name, this);
  }
}

export function documentsOf(texts: Texts): Documents {
  return new Undecoded(texts);
}

export const isUndecoded = (value: unknown): value is Undecoded => value instanceof Undecoded;

/** For work on every document, which should decode none. */
export function textsOf(documents: Documents): Texts {
  if (isUndecoded(documents)) return documents.texts;
  const texts = new Map<string, Text>();
  for (const [name, text] of documents) texts.set(name, new Text(text));
  return texts;
}

export function sortedNames(documents: ReadonlyMap<string, unknown>): string[] {
  const names = [...documents.keys()];
  // The built-in order is much the quicker, and differs only beyond U+FFFF.
  return names.some((name) => /[\ud800-\udfff]/.test(name)) ? names.sort(byCodePoint) : names.sort();
}

export function totalBytes(documents: Documents): number {
  return sizeOf(textsOf(documents).values());
}

/** Refuses what could not be stored exactly, or is past a limit. */
export function checkDocuments(documents: Documents): void {
  if (documents.size > MAX_DOCUMENTS) {
    throw tooLarge(`There are ${documents.size} documents; the limit is ${MAX_DOCUMENTS}.`);
  }
  checkTotalBytes(totalBytes(documents));
  for (const [name, text] of textsOf(documents)) {
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
      const problem = `The name ${quote(name)} is longer than ${MAX_NAME_BYTES} bytes. Shorten it.`;
      throw new ColonyMemoryError("INPUT_TOO_LARGE", problem);
    }
    if (!name.isWellFormed()) throw loneSurrogate(`The name ${quote(name)}`);
    if (!text.isWellFormed()) throw loneSurrogate(`The document ${quote(name)}`);
  }
}

export function checkTotalBytes(bytes: number): void {
  if (bytes > MAX_DOCUMENTS_BYTES) throw tooLarge(`The documents pass the limit of ${MAX_DOCUMENTS_BYTES / MB} MB.`);
}

export function loneSurrogate(where: string): ColonyMemoryError {
  return invalidArguments(
    `${where} holds a lone surrogate (half of a character, \\ud800 to \\udfff), which UTF-8 cannot store. ` +
      "The text was probably cut inside an emoji; send the whole character.",
  );
}

export function tooLarge(problem: string): ColonyMemoryError {
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Split the memory over several labels.`);
}

/** Names, each list sorted. */
export interface Changes {
  added: string[];
  modified: string[];
  removed: string[];
}

export function changesBetween(older: Documents, newer: Documents): Changes {
  const [before, after] = [textsOf(older), textsOf(newer)];
  const changes: Changes = { added: [], modified: [], removed: [] };
  for (const [name, text] of after) {
    if (!text.equals(before.get(name))) (before.has(name) ? changes.modified : changes.added).push(name);
  }
  for (const name of before.keys()) if (!after.has(name)) changes.removed.push(name);
  for (const names of Object.values(changes)) names.sort(byCodePoint);
  return changes;
}

export const changedNames = ({ added, modified, removed }: Changes): string[] => [...added, ...modified, ...removed];

export function changesTo({ added, modified, removed }: Changes, counts: (name: string) => boolean): Changes {
  return { added: added.filter(counts), modified: modified.filter(counts), removed: removed.filter(counts) };
}

/** The `documents` argument, checked. A large request brings each text as a `Text`. */
export function givenDocuments(given: Record<string, unknown>): Documents {
  const texts = new Map<string, Text>();
  // Object.entries takes several times as long on a large object.
  for (const name of Object.keys(given)) {
    const text = given[name];
    if (typeof text !== "string" && !(text instanceof Text)) {
      const advice = text === null ? " null removes a document only in a backup with merge." : "";
      throw invalidArguments(`documents: the text of ${quote(name)} must be a string.${advice}`);
    }
    texts.set(name, text instanceof Text ? text : new Text(text));
  }
  const documents = documentsOf(texts);
  checkDocuments(documents);
  return documents;
}
