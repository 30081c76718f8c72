import { ColonyMemoryError } from "../errors.js";
import { MB } from "../limits.js";
import { decodeText, invalidJson, isUtf16 } from "../text/decode.js";
import { checkRequestSize } from "./request-size.js";

/** Cheap to parse, whatever it holds. */
const SMALL_BYTES = 4 * MB;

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
