// A file as a document: its text, or a `data:` URL if it is not UTF-8 or would itself be taken for one.
import { isUtf8 } from "node:buffer";
import { release } from "../release.js";
import { Text } from "./text.js";

export const BINARY_PREFIX = "data:application/octet-stream;base64,";
export const SQLITE_HEADER = "SQLite format 3\0";
/** Of a file, for so much of its base64 at a time: all of it as a string would be another copy. */
const STEP_BYTES = 3 * 64 * 1024;

export function documentOf(bytes: Buffer): string {
  return encodedBytes(bytes).toString();
}

/** The exact inverse of `documentOf`. */
export function bytesOf(document: string): Buffer {
  return decodedBytes(Buffer.from(document));
}

/** The UTF-8 of a file's document. For ordinary text, that is the same buffer. */
export function encodedBytes(file: Buffer): Buffer {
  return needsBinaryForm(file) ? base64Between(BINARY_PREFIX, file, "") : file;
}

/** The UTF-8 of a text that has these bytes, in base64, between its `head` and its `foot`. */
export function base64Between(head: string, bytes: Buffer, foot: string): Buffer {
  const text = Buffer.allocUnsafe(Buffer.byteLength(head + foot) + 4 * Math.ceil(bytes.length / 3));
  let filled = text.write(head);
  for (let at = 0; at < bytes.length; at += STEP_BYTES) {
    filled += text.write(bytes.toString("base64", at, at + STEP_BYTES), filled, "latin1");
  }
  text.write(foot, filled);
  return text;
}

/** A file, from its document's UTF-8. The same buffer for ordinary text, and so for any `data:` URL that we would not have written. */
export function decodedBytes(document: Buffer): Buffer {
  if (document.toString("latin1", 0, BINARY_PREFIX.length) !== BINARY_PREFIX) return document;
  const room = Buffer.allocUnsafe(Math.ceil(((document.length - BINARY_PREFIX.length) * 3) / 4));
  let filled = 0;
  for (let at = BINARY_PREFIX.length; at < document.length; at += (4 * STEP_BYTES) / 3) {
    const encoded = document.toString("latin1", at, at + (4 * STEP_BYTES) / 3);
    const end = filled + room.write(encoded, filled, "base64");
    if (filled % 3 !== 0 || room.toString("base64", filled, end) !== encoded) return document;
    filled = end;
  }
  const file = room.subarray(0, filled);
  return needsBinaryForm(file) ? file : document;
}

/** The same, of a text in pieces. */
export function fileOf(document: Text): Text {
  if (!document.startsWith(BINARY_PREFIX)) return document;
  return document.withBytes((utf8) => {
    const file = decodedBytes(utf8);
    return file === utf8 ? document : new Text([file]);
  });
}

export function isInBinaryForm(document: Text): boolean {
  return document.startsWith(BINARY_PREFIX) && document.withBytes(decodes);
}

/** Whether it has no lines to compare. */
export const isBinary = (document: Text): boolean => document.includes(0) || isInBinaryForm(document);

function needsBinaryForm(file: Buffer): boolean {
  return !isUtf8(file) || decodes(file);
}

function decodes(document: Buffer): boolean {
  const file = decodedBytes(document);
  if (file !== document) release(file);
  return file !== document;
}
