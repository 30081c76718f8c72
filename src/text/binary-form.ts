import { isUtf8 } from "node:buffer";
import { withLineEnds } from "./lines.js";

export const BINARY_PREFIX = "data:application/octet-stream;base64,";

/** A file as a document: its text, or a `data:` URL if it is not UTF-8 or would itself be taken for one. */
export function documentOf(bytes: Buffer): string {
  return binaryFormOf(bytes) ?? bytes.toString();
}

/** Undefined for ordinary text. */
export function binaryFormOf(bytes: Buffer): string | undefined {
  return needsBinaryForm(bytes) ? BINARY_PREFIX + bytes.toString("base64") : undefined;
}

/** The exact inverse of `documentOf`. */
export function bytesOf(document: string): Buffer {
  return bytesInBinaryForm(document) ?? Buffer.from(document);
}

/** The same, from a document's UTF-8. */
export function decodedBytes(utf8: Buffer): Buffer {
  return (looksEncoded(utf8) && bytesInBinaryForm(utf8.toString())) || utf8;
}

/** Undefined for ordinary text, and so for any `data:` URL that `documentOf` would not have written. */
export function bytesInBinaryForm(document: string): Buffer | undefined {
  if (!document.startsWith(BINARY_PREFIX)) return undefined;
  const encoded = document.slice(BINARY_PREFIX.length);
  const bytes = Buffer.from(encoded, "base64");
  return bytes.toString("base64") === encoded && needsBinaryForm(bytes) ? bytes : undefined;
}

function needsBinaryForm(bytes: Buffer): boolean {
  return !isUtf8(bytes) || decodedBytes(bytes) !== bytes;
}

function looksEncoded(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, BINARY_PREFIX.length) === BINARY_PREFIX;
}

/** What a person would read in a document, with line feeds for line ends. Empty for one that is not text. */
export function readableText(document: string): string {
  const encoded = bytesInBinaryForm(document);
  // UTF-16 without a mark, if it holds only ASCII, is valid UTF-8 too.
  const bytes = encoded ?? (document.slice(0, 2).includes("\0") ? Buffer.from(document) : undefined);
  const text = bytes ? decodeOtherEncoding(bytes) : document;
  return withLineEnds(withLineEnds(text, "\r\n", "\n"), "\r", "\n");
}

function decodeOtherEncoding(bytes: Buffer): string {
  const start = bytes.toString("hex", 0, 2);
  const encoding = /^(fffe|..00)/.test(start) ? "utf-16le" : /^(feff|00)/.test(start) ? "utf-16be" : undefined;
  let text = new TextDecoder(encoding ?? "utf-8").decode(bytes);
  // A stray byte in UTF-8 spoils one character. In a legacy encoding, none beyond ASCII survives.
  if (!encoding && !/[^\0-\x7f\ufffd]/.test(text)) text = new TextDecoder("windows-1252").decode(bytes);
  return text.includes("\0") ? "" : text;
}
