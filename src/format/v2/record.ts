import * as z from "zod/mini";
import type { Signature, Signer } from "../../crypto/signing.js";
import { sizeOf } from "../../limits.js";
import { Text } from "../../text/text.js";
import { type Content, encodeKinds, kindsDigest } from "../attributes.js";
import { sortedNames } from "../documents.js";
import { canonicalJson, isObject, type JsonObject } from "../json.js";
import type { Manifest } from "../v1/manifest.js";
import { damaged, FORMAT_2, jsonLine, takeLine } from "./framing.js";

/** What a signature covers. Members from later versions stay in it. */
export interface Meta extends JsonObject {
  snapshot_id: string;
  created_at: string;
  plaintext_sha256: string;
  byte_size: number;
  message?: string | undefined;
  origin?: unknown;
  side?: unknown;
}

/** All of a snapshot but its documents. It says nothing of storage, so it survives repacking. */
export interface Description extends JsonObject {
  meta: Meta;
  signature?: Signature | undefined;
  /** With a signature made in format 1: the other members of the manifest that it covers. */
  manifest?: JsonObject | undefined;
  /** Outside `meta`, since they depend on the record before. */
  attributes?: unknown;
}

export type Operation =
  | [name: string, kind: "put", length: number]
  | [name: string, kind: "splice" | "patch", length: number, head: number, tail: number]
  | [name: string, kind: "copy", from: string]
  | [name: string, kind: "remove"];

export interface StoredRecord {
  seq: number;
  /** It holds every document, rather than the changes since the record before it. */
  base: boolean;
  description: Description;
  operations: Operation[];
  /** One for each operation that has a length. */
  inserts(): Text[];
  /** Back to back, these are its bytes: the header line and the inserts. */
  parts: Text[];
  size: number;
}

type Header = Description & { seq: number; base?: boolean; docs: Operation[] };

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;
const hasStrings = (value: JsonObject, ...keys: string[]): boolean =>
  keys.every((key) => typeof value[key] === "string");

export function isSignature(value: unknown): value is Signature {
  return isObject(value) && hasStrings(value, "alg", "key_id", "sig");
}

function isOperation(value: unknown): value is Operation {
  if (!Array.isArray(value) || typeof value[0] !== "string") return false;
  const kind: unknown = value[1];
  if (kind === "splice" || kind === "patch") return isCount(value[2]) && isCount(value[3]) && isCount(value[4]);
  return kind === "put" ? isCount(value[2]) : kind === "copy" ? typeof value[2] === "string" : kind === "remove";
}

// One predicate rather than an object schema: a chain has thousands of these, read on every run.
const headerSchema = z.custom<Header>((header) => {
  if (!isObject(header) || !isCount(header.seq) || !isObject(header.meta)) return false;
  const { meta, signature, manifest, docs } = header;
  return (
    hasStrings(meta, "snapshot_id", "created_at", "plaintext_sha256") &&
    isCount(meta.byte_size) &&
    typeof (meta.message ?? "") === "string" &&
    (signature === undefined || isSignature(signature)) &&
    (manifest === undefined || isObject(manifest)) &&
    Array.isArray(docs) &&
    docs.every(isOperation)
  );
});

/** Its header is as a reader will find it. It shares the texts of `inserts`, or a base would be held twice. */
export function newRecord(
  seq: number,
  base: boolean,
  description: Description,
  docs: Operation[],
  inserts: Text[],
): StoredRecord {
  const line = jsonLine({ seq, base: base || undefined, ...description, docs });
  const [header] = takeLine(line, headerSchema, "A new record");
  const sizes = inserts.map(({ size }) => size);
  if (insertLengths(header.docs).join() !== sizes.join()) throw new Error("A new record misstates its lengths.");
  return recordOf(header, [new Text([line]), ...inserts], () => inserts);
}

/** Records that stand back to back. Those before any damage are yielded before it is thrown. */
export function* decodeRecords(bytes: Buffer, what: string): Generator<StoredRecord> {
  for (let rest = bytes; rest.length > 0; ) {
    const [header, payload] = takeLine(rest, headerSchema, what);
    const length = insertLengths(header.docs).reduce((total, one) => total + one, 0);
    if (length > payload.length) throw damaged(what, "a record is cut short");
    const size = rest.length - payload.length + length;
    yield recordOf(header, [new Text([rest.subarray(0, size)])], () => cut(payload, insertLengths(header.docs)));
    rest = rest.subarray(size);
  }
}

function recordOf({ seq, base, docs, ...description }: Header, parts: Text[], inserts: () => Text[]): StoredRecord {
  return { seq, base: base === true, description, operations: docs, inserts, parts, size: sizeOf(parts) };
}

function insertLengths(docs: Operation[]): number[] {
  return docs.map((operation) => operation[2]).filter((length) => typeof length === "number");
}

function cut(payload: Buffer, lengths: number[]): Text[] {
  let end = 0;
  return lengths.map((length) => {
    end += length;
    return new Text([payload.subarray(end - length, end)]);
  });
}

export function signedText({ meta, manifest }: Description, label: string, docNames: () => string[]): string {
  if (manifest) return canonicalJson({ doc_names: docNames(), ...manifest, ...meta, label });
  return canonicalJson({ ...meta, format: FORMAT_2, label });
}

/** Signed if there is a signer. */
export function describe(given: Meta, content: Content, label: string, signer: Signer | undefined): Description {
  const { documents, attributes } = content;
  const attributes_sha256 = signer && attributes && kindsDigest(encodeKinds(sortedNames(documents), attributes));
  const meta = { ...given, attributes_sha256 };
  return { meta, signature: signer?.sign(signedText({ meta }, label, () => [])) };
}

/** A format 1 snapshot, with what its signature needs. `docNames` are those of its documents, sorted. */
export function describeManifest(source: Manifest, docNames: string[]): Description {
  const { snapshot_id, created_at, plaintext_sha256, byte_size, signature, label: _, doc_names, ...others } = source;
  const message = typeof others.message === "string" ? others.message : undefined;
  const meta = { snapshot_id, created_at, plaintext_sha256, byte_size, message };
  if (others.origin !== undefined) Object.assign(meta, { origin: others.origin });
  if (!signature) return { meta };
  const manifest: JsonObject = { ...others };
  if (message !== undefined) delete manifest.message;
  delete manifest.origin;
  if (JSON.stringify(doc_names) !== JSON.stringify(docNames)) manifest.doc_names = doc_names;
  // An undefined member would hide one of the manifest's.
  if (message === undefined) delete meta.message;
  return { meta, signature, manifest };
}
