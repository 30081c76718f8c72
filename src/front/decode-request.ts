import { ColonyMemoryError } from "../errors.js";
import { checkTotalBytes } from "../format/documents.js";
import { literalAt, type Outline, outlineOf, SMALL_JSON_BYTES, wholeOutline } from "../format/json-texts.js";
import { MAX_DOCUMENTS, MAX_REQUEST_VALUES, MB } from "../limits.js";
import { release } from "../release.js";
import { checkedUtf8, decodeText, invalidJson, isUtf16 } from "../text/decode.js";

const [QUOTE, COLON, COMMA, BRACKET, BRACE, CLOSING_BRACE] = Buffer.from('":,[{}');
/** A merge may remove every document and add as many. */
const MAX_MEMBERS = 2 * MAX_DOCUMENTS;
/** For the strings of the other arguments. The documents are measured exactly later. */
const ALLOWANCE = 1 * MB;

/**
 * The JSON value in bytes as shells and editors really send them. Nothing is guessed at or replaced.
 * Large input is used up, and the texts of its documents, which lie at `path` if it has any, stay UTF-8.
 */
export function decodeRequest(bytes: Buffer, path?: string[]): unknown {
  const outline = bytes.length > SMALL_JSON_BYTES ? outlineOfLarge(bytes, path) : wholeOutline(decodeText(bytes));
  if (!/\S/.test(outline.json)) {
    throw new ColonyMemoryError(
      "EMPTY_INPUT",
      'Nothing arrived on stdin. Send one action, such as {"action":"status"}.',
    );
  }
  try {
    return outline.fill(JSON.parse(outline.json));
  } catch (error) {
    throw invalidJson(syntaxProblem(outline, error instanceof Error ? error.message : ""));
  }
}

function outlineOfLarge(bytes: Buffer, path: string[] | undefined): Outline {
  const text = isUtf16(bytes) ? decodeText(bytes) : undefined;
  if (text !== undefined) release(bytes);
  const json = text === undefined ? bytes : Buffer.from(text);
  checkRequestSize(json);
  // Half of a character would not survive in UTF-8.
  if (text?.isWellFormed() === false) return wholeOutline(text);
  const outline = path ? outlineOf(checkedUtf8(json), path) : wholeOutline(decodeText(json));
  release(json);
  return outline;
}

/** V8's message quotes the input, so only the kind of fault and its position are taken from it. */
function syntaxProblem({ json: text, positionOf }: Outline, message: string): string {
  const position = /^[^"]* at position (\d+)/.exec(message)?.[1];
  const where = position === undefined ? "" : ` at character ${positionOf(Number(position))}`;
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
      ({ end: at, size: lastString } = literalAt(json, at + 1));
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

function tooMany(what: string): ColonyMemoryError {
  return new ColonyMemoryError("INPUT_TOO_LARGE", `The request holds ${what}. Send less at a time.`);
}
