import { gunzipSync, gzipSync } from "node:zlib";
import { sha256Hex } from "../../crypto/hash.js";
import type { Signer } from "../../crypto/signing.js";
import { ColonyMemoryError, isOutOfMemory } from "../../errors.js";
import { MAX_CANONICAL_BYTES, MAX_DOCUMENTS_BYTES, MAX_FILE_BYTES, MB, sizeOf } from "../../limits.js";
import { release } from "../../release.js";
import { Text } from "../../text/text.js";
import { type Digest, writeCanonical } from "../canonical.js";
import { type Documents, documentsOf, sortedNames, type Texts, textsOf } from "../documents.js";
import { type JsonObject, parseObject } from "../json.js";
import { outlineOf } from "../json-texts.js";
import { damagedSnapshot, FORMAT_1, type Manifest, signedText, unsupported } from "./manifest.js";
import { partName } from "./names.js";

const CODEC = "gzip+base64";
/** 700,000 characters of base64. */
const PART_BYTES = 525_000;

export interface EncodedSnapshot {
  manifest: Manifest;
  manifestContent: string;
  parts: { name: string; content: string }[];
}

export interface SnapshotHeader extends Digest, JsonObject {
  label: string;
  snapshot_id: string;
  created_at: string;
}

export function encodeSnapshot(documents: Documents, header: SnapshotHeader, signer?: Signer): EncodedSnapshot {
  const { label, snapshot_id } = header;
  const plaintext = Buffer.allocUnsafe(header.byte_size);
  let written = 0;
  writeCanonical(documents, (block) => {
    written += block.copy(plaintext, written);
  });
  // One chunk for everything spares zlib a final copy.
  const compressed = gzipSync(plaintext, { chunkSize: Math.min(plaintext.length, MAX_DOCUMENTS_BYTES) + 1024 });
  release(plaintext);
  const parts = Array.from({ length: Math.ceil(compressed.length / PART_BYTES) }, (_, seq) => ({
    name: partName(label, snapshot_id, seq),
    content: JSON.stringify({
      format: FORMAT_1,
      snapshot_id,
      seq,
      b64: compressed.toString("base64", seq * PART_BYTES, (seq + 1) * PART_BYTES),
    }),
  }));
  const blob_chars = 4 * Math.ceil(compressed.length / 3);
  release(compressed);
  const manifest: Manifest = {
    format: FORMAT_1,
    ...header,
    codec: CODEC,
    doc_names: sortedNames(documents),
    part_count: parts.length,
    part_files: parts.map((part) => part.name),
    blob_chars,
  };
  if (signer) manifest.signature = signer.sign(signedText(manifest));
  const manifestContent = JSON.stringify(manifest);
  if (Buffer.byteLength(manifestContent) > MAX_FILE_BYTES) {
    const problem = "Format 1 lists every document name in one file, and these names pass its limit of 1 MB.";
    throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Split the memory over several labels.`);
  }
  checkDecodes(manifest, parts);
  return { manifest, manifestContent, parts };
}

function checkDecodes(manifest: Manifest, parts: EncodedSnapshot["parts"]): void {
  const contents = parts.map(({ content }) => content);
  for (const text of textsOf(decodeSnapshot(manifest, contents)).values()) {
    if (text.size > MB) release(text.bytes());
  }
}

/** The files to fetch. Checks first that the manifest is this snapshot's, and asks for nothing unbounded. */
export function partsOf(manifest: Manifest, label: string, snapshotId: string): string[] {
  if (manifest.snapshot_id !== snapshotId || manifest.label !== label) {
    throw damagedSnapshot(snapshotId, "its manifest belongs to another snapshot or label");
  }
  if (manifest.codec !== CODEC) throw unsupported(snapshotId, manifest.codec);
  if (manifest.byte_size > MAX_CANONICAL_BYTES) throw inflatesTooFar(snapshotId);
  if (manifest.part_files.some((name, seq) => name !== partName(label, snapshotId, seq))) {
    throw damagedSnapshot(snapshotId, "its manifest names files that are not its parts");
  }
  return manifest.part_files;
}

/** `parts` holds the content of each of `part_files`. */
export function decodeSnapshot(manifest: Manifest, parts: string[]): Documents {
  const id = manifest.snapshot_id;
  const compressed = joinParts(parts, id);
  const plaintext = inflateExactly(compressed, manifest.byte_size);
  release(compressed);
  if (!plaintext) throw damagedSnapshot(id, `its content does not inflate to the stated ${manifest.byte_size} bytes`);
  if (`sha256:${sha256Hex(plaintext)}` !== manifest.plaintext_sha256) {
    throw damagedSnapshot(id, "its content does not match its sha256");
  }
  const texts = textsIn(plaintext);
  release(plaintext);
  if (!texts) throw damagedSnapshot(id, "its content is not a set of documents");
  if (sizeOf(texts.values()) > MAX_DOCUMENTS_BYTES) throw inflatesTooFar(id);
  return documentsOf(texts);
}

function joinParts(parts: string[], id: string): Buffer {
  const bytes = Buffer.allocUnsafe(parts.reduce((total, content) => total + Math.ceil(content.length * 0.75), 0));
  let [filled, rest] = [0, ""];
  for (const [seq, content] of parts.entries()) {
    const slice = parseObject(content)?.b64;
    if (typeof slice !== "string") throw damagedSnapshot(id, `part ${seq} cannot be read`);
    // A part may end within a group of four characters.
    const base64 = rest + slice;
    const whole = base64.length - (base64.length % 4);
    filled += bytes.write(base64.slice(0, whole), filled, "base64");
    rest = base64.slice(whole);
  }
  return bytes.subarray(0, filled + bytes.write(rest, filled, "base64"));
}

/** Null unless the JSON is `{name: text}`. */
function textsIn(json: Buffer): Texts | null {
  const outline = outlineOf(json, []);
  const fields = outline.fill(parseObject(outline.json));
  if (!fields) return null;
  const texts = new Map<string, Text>();
  for (const [name, text] of Object.entries(fields)) {
    if (typeof text === "string") texts.set(name, new Text(text));
    else if (text instanceof Text) texts.set(name, text);
    else return null;
  }
  return texts;
}

function inflatesTooFar(snapshotId: string): ColonyMemoryError {
  const problem = `Snapshot ${snapshotId} would inflate past the limit of ${MAX_DOCUMENTS_BYTES / MB} MB of documents.`;
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} It was left as it is.`);
}

/** Null if the bytes are not gzip, or do not inflate to exactly `size` bytes. Never allocates past `size`. */
function inflateExactly(compressed: Uint8Array, size: number): Buffer | null {
  // One chunk for everything spares zlib a final copy.
  const options = { maxOutputLength: Math.max(size, 1), chunkSize: Math.max(size + 1, 64) };
  try {
    const bytes = gunzipSync(compressed, options);
    return bytes.length === size ? bytes : null;
  } catch (error) {
    if (isOutOfMemory(error)) throw error;
    return null;
  }
}
