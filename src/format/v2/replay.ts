import { MAX_DOCUMENTS_BYTES, MB } from "../../limits.js";
import type { Text } from "../../text/text.js";
import type { Content } from "../attributes.js";
import { digestOf } from "../canonical.js";
import { changesBetween, type Documents, documentsOf, sortedNames, textsOf } from "../documents.js";
import { byCodePoint } from "../json.js";
import { named, twinsOf } from "../twins.js";
import { applyEdit, findEdit } from "./delta.js";
import { damaged } from "./framing.js";
import { byLikeness } from "./likeness.js";
import { type Description, type Meta, newRecord, type Operation, type StoredRecord } from "./record.js";
import { extendLog, readAttributes, type TimeLog, writeAttributes } from "./record-attributes.js";

/** Shorter texts are not worth looking for under another name. */
const MIN_COPIED_BYTES = 256;

/** The documents that a chain's records add up to, one record after another. */
export class Replay {
  #texts = new Map<string, Text>();
  #size = 0;
  #documents: Documents | undefined;
  #times: TimeLog | undefined;

  /** The bytes of all documents. */
  get size(): number {
    return this.#size;
  }

  clone(): Replay {
    const copy = new Replay();
    copy.#texts = new Map(this.#texts);
    copy.#size = this.#size;
    copy.#documents = this.#documents;
    copy.#times = this.#times;
    return copy;
  }

  names(): string[] {
    return sortedNames(this.#texts);
  }

  text(name: string): Text | undefined {
    return this.#texts.get(name);
  }

  documents(): Documents {
    this.#documents ??= documentsOf(new Map(this.#texts));
    return this.#documents;
  }

  /** Throws unless the documents are those that `meta` describes. */
  verify(meta: Meta): void {
    const { plaintext_sha256, byte_size } = digestOf(this.documents());
    if (plaintext_sha256 === meta.plaintext_sha256 && byte_size === meta.byte_size) return;
    throw damaged(subjectOf(meta), "its content does not match its sha256");
  }

  /** `description` is that of the record applied last. */
  content(description: Description): Content {
    return { documents: this.documents(), attributes: readAttributes(description, this.names(), this.#times) };
  }

  apply({ base, operations, inserts, description }: StoredRecord): void {
    const { meta } = description;
    if (base) {
      this.#times = undefined;
      this.#texts = new Map();
      this.#size = 0;
    }
    this.#documents = undefined;
    let made = 0;
    const inserted = inserts().values();
    // Every operation reads the documents as they were before this record.
    const results = operations.map((operation): [string, Text | undefined] => {
      const text = this.#outcome(operation, inserted);
      if (text === null) throw damaged(subjectOf(meta), "its changes do not fit the snapshot before it");
      made += text?.size ?? 0;
      if (made > MAX_DOCUMENTS_BYTES) throw tooLarge(meta);
      return [operation[0], text];
    });
    // A base is stored in the order that compresses best.
    if (base) results.sort(([left], [right]) => byCodePoint(left, right));
    for (const [name, text] of results) {
      this.#size += (text?.size ?? 0) - (this.#texts.get(name)?.size ?? 0);
      if (text) this.#texts.set(name, text);
      else this.#texts.delete(name);
    }
    if (this.#size > MAX_DOCUMENTS_BYTES) throw tooLarge(meta);
    this.#times = extendLog(this.#times, description, this.#texts);
  }

  /** Encodes the next record, and applies it as a reader would, to prove that it yields `documents`. */
  extend(seq: number, given: Description, { documents, attributes }: Content, base: boolean): StoredRecord {
    const stored = attributes && writeAttributes(sortedNames(documents), attributes, base ? undefined : this.#times);
    const description = { ...given, attributes: stored };
    const before: Documents = base ? new Map() : this.documents();
    const { added, modified, removed } = changesBetween(before, documents);
    const texts = textsOf(documents);
    const operations: Operation[] = removed.map((name) => [name, "remove"]);
    const inserts: Text[] = [];
    const written = named([...modified, ...added], texts);
    const sources = named([...removed, ...modified], this.#texts).filter(([, { size }]) => size >= MIN_COPIED_BYTES);
    const twins = twinsOf(written, sources);
    for (const [name, text] of base ? byLikeness(written) : written) {
      const from = twins.get(name);
      if (from !== undefined) {
        operations.push([name, "copy", from]);
        continue;
      }
      const old = base ? undefined : this.#texts.get(name);
      const edit = old && findEdit(old, text);
      inserts.push(edit?.payload ?? text);
      operations.push(edit ? [name, edit.kind, edit.payload.size, edit.head, edit.tail] : [name, "put", text.size]);
    }
    const record = newRecord(seq, base, description, operations, inserts);
    this.apply(record);
    const isRight = ([name, text]: readonly [string, Text]): boolean =>
      text.isWellFormed() && text.equals(this.#texts.get(name));
    if (this.#texts.size !== documents.size || !written.every(isRight)) {
      throw new Error("A new record does not decode to its input.");
    }
    this.#documents = documents;
    return record;
  }

  /** Undefined for a removal; null if it does not fit. */
  #outcome(operation: Operation, inserted: Iterator<Text, undefined>): Text | undefined | null {
    const old = this.#texts.get(operation[0]);
    switch (operation[1]) {
      case "put":
        return inserted.next().value ?? null;
      case "copy":
        return this.#texts.get(operation[2]) ?? null;
      case "remove":
        return old ? undefined : null;
      default: {
        const [, kind, , head, tail] = operation;
        const payload = inserted.next().value;
        return old && payload ? applyEdit(old, { kind, head, tail, payload }) : null;
      }
    }
  }
}

export function subjectOf(meta: Meta): string {
  return `Snapshot ${meta.snapshot_id.slice(0, 40).replace(/[^\w-]/g, "?")}`;
}

function tooLarge(meta: Meta): Error {
  return damaged(subjectOf(meta), `it would inflate past ${MAX_DOCUMENTS_BYTES / MB} MB`);
}
