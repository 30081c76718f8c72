// Leads the forms of a word to one stem. Its script tells the language, except for the many that use Latin letters.
import { stemmer as english } from "stemmer";
import { IRREGULAR_FORMS } from "./english.js";
import { foldText, NOT_ASCII } from "./fold.js";
import snowball from "./snowball.cjs";

type Stemmer = (word: string) => string;

const {
  arabic,
  finnish,
  french,
  german,
  greek,
  hindi,
  hungarian,
  italian,
  russian,
  spanish,
  swedish,
  turkish,
  ukrainian,
} = snowball;

/** Forms of one word agree in so many first letters. */
export const SHARED_LETTERS = 4;
/** Within English text, a shorter stem of another language is mostly chance: plan and plane. */
const SHORTEST_STEM_AMID_ENGLISH = 6;
/** Longer than any word: a hash or base64, which a stemmer's patterns would crawl through. */
const MAX_STEMMED_LENGTH = 40;

const BY_SCRIPT: [letters: RegExp, Stemmer][] = [
  [/[іїєґ]/, ukrainian],
  [/^[а-яё]+$/, (word) => russian(word.replaceAll("ё", "е"))],
  [/^[\u0370-\u03ff]+$/, greek],
  // The stemmer takes off the article, but not an "and" before it.
  [/^[\u0621-\u064a]+$/, (word) => arabic(word.replace(/^[وف](?=[بك]?ال...)/, ""))],
  [/^[\u0900-\u097f]+$/, hindi],
];

/** The case endings of Polish, Czech and Slovak, for which the library has no stemmer. */
const westSlavic: Stemmer = (word) => word.replace(/(?:ami|ach|ech|owi|iem|i?[aeu]|[eo]m|o[uw]|[ioy])$/, "");
const LATIN: Stemmer[] = [westSlavic, german, spanish, french, italian, swedish, finnish, hungarian, turkish];

/** Endings, folded, whose stem changes with the case: Praha and Praze, Polska and Polsce, Київ and Києві. */
const ALTERNATIONS =
  `ha:ze hy:ze hu:ze ga:ze ga:dze ka:ce cha:se cha:sze ra:rze ta:cie t:cie da:dzie d:dzie ec:ci ec:ce ek:ku en:ni
  nki:ngissa nki:ngin га:зі ка:ці ів:ові ів:ова ів:єві ів:єва ец:ца ец:цу ок:ка ок:ке`
    .split(/\s+/)
    .map((pair) => pair.split(":"));
/** What must stand before such an ending. */
const SHORTEST_BEGINNING = { latin: 3, cyrillic: 2 };

/** The forms that a folded word may have, and no stemmer leads to it. Most are no words at all, and find nothing. */
export function alternateForms(word: string): string[] {
  const shortest = SHORTEST_BEGINNING[NOT_ASCII.test(word) ? "cyrillic" : "latin"];
  return ALTERNATIONS.flatMap((endings) =>
    endings.flatMap((ending, side) => {
      const beginning = word.slice(0, -ending.length);
      return word.endsWith(ending) && beginning.length >= shortest ? beginning + endings[1 - side] : [];
    }),
  );
}

/** The stem, folded. Latin letters are taken for English. Hebrew gives one for each way to read its first letters. */
export function stemsOf(word: string): string[] {
  const folded = foldText(word);
  if (word.length > MAX_STEMMED_LENGTH) return [folded];
  // A Czech place or thing too short for `areForms`: Brně is from Brno, and zimě from zima.
  if (/^...ě$/i.test(word)) return ["e", "o", "a"].map((ending) => folded.slice(0, -1) + ending);
  // Porter's stemmer would part "status" from "statuses".
  if (/^[a-z]+$/.test(folded)) return [folded.endsWith("us") ? folded : english(IRREGULAR_FORMS.get(folded) ?? folded)];
  if (!NOT_ASCII.test(folded)) return [folded];
  const prefixes = /^ו?ש?[בכלמ]?ה?(?=[א-ת]{3})/.exec(folded)?.[0];
  if (prefixes) return Array.from({ length: prefixes.length + 1 }, (_, dropped) => folded.slice(dropped));
  const lower = word.toLowerCase();
  const stemmer = BY_SCRIPT.find(([letters]) => letters.test(lower))?.[1];
  return [(stemmer && foldText(stemmer(lower))) || folded];
}

/** Whether two folded words are forms of one in a language of Latin letters other than English. */
export function areForms(one: string, other: string, amidEnglish: boolean): boolean {
  const shortest = amidEnglish ? SHORTEST_STEM_AMID_ENGLISH : SHARED_LETTERS;
  if (one.length < shortest || !other.startsWith(one.slice(0, shortest))) return false;
  if (!/^[a-z]+$/.test(one + other) || Math.max(one.length, other.length) > MAX_STEMMED_LENGTH) return false;
  // English text has a foreign name at most, and loading the library's stemmers takes as long as a whole search.
  return (amidEnglish ? [westSlavic] : LATIN).some((stemmer) => {
    const stem = stemmer(one);
    return stem.length >= shortest && stem === stemmer(other);
  });
}
