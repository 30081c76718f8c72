import { createHash } from "node:crypto";
import { ColonyMemoryError, invalidArguments, quote } from "../errors.js";
import { MAX_CANONICAL_BYTES, MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES, MAX_NAME_BYTES, MB } from "../limits.js";
import { byCodePoint } from "./json.js";

/** Text by name. A Map, since `__proto__` and `10` are ordinary names. */
export type Documents = ReadonlyMap<string, string>;

/** Of the documents' canonical JSON, in every format. */
export interface Digest {
  plaintext_sha256: string;
  byte_size: number;
}

export function sortedNames(documents: ReadonlyMap<string, unknown>): string[] {
  return [...documents.keys()].sort(byCodePoint);
}

/** Longer texts are escaped in slices, so that no copy of a huge document is ever held. */
const SLICE_LENGTH = 1 << 20;

/** The documents' canonical JSON, piece by piece. */
export function* canonicalPieces(documents: Documents): Generator<string> {
  let separator = "";
  yield "{";
  for (const name of sortedNames(documents)) {
    const text = documents.get(name) ?? "";
    const key = `${separator}${JSON.stringify(name)}:`;
    separator = ",";
    if (text.length <= SLICE_LENGTH) {
      yield key;
      yield JSON.stringify(text);
      continue;
    }
    yield `${key}"`;
    for (let start = 0; start < text.length; ) {
      const splitsPair = (text.codePointAt(start + SLICE_LENGTH - 1) ?? 0) > 0xffff;
      const end = start + SLICE_LENGTH + (splitsPair ? 1 : 0);
      yield JSON.stringify(text.slice(start, end)).slice(1, -1);
      start = end;
    }
    yield '"';
  }
  yield "}";
}

export function digestOf(documents: Documents): Digest {
  const hash = createHash("sha256");
  let size = 0;
  let scratch = Buffer.alloc(0);
  for (const piece of canonicalPieces(documents)) {
    // Through one buffer, which spares measuring each piece and leaves no garbage.
    if (scratch.length < 3 * piece.length) scratch = Buffer.allocUnsafe(4 * piece.length);
    const bytes = scratch.subarray(0, scratch.write(piece));
    size += bytes.length;
    if (size > MAX_CANONICAL_BYTES) throw tooLarge(`As JSON, the documents pass ${MAX_CANONICAL_BYTES / MB} MB.`);
    hash.update(bytes);
  }
  return { plaintext_sha256: `sha256:${hash.digest("hex")}`, byte_size: size };
}

export function totalBytes(documents: Documents): number {
  let total = 0;
  for (const text of documents.values()) total += Buffer.byteLength(text);
  return total;
}

/** Refuses what could not be stored exactly, or is past a limit. */
export function checkDocuments(documents: Documents): void {
  if (documents.size > MAX_DOCUMENTS) {
    throw tooLarge(`There are ${documents.size} documents; the limit is ${MAX_DOCUMENTS}.`);
  }
  checkTotalBytes(totalBytes(documents));
  for (const [name, text] of documents) {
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
  return new ColonyMemoryError(
    "INVALID_ARGS",
    `${where} holds a lone surrogate (half of a character, \\ud800 to \\udfff), which UTF-8 cannot store. ` +
      "The text was probably cut inside an emoji; send the whole character.",
  );
}

function tooLarge(problem: string): ColonyMemoryError {
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Split the memory over several labels.`);
}

/** Names, each list sorted. */
export interface Changes {
  added: string[];
  modified: string[];
  removed: string[];
}

/** Works on texts, or on anything that stands for a version of each. */
export function changesBetween<T>(before: ReadonlyMap<string, T>, after: ReadonlyMap<string, T>): Changes {
  const changes: Changes = { added: [], modified: [], removed: [] };
  for (const [name, version] of after) {
    if (before.get(name) !== version) (before.has(name) ? changes.modified : changes.added).push(name);
  }
  for (const name of before.keys()) if (!after.has(name)) changes.removed.push(name);
  for (const names of Object.values(changes)) names.sort(byCodePoint);
  return changes;
}

/** The `documents` argument, checked. */
export function givenDocuments(given: Record<string, unknown>): Documents {
  const documents = new Map<string, string>();
  // Object.entries takes several times as long on a large object.
  for (const name of Object.keys(given)) {
    const text = given[name];
    if (typeof text !== "string") {
      const advice = text === null ? " null removes a document only in a backup with merge." : "";
      throw invalidArguments(`documents: the text of ${quote(name)} must be a string.${advice}`);
    }
    documents.set(name, text);
  }
  checkDocuments(documents);
  return documents;
}
