import { isUtf8 } from "node:buffer";
import { ColonyMemoryError } from "../errors.js";
import { MB } from "../limits.js";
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

/** UTF-8 or UTF-16, without its byte order mark. */
export function decodeText(bytes: Buffer): string {
  const start = bytes.toString("hex", 0, 4);
  if (/^(0000|(..00|fffe)0000)/.test(start)) throw invalidJson("It looks like UTF-32. Send UTF-8.");
  if (isUtf16(bytes)) {
    const bigEndian = /^(feff|00)/.test(start);
    if (bytes.length % 2 === 1) throw invalidJson("It looks like UTF-16, but ends in half a character.");
    return (bigEndian ? Buffer.from(bytes).swap16() : bytes).toString("utf16le").replace(/^\ufeff+/, "");
  }
  if (!isUtf8(bytes)) {
    throw invalidJson(`Byte ${firstBadByte(bytes)} is not UTF-8; the text may be Latin-1 or Windows-1252. Send UTF-8.`);
  }
  // Cut as bytes: one mark would make the whole string twice as large.
  let offset = 0;
  while (bytes.toString("hex", offset, offset + 3) === "efbbbf") offset += 3;
  return bytes.toString("utf8", offset);
}

/** JSON starts in ASCII, so without a mark a zero byte gives UTF-16 away. */
function isUtf16(bytes: Buffer): boolean {
  return /^(feff|fffe|00|..00)/.test(bytes.toString("hex", 0, 2));
}

function firstBadByte(bytes: Buffer): number {
  let offset = 0;
  for (let step = 1 << 16; step >= 1; step >>= 1) {
    for (;;) {
      // A character is at most four bytes, so one of these ends falls between two.
      const end = [0, 1, 2, 3].map((extra) => offset + step + extra).find((to) => isUtf8(bytes.subarray(offset, to)));
      if (end === undefined) break;
      offset = end;
    }
  }
  return offset;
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

function invalidJson(problem: string): ColonyMemoryError {
  return new ColonyMemoryError("INVALID_JSON", `The input is not valid JSON. ${problem}`);
}
