// Finds a text in each form in which programs write it. No file's encoding is guessed: every form is looked for.
import iconv from "iconv-lite";
import type { Text } from "../text/text.js";

export type Span = [start: number, end: number];

/** One way of turning characters into a file's bytes. */
export interface Spelling {
  spell(text: string): Buffer;
  find(source: Text): Generator<Span>;
}

export const WIDE_ENCODINGS = ["utf-32le", "utf-32be", "utf-16le", "utf-16be"];
export const LEGACY_ENCODINGS = [
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258, 874].map((page) => `windows-${page}`),
  ...[1, 2, 5, 7, 15].map((part) => `iso-8859-${part}`),
  ...["koi8-r", "koi8-u", "cp437", "cp850", "cp866", "macintosh", "shift_jis", "euc-jp", "gb18030", "big5", "euc-kr"],
];

const SHORT_ESCAPES: Record<string, string> = { "\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t" };
const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };
/** JSON within JSON doubles each backslash. */
const MAX_BACKSLASHES = 8;
/** Characters for each pattern, as the engine refuses a very long one. */
const CHUNK = 16;
/** The patterns run on a string with a character for each byte, which is made for so much of a file at a time. */
const WINDOW_BYTES = 512 * 1024;
/** No form takes so many bytes for one of the text's: decomposed, escaped, with every backslash, and in UTF-32. */
const MAX_GROWTH = 256;

export function spellingOf(text: string, encoding: string): Spelling {
  const spell = (plain: string): Buffer => iconv.encode(plain, encoding);
  const literal = (plain: string): string | undefined => {
    if (iconv.decode(spell(plain), encoding, { stripBOM: false }) !== plain) return;
    return spell(plain)
      .toString("latin1")
      .replace(/[^a-z0-9]/gi, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`);
  };
  // An accented letter is one unit, as it may be composed or not, and so is a run of backslashes or a line end.
  const units = text.match(/\\+|\r\n|\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const patterns: RegExp[] = [];
  const patternAt = (index: number): RegExp => {
    const chunk = units.slice(index * CHUNK, (index + 1) * CHUNK);
    patterns[index] ??= new RegExp(chunk.map((unit) => unitPattern(unit, literal)).join(""), index ? "y" : "g");
    return patterns[index];
  };
  const endOfRest = (source: string, from: number): number | undefined => {
    let end = from;
    for (let index = 1; index * CHUNK < units.length; index++) {
      const pattern = patternAt(index);
      pattern.lastIndex = end;
      if (!pattern.test(source)) return undefined;
      end = pattern.lastIndex;
    }
    return end;
  };
  const overlap = MAX_GROWTH * Buffer.byteLength(text);
  function* find(source: Text): Generator<Span> {
    const [first, step] = [patternAt(0), Math.max(WINDOW_BYTES, overlap)];
    for (let offset = 0, from = 0; offset < source.size && units.length > 0; offset += step) {
      const window = source.part(offset, offset + step + overlap).withBytes((bytes) => bytes.toString("latin1"));
      for (;;) {
        first.lastIndex = Math.max(0, from - offset);
        const start = first.exec(window)?.index ?? step;
        if (start >= step) break;
        const end = endOfRest(window, first.lastIndex);
        if (end !== undefined) yield [offset + start, offset + end];
        from = offset + (end ?? start + 1);
      }
    }
  }
  return { spell, find };
}

type Literal = (plain: string) => string | undefined;

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, "0");
const anyOf = (patterns: (string | undefined)[]): string => `(?:${[...new Set(patterns)].filter(Boolean).join("|")})`;

function unitPattern(unit: string, literal: Literal): string {
  const one = (character: string): string => characterPattern(character, literal);
  if (unit === "\n" || unit === "\r\n") return `${one("\r")}?${one("\n")}`;
  if (unit.startsWith("\\")) {
    const doubled = `(?:${literal("\\")}){${unit.length},${unit.length * MAX_BACKSLASHES}}`;
    return anyOf([doubled, `${one("\\")}{${unit.length}}`]);
  }
  return anyOf([unit, unit.normalize("NFC"), unit.normalize("NFD")].map((form) => Array.from(form, one).join("")));
}

/** As it is, or escaped as JSON, source code, a URL or HTML would have it. */
function characterPattern(character: string, literal: Literal): string {
  const point = character.codePointAt(0) ?? 0;
  const anyCase = (plain: string): string =>
    Array.from(plain, (letter) => anyOf([literal(letter), literal(letter.toUpperCase())])).join("");
  const backslash = `(?:${literal("\\")}){1,${MAX_BACKSLASHES}}`;
  const bytes = [...Buffer.from(character)].map((byte) => hex(byte, 2));
  const short = SHORT_ESCAPES[character] ?? (/["'/]/.test(character) ? character : undefined);
  const entity = ENTITIES[character];
  return anyOf([
    character
      .split("")
      .map((unit) => backslash + anyCase(`u${hex(unit.charCodeAt(0), 4)}`))
      .join(""),
    short && backslash + literal(short),
    ...(/[a-z0-9]/i.test(character)
      ? []
      : [
          backslash + anyCase(point < 0x100 ? `x${hex(point, 2)}` : `u${hex(point, 8)}`),
          bytes.map((byte) => backslash + anyCase(`x${byte}`)).join(""),
          anyCase(bytes.map((byte) => `%${byte}`).join("")),
          entity && literal(`&${entity};`),
          literal(`&#${point};`),
          anyCase(`&#x${hex(point, 1)};`),
        ]),
    literal(character),
  ]);
}
