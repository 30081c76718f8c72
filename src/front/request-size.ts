import { ColonyMemoryError } from "../errors.js";
import { checkTotalBytes } from "../format/documents.js";
import { MAX_DOCUMENTS, MAX_REQUEST_VALUES, MB } from "../limits.js";

const [QUOTE, BACKSLASH, COLON, COMMA, BRACKET, BRACE, U] = Buffer.from('"\\:,[{u');
/** For the strings of the other arguments. The documents are measured exactly later. */
const ALLOWANCE = 1 * MB;

/** Refuses UTF-8 JSON that is past a limit without parsing it, which would take gigabytes and minutes. */
export function checkRequestSize(json: Buffer): void {
  let [values, textBytes, lastString] = [0, 0, 0];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      const start = at + 1;
      let saved = 0;
      for (at = start; at < json.length && json[at] !== QUOTE; at++) {
        if (json[at] !== BACKSLASH) continue;
        saved += json[++at] === U ? 6 - escapedBytes(json, at + 1) : 1;
      }
      lastString = at - start - saved;
      textBytes += lastString;
    } else if (byte === COLON) {
      // That string was a name.
      textBytes -= lastString;
      lastString = 0;
    } else if ((byte === COMMA || byte === BRACKET || byte === BRACE) && ++values > MAX_REQUEST_VALUES) {
      const problem = `The request holds more than ${MAX_REQUEST_VALUES} values; a snapshot takes ${MAX_DOCUMENTS} documents.`;
      throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Send less at a time.`);
    }
  }
  checkTotalBytes(textBytes - ALLOWANCE);
}

/** The UTF-8 bytes of the \u escape whose digits start at `at`. Each half of a surrogate pair is two. */
function escapedBytes(json: Buffer, at: number): number {
  const digit = (offset: number): number => {
    const code = json[at + offset] ?? 0;
    return (code & 0xf) + (code > 0x39 ? 9 : 0);
  };
  const sixteenths = (digit(0) << 8) | (digit(1) << 4) | digit(2);
  return sixteenths < 0x8 ? 1 : sixteenths < 0x80 || sixteenths >> 7 === 0x1b ? 2 : 3;
}
