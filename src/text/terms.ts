// Cuts a text into words, and gives each word the terms under which it is found.
import { STOP_WORDS } from "./english.js";
import { foldText, NOT_ASCII, normalised, unescaped } from "./fold.js";
import { stemsOf } from "./stems.js";

/** Raise this whenever `wordsOf` or `termsOfWord` answers differently, so that stored indexes are rebuilt. */
export const TERMS_VERSION = 4;

export const MAX_REMEMBERED_WORDS = 100_000;
/** V8 does not copy a longer word, which so keeps the whole text that it was cut from in memory. */
export const MAX_REMEMBERED_LENGTH = 12;
/** More parts than a name has: base64, say. */
const MAX_PARTS = 8;
const MAX_NAME_LENGTH = 100;

/** A version, time, date or address, whose parts mean something only in their order. */
const JOINED_NUMBER = "\\d{1,20}(?:[.:/-]\\d{1,20}){1,7}";
/** With its thousands set apart. */
const GROUPED_NUMBER = "\\d{1,3}(?:[,_]\\d{3}){1,6}(?!\\d)";
/** The letters before a joined number, as in v20.19, and names such as C++. */
const LETTERS = "[A-Za-z]{1,20}(?:(?=\\d{1,20}[.:]\\d)|\\+\\+(?![A-Za-z_]))";
const SHARP = "[A-Za-z]#(?![A-Za-z_]|\\d{3})";
/** Not the end of a domain's name. */
const DOT_NET = "\\.(?:NET|(?<!\\w\\.)[Nn]et)\\b";
const SPECIAL = [JOINED_NUMBER, GROUPED_NUMBER, LETTERS, SHARP, DOT_NET].join("|");
/** A name that is also written without its hyphen: utf-8, GPT-4o. */
const NUMBERED_NAME = /-(?<=\b([A-Za-z]{2,12})-)(\d{1,5}[a-z]?)\b(?![.:/-]\d)/g;
const ASCII_WORDS = new RegExp(`${SPECIAL}|[A-Za-z0-9]+`, "g");
const BETWEEN_PARTS = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])/;
const HASH = /^(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}$/i;
/** As git and others shorten a hash. */
const SHORT_HASH_LENGTHS = [7, 8];

/** Scripts written without spaces, and Hangul, whose particles cling to the word. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => `\\p{sc=${script}}`)
  .join("");
/** Past the alphabets before Thai, and no dash, quotation mark or other sign. */
const MAY_BE_UNSPACED = /[\u0e00-\u1fff\u2e80-\uffff]/;

const remembered = new Map<string, string[]>();
/** Built on first use: Unicode classes take a millisecond to compile, and most text is ASCII. */
let unicodeWords: RegExp | undefined;

/** What to look up for a query, each term with its folded word. Stop words count only if there is nothing else. */
export function queryTerms(query: string): Map<string, string> {
  const words = wordsOf(query).flatMap(askedWords);
  const telling = words.filter((word) => !STOP_WORDS.has(foldText(word)));
  const asked = new Map<string, string>();
  for (const word of telling.length > 0 ? telling : words) {
    for (const term of ownTerms(word)) if (!asked.has(term)) asked.set(term, foldText(word));
  }
  return asked;
}

/** In their own case. A script without spaces gives its characters and their pairs. */
export function wordsOf(text: string): string[] {
  // In JSON, \nretry is a new line and "retry". In a Windows path, \new is "new".
  const plain = normalised(unescaped(text))
    .replace(/\\[nrt](?=(\w{1,100}))/g, "$&$1 ")
    .replace(NUMBERED_NAME, "$& $1$2");
  if (!NOT_ASCII.test(plain)) return plain.match(ASCII_WORDS) ?? [];
  unicodeWords ??= new RegExp(
    `([${UNSPACED}ー]{1,4096})|${SPECIAL}|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]){1,4096}|\\p{Extended_Pictographic}`,
    "gu",
  );
  if (!MAY_BE_UNSPACED.test(plain)) return plain.match(unicodeWords) ?? [];
  const words: string[] = [];
  for (const [word, unspaced] of plain.matchAll(unicodeWords)) {
    let previous = "";
    for (const character of unspaced ?? "") {
      words.push(character);
      if (previous) words.push(previous + character);
      previous = character;
    }
    if (!unspaced) words.push(word);
  }
  return words;
}

/** A word is found by itself, and by the parts that people would look for. */
export function termsOfNewWord(word: string): string[] {
  const terms = ownTerms(word);
  for (const part of partsOf(word)) terms.push(...ownTerms(part));
  return terms;
}

/** The same, for a caller that does not itself remember the words that it has met. */
export function termsOfWord(word: string): readonly string[] {
  let known = remembered.get(word);
  if (known) return known;
  known = termsOfNewWord(word);
  if (remembered.size >= MAX_REMEMBERED_WORDS) remembered.clear();
  if (word.length <= MAX_REMEMBERED_LENGTH) remembered.set(word, known);
  return known;
}

function ownTerms(word: string): string[] {
  const stems = stemsOf(word.replaceAll("/", "-").replace(/[,_]/g, "")).filter(Boolean);
  if (!HASH.test(word)) return stems;
  return [...new Set([...stems, ...SHORT_HASH_LENGTHS.map((length) => word.slice(0, length).toLowerCase())])];
}

function partsOf(word: string): string[] {
  if (word.length > MAX_NAME_LENGTH || HASH.test(word)) return [];
  if (/^\d+[.:/-]/.test(word)) {
    const beginnings = Array.from(word.matchAll(/[.:/-]/g), ({ index }) => word.slice(0, index));
    return [...beginnings, ...word.split(/[:/-]/).slice(1)];
  }
  // 80,443 may be a list, and .NET the end of a domain's name.
  if (/[.,_]/.test(word)) return word.split(/[.,_]/);
  if (word.endsWith("++")) return word.length > "c++".length ? [word.slice(0, -2)] : [];
  const parts = word.split(BETWEEN_PARTS);
  if (parts.length === 1 || parts.length > MAX_PARTS) return [];
  // Digits and a lone capital may belong to the part beside them: OAuth2Client has OAuth and OAuth2.
  for (const part of word.match(/(?:[A-Z]+[a-z]*|[a-z]+)\d*/g) ?? []) parts.push(part, part.replace(/\d+$/, ""));
  return parts.filter((part, place) => part.length > 1 && part !== word && parts.indexOf(part) === place);
}

/** A name from a program also finds its other spellings, such as max_retry_count. "GitHub" does not find "hub". */
function askedWords(word: string): string[] {
  return /^[a-z]{2,}[A-Z]|[a-z][A-Z][a-z]+[A-Z]/.test(word) ? [word, ...partsOf(word)] : [word];
}
