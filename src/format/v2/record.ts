import * as z from "zod/mini";
import type { Signature, Signer } from "../../crypto/signing.js";
import { type Content, encodeKinds, kindsDigest } from "../attributes.js";
import { sortedNames } from "../documents.js";
import { canonicalJson, isObject, type JsonObject } from "../json.js";
import type { Text } from "../text.js";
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
  /** What the operations insert, back to back. */
  payload: Buffer;
  /** The header line and the payload. */
  bytes: Buffer;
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

export function encodeRecord(
  seq: number,
  base: boolean,
  description: Description,
  docs: Operation[],
  payload: Text[],
): Buffer {
  const header = jsonLine({ seq, base: base || undefined, ...description, docs });
  // Texts go straight into place, or a base would be held twice.
  const bytes = Buffer.alloc(header.length + payloadLength(docs));
  let at = header.copy(bytes);
  for (const text of payload) {
    text.copyTo(bytes, at);
    at += text.size;
  }
  return bytes;
}

function payloadLength(docs: Operation[]): number {
  return docs.reduce((total, operation) => total + (typeof operation[2] === "number" ? operation[2] : 0), 0);
}

/** Records that stand back to back. Those before any damage are yielded before it is thrown. */
export function* decodeRecords(bytes: Buffer, what: string): Generator<StoredRecord> {
  for (let rest = bytes; rest.length > 0; ) {
    const [{ seq, base, docs, ...description }, after] = takeLine(rest, headerSchema, what);
    const length = payloadLength(docs);
    if (length > after.length) throw damaged(what, "a record is cut short");
    const size = rest.length - after.length + length;
    const payload = after.subarray(0, length);
    yield { seq, base: base === true, description, operations: docs, payload, bytes: rest.subarray(0, size) };
    rest = rest.subarray(size);
  }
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
