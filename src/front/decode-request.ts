import { ColonyMemoryError } from "../errors.js";
import { checkTotalBytes } from "../format/documents.js";
import { MAX_DOCUMENTS, MAX_REQUEST_VALUES, MB } from "../limits.js";
import { decodeText, invalidJson, isUtf16 } from "../text/decode.js";

/** Cheap to parse, whatever it holds. */
const SMALL_BYTES = 4 * MB;
const [QUOTE, BACKSLASH, COLON, COMMA, BRACKET, BRACE, CLOSING_BRACE, U] = Buffer.from('"\\:,[{}u');
/** A merge may remove every document and add as many. */
const MAX_MEMBERS = 2 * MAX_DOCUMENTS;
/** For the strings of the other arguments. The documents are measured exactly later. */
const ALLOWANCE = 1 * MB;

/** The JSON value in bytes as shells and editors really send them. Nothing is guessed at or replaced. */
export function decodeRequest(bytes: Buffer): unknown {
  if (bytes.length > SMALL_BYTES) checkRequestSize(isUtf16(bytes) ? Buffer.from(decodeText(bytes)) : bytes);
  const text = decodeText(bytes);
  if (!/\S/.test(text)) {
    throw new ColonyMemoryError(
      "EMPTY_INPUT",
      'Nothing arrived on stdin. Send one action, such as {"action":"status"}.',
    );
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw invalidJson(syntaxProblem(text, error instanceof Error ? error.message : ""));
  }
}

/** V8's message quotes the input, so only the kind of fault and its position are taken from it. */
function syntaxProblem(text: string, message: string): string {
  const position = /^[^"]* at position (\d+)/.exec(message)?.[1];
  const where = position === undefined ? "" : ` at character ${position}`;
  if (/^\s*```/.test(text)) return "It is wrapped in a Markdown code fence. Send the JSON alone.";
  if (message.startsWith("Bad control character")) {
    const what = /[\r\n]/.test(text.charAt(Number(position))) ? "newline" : "control character";
    return `A string holds a raw ${what}${where}. A shell's echo turns \\n into one; use printf '%s' or a JSON library.`;
  }
  if (/^Bad (escaped|Unicode)/.test(message)) return `A bad escape stands${where}. Write a backslash as \\\\.`;
  if (/^(Unterminated|Unexpected end)/.test(message) || Number(position) >= text.length) {
    return "It ends too early. Was it cut short?";
  }
  if (message.startsWith("Unexpected non-whitespace")) return `More follows the first value${where}. Send one action.`;
  return `There is a syntax error${where}. Keys and strings need straight double quotes, and JSON has no trailing commas or comments.`;
}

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
