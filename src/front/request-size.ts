import { ColonyMemoryError } from "../errors.js";
import { checkTotalBytes } from "../format/documents.js";
import { MAX_DOCUMENTS, MAX_REQUEST_VALUES, MB } from "../limits.js";

const [QUOTE, BACKSLASH, COLON, COMMA, BRACKET, BRACE, CLOSING_BRACE, U] = Buffer.from('"\\:,[{}u');
/** A merge may remove every document and add as many. */
const MAX_MEMBERS = 2 * MAX_DOCUMENTS;
/** For the strings of the other arguments. The documents are measured exactly later. */
const ALLOWANCE = 1 * MB;

/** Refuses UTF-8 JSON that is past a limit without parsing it, which would take gigabytes and minutes. */
export function checkRequestSize(json: Buffer): void {
  let [values, members, textBytes, lastString] = [0, 0, 0, 0];
  const outerMembers: number[] = [];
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
      if (++members > MAX_MEMBERS) throw tooMany(`more than ${MAX_DOCUMENTS} documents`);
    } else if (byte === CLOSING_BRACE) {
      members = outerMembers.pop() ?? 0;
    } else if (byte === COMMA || byte === BRACKET || byte === BRACE) {
      if (++values > MAX_REQUEST_VALUES) throw tooMany(`more than ${MAX_REQUEST_VALUES} values`);
      if (byte === BRACE) {
        outerMembers.push(members);
        members = 0;
      }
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

function tooMany(what: string): ColonyMemoryError {
  return new ColonyMemoryError("INPUT_TOO_LARGE", `The request holds ${what}. Send less at a time.`);
}
