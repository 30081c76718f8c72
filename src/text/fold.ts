// Brings the many ways of writing one text to one.
import { characterEntitiesHtml4 } from "character-entities-html4";

export const NOT_ASCII = /[^\0-\x7f]/;
/** How an escaped character begins in JSON, a program, HTML or a URL. */
export const ESCAPE_START = /\\[uU]|&#|&[A-Za-z]{2,8};|%[0-9a-fA-F]{2}/;

const ESCAPES =
  /\\u([0-9a-f]{4})|\\u\{([0-9a-f]{1,6})\}|&#x([0-9a-f]{1,6});|&#(\d{1,7});|&([a-z]{2,8});|(?:%[0-9a-f]{2}){1,4096}/gi;
const INVISIBLE = /[\u05b0-\u05bd]|[\u064b-\u0652]|[\ufe00-\ufe0f]|[\u00ad\u0640\u200b-\u200d\u2060\ufeff]/g;
/** Letters that Unicode does not take apart into a base and an accent. */
const PLAIN: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ς: "σ" };

/** With `\u7eff`, `&#233;`, `&eacute;` and `%C3%A9` as the characters that they stand for. */
export function unescaped(text: string): string {
  if (!ESCAPE_START.test(text)) return text;
  const withBraces = text.replace(/\\U00([0-9a-fA-F]{6})/g, "\\u{$1}");
  return withBraces.replace(ESCAPES, (whole, unit, braced, hex, decimal, name) => {
    if (name) return Object.hasOwn(characterEntitiesHtml4, name) ? String(characterEntitiesHtml4[name]) : whole;
    try {
      if (whole.startsWith("%")) return decodeURIComponent(whole);
      return String.fromCodePoint(decimal ? Number(decimal) : Number.parseInt(unit ?? braced ?? hex, 16));
    } catch {
      return whole;
    }
  });
}

/** In ordinary widths, and without invisible marks or the vowel points that Arabic and Hebrew may leave out. */
export function normalised(text: string): string {
  return NOT_ASCII.test(text) ? text.normalize("NFKC").replace(INVISIBLE, "") : text;
}

/** Normalised, in lower case and without accents. Its length may differ from the text's. */
export function foldText(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  return normalised(text)
    .normalize("NFD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[ßæœøłđðıς]/g, (letter) => PLAIN[letter] ?? letter)
    .normalize("NFC");
}
