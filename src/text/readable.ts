// What a person would read in a document, with line feeds for line ends. Empty for one that is not text.
import { BINARY_PREFIX, decodedBytes } from "./binary-form.js";
import { LINE_FEED } from "./lines.js";
import { someStringOf } from "./utf8.js";

const CARRIAGE_RETURN = 13;
const STEP_BYTES = 1024 * 1024;

export function readableText(document: string): string {
  const isReadable = !document.startsWith(BINARY_PREFIX) && !/\r|^.?\0/s.test(document);
  return isReadable ? document : readableBytes(Buffer.from(document)).toString();
}

/** From UTF-8 to UTF-8. Most documents come back as they are. */
export function readableBytes(document: Buffer): Buffer {
  const file = decodedBytes(document);
  // UTF-16 without a mark, if it holds only ASCII, is valid UTF-8 too.
  const isUtf8 = file === document && !file.subarray(0, 2).includes(0);
  return withLineFeeds(isUtf8 ? file : fromOtherEncoding(file));
}

function fromOtherEncoding(file: Buffer): Buffer {
  const start = file.toString("hex", 0, 2);
  const wide = /^(fffe|..00)/.test(start) ? "utf-16le" : /^(feff|00)/.test(start) ? "utf-16be" : undefined;
  // A stray byte in UTF-8 spoils one character. In a legacy encoding, none beyond ASCII survives.
  const isLegacy = (): boolean => !someStringOf(file, (piece) => /[^\0-\x7f\ufffd]/.test(piece));
  if (!wide && file.includes(0)) return Buffer.alloc(0);
  const decoder = new TextDecoder(wide ?? (isLegacy() ? "windows-1252" : "utf-8"));
  const pieces: Buffer[] = [];
  for (let at = 0; at < file.length; at += STEP_BYTES) {
    const piece = decoder.decode(file.subarray(at, at + STEP_BYTES), { stream: at + STEP_BYTES < file.length });
    if (piece.includes("\0")) return Buffer.alloc(0);
    pieces.push(Buffer.from(piece));
  }
  return Buffer.concat(pieces);
}

function withLineFeeds(text: Buffer): Buffer {
  if (!text.includes(CARRIAGE_RETURN)) return text;
  const result = Buffer.allocUnsafe(text.length);
  let filled = 0;
  for (let at = 0; at < text.length; at++) {
    const byte = text[at] ?? 0;
    if (byte !== CARRIAGE_RETURN) result[filled++] = byte;
    else if (text[at + 1] !== LINE_FEED) result[filled++] = LINE_FEED;
  }
  return result.subarray(0, filled);
}
