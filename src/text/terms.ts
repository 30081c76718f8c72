import { stemmer } from "stemmer";
import { IRREGULAR_FORMS, STOP_WORDS } from "./english.js";

/** Raise this whenever `terms` answers differently, so that stored indexes are rebuilt. */
export const TERMS_VERSION = 1;

const NOT_ASCII = /[^\0-\x7f]/;
const MAX_REMEMBERED_STEMS = 100_000;
/** Longer than any English word: a hash or base64, which the stemmer's patterns would crawl through. */
const MAX_STEMMED_LENGTH = 40;

/** Letters that Unicode does not take apart into a base and an accent. */
const PLAIN: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ς: "σ" };

/** Scripts written without spaces, and Hangul, whose particles cling to the word. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => `\\p{sc=${script}}`)
  .join("");

const stems = new Map<string, string>();
/** Built on first use: Unicode classes take a millisecond to compile, and most text is ASCII. */
let unicodeWords: RegExp | undefined;

/** Lower case, without accents or invisible marks, in ordinary widths. Its length may differ from the text's. */
export function foldText(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]|[\u05b0-\u05bd]|[\u064b-\u0652]|[\ufe00-\ufe0f]|[\u00ad\u200b-\u200d\u2060\ufeff]/g, "")
    .replace(/[ßæœøłđðıς]/g, (letter) => PLAIN[letter] ?? letter)
    .normalize("NFC");
}

/** What a text is indexed under, in order and with repeats. */
export function terms(text: string): string[] {
  return wordsOf(text).map(stem);
}

/** What to look up for a query: distinct, and without stop words unless nothing else is left. */
export function queryTerms(query: string): string[] {
  const words = wordsOf(query);
  const telling = words.filter((word) => !STOP_WORDS.has(word));
  return [...new Set((telling.length > 0 ? telling : words).map(stem))];
}

function wordsOf(text: string): string[] {
  const folded = foldText(text);
  if (!NOT_ASCII.test(folded)) return folded.match(/[a-z0-9]+/g) ?? [];
  unicodeWords ??= new RegExp(
    `([${UNSPACED}ー]{1,4096})|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]){1,4096}|\\p{Extended_Pictographic}`,
    "gu",
  );
  const words: string[] = [];
  for (const [word, unspaced] of folded.matchAll(unicodeWords)) {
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

function stem(word: string): string {
  let stemmed = stems.get(word);
  if (stemmed !== undefined) return stemmed;
  if (word.length > MAX_STEMMED_LENGTH) return word;
  stemmed = /^[a-z]+$/.test(word) ? stemmer(IRREGULAR_FORMS.get(word) ?? word) : word;
  if (stems.size >= MAX_REMEMBERED_STEMS) stems.clear();
  stems.set(word, stemmed);
  return stemmed;
}
