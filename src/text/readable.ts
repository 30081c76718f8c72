// What a person would read in a document, with line feeds for line ends. Empty for one that is not text.

import { release } from "../release.js";
import { fileOf } from "./binary-form.js";
import { LINE_FEED } from "./lines.js";
import { NO_TEXT, Text } from "./text.js";
import { someStringOf } from "./utf8.js";

const CARRIAGE_RETURN = 13;
const STEP_BYTES = 4 * 1024 * 1024;

/** Most documents come back as they are. */
export const readable = (document: Text): Text => withLineFeeds(inUtf8(document));

/** With its line ends as they are. */
export function inUtf8(document: Text): Text {
  const file = fileOf(document);
  // UTF-16 without a mark, if it holds only ASCII, is valid UTF-8 too.
  if (file === document && !file.part(0, 2).includes(0)) return document;
  const text = file.withBytes(fromOtherEncoding);
  if (file !== document) release(file.bytes());
  return text;
}

function fromOtherEncoding(file: Buffer): Text {
  const start = file.toString("hex", 0, 2);
  const wide = /^(fffe|..00)/.test(start) ? "utf-16le" : /^(feff|00)/.test(start) ? "utf-16be" : undefined;
  // A stray byte in UTF-8 spoils one character. In a legacy encoding, none beyond ASCII survives.
  const isLegacy = (): boolean => !someStringOf(new Text([file]), (piece) => /[^\0-\x7f\ufffd]/.test(piece));
  if (!wide && file.includes(0)) return NO_TEXT;
  const decoder = new TextDecoder(wide ?? (isLegacy() ? "windows-1252" : "utf-8"));
  const pieces: Buffer[] = [];
  for (let at = 0; at < file.length; at += STEP_BYTES) {
    const piece = decoder.decode(file.subarray(at, at + STEP_BYTES), { stream: at + STEP_BYTES < file.length });
    if (piece.includes("\0")) return NO_TEXT;
    pieces.push(Buffer.from(piece));
  }
  return new Text(pieces);
}

/** Whether it has lines, and every one ends in CRLF. */
export function hasOnlyCrlf(text: Text): boolean {
  if (!text.includes(CARRIAGE_RETURN)) return false;
  let previous = 0;
  for (const piece of text.pieces) {
    for (let at = 0; at < piece.length; at++) {
      if ((piece[at] === LINE_FEED) !== (previous === CARRIAGE_RETURN)) return false;
      previous = piece[at] ?? 0;
    }
  }
  return previous !== CARRIAGE_RETURN;
}

export function withLineFeeds(text: Text): Text {
  if (!text.includes(CARRIAGE_RETURN)) return text;
  const result = Buffer.allocUnsafe(text.size);
  let [filled, previous] = [0, 0];
  for (const piece of text.pieces) {
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at] ?? 0;
      if (byte !== LINE_FEED || previous !== CARRIAGE_RETURN)
        result[filled++] = byte === CARRIAGE_RETURN ? LINE_FEED : byte;
      previous = byte;
    }
  }
  return new Text([result.subarray(0, filled)]);
}
