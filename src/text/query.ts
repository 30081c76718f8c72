import { IRREGULAR_FORMS, SIGN_OF_ENGLISH, SIGN_OF_OTHER_LANGUAGE } from "./english.js";
import { ESCAPE_START, foldText, NOT_ASCII, unescaped } from "./fold.js";
import { alternateForms, areForms, SHARED_LETTERS } from "./stems.js";
import { MAX_REMEMBERED_WORDS, queryTerms, termsOfWord, wordsOf } from "./terms.js";

/** A longer piece of text seldom comes again. */
const MAX_PIECE_LENGTH = 60;
/** Such a word has no other form, and a text has two of them for each character. */
const HAN = /^[\u4e00-\u9fff]+$/;

/** A word that the query asks for. `place` counts the text's words. */
export interface Occurrence {
  term: string;
  place: number;
}

/** What a term is worth when `holding` of `total` texts have it: BM25's IDF, in the form that stays above zero. */
export function idf(holding: number, total: number): number {
  return Math.log(1 + (Math.max(total - holding, 0) + 0.5) / (holding + 0.5));
}

/** Finds a query's words in a text. `search` and recall both match by it. */
export class Query {
  readonly terms: string[];
  /** Forms whose stem differs, each with the term that it stands for. */
  readonly alternates = new Map<string, string>();
  /** Matches in every text that has a term. One with an escape or beyond ASCII may, once it is folded. */
  protected readonly mayMatch: RegExp;
  readonly #words: Map<string, string>;
  /** The terms, by the first letters of their words. */
  readonly #byBeginning = new Map<string, string[]>();
  /** Matches in every folded text that has a term. */
  readonly #beginnings: RegExp;
  /** What lies between spaces and may match. Only that is cut into words. */
  readonly #pieces: RegExp;
  readonly #termsByPiece = new Map<string, string[]>();

  constructor(readonly text: string) {
    this.#words = queryTerms(text);
    this.terms = [...this.#words.keys()];
    for (const [term, word] of this.#words) for (const form of alternateForms(word)) this.alternates.set(form, term);
    const beginnings = [...this.terms.map(patternFor), ...[...this.alternates.keys()].map(literal)];
    this.#beginnings = new RegExp(beginnings.join("|"), "i");
    this.mayMatch = new RegExp([...beginnings, NOT_ASCII.source, ESCAPE_START.source].join("|"), "i");
    this.#pieces = new RegExp(`(?<![^ \\n])[^ \\n]*?(?:${this.mayMatch.source})[^ \\n]*`, "gi");
    for (const [term, word] of this.#words) {
      const beginning = word.slice(0, SHARED_LETTERS);
      this.#byBeginning.set(beginning, [...(this.#byBeginning.get(beginning) ?? []), term]);
    }
  }

  /** In the query's order, and in any of their forms. Within an English document, a text is English unless it shows otherwise. */
  termsIn(text: string, withinEnglish = false): string[] {
    const isEnglish = (withinEnglish && !SIGN_OF_OTHER_LANGUAGE.test(text)) || SIGN_OF_ENGLISH.test(text);
    let held: string[] = [];
    for (let found = this.#pieces.exec(text); found; found = this.#pieces.exec(text)) {
      const [earlier, more] = [held, this.#termsInPiece(found[0], isEnglish)];
      if (earlier.length === 0) held = more;
      else if (more.length > 0) held = this.terms.filter((term) => earlier.includes(term) || more.includes(term));
    }
    return held;
  }

  /** Only in the forms that an index knows, which takes no other language's stemmer. */
  occurrencesIn(text: string): Occurrence[] {
    const found: Occurrence[] = [];
    let place = 0;
    for (const piece of text.split(/\s+/)) {
      const words = this.mayMatch.test(piece) ? this.#wordsIn(piece) : [];
      for (const [step, word] of words.entries())
        for (const term of this.#own(word)) found.push({ term, place: place + step });
      place += words.length || 1;
    }
    return found;
  }

  #termsInPiece(piece: string, amidEnglish: boolean): string[] {
    // A new string, since one cut from the text would keep all of that in memory.
    const key = `${Number(amidEnglish)}${piece}`;
    const known = this.#termsByPiece.get(key);
    if (known) return known;
    const held = new Set<string>();
    for (const word of this.#wordsIn(piece)) {
      const mayMatch = HAN.test(word) ? this.#words.has(word) : this.mayMatch.test(word);
      if (mayMatch) for (const term of this.#match(word, amidEnglish)) held.add(term);
    }
    const terms = this.terms.filter((term) => held.has(term));
    if (piece.length <= MAX_PIECE_LENGTH && this.#termsByPiece.size < MAX_REMEMBERED_WORDS) {
      this.#termsByPiece.set(key, terms);
    }
    return terms;
  }

  /** None if the piece cannot have a term. */
  #wordsIn(piece: string): string[] {
    return this.#beginnings.test(foldText(unescaped(piece))) ? wordsOf(piece) : [];
  }

  #own(word: string): string[] {
    return termsOfWord(word).filter((term) => this.#words.has(term));
  }

  #match(word: string, amidEnglish: boolean): string[] {
    const own = this.#own(word);
    if (own.length > 0) return own;
    const folded = foldText(word);
    const alternate = this.alternates.get(folded);
    if (alternate) return [alternate];
    const alike = this.#byBeginning.get(folded.slice(0, SHARED_LETTERS)) ?? [];
    return alike.filter((term) => areForms(this.#words.get(term) ?? term, folded, amidEnglish));
  }
}

export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Matches within every word that has this term, and many more. */
export function patternFor(term: string): string {
  // The stemmers of other scripts may change any letter.
  if (/[\u0370-\u097f]/.test(term)) return "[\\u0370-\\u097f]";
  if (/^\d+$/.test(term)) return term.replace(/\B(?=(?:\d{3}){1,6}$)/g, "[,_]?");
  if (/^[a-z]+\d+[a-z]?$/.test(term)) return term.replace(/\d/, "-?$&");
  if (!/^[a-z]+$/.test(term)) return literal(term).replaceAll("-", "[-/]");
  // A stem begins its words, but for an ending that the stemmer wrote itself: happi(y), possibl(ility), brno(ě).
  const beginning = term.replace(/(?<=b)le?$|(?<=.)[ei]$|(?<=...)[ao]$/, "");
  const irregular = [...IRREGULAR_FORMS].filter(([, word]) => word.startsWith(beginning)).map(([form]) => form);
  return [beginning.slice(0, SHARED_LETTERS), ...irregular].join("|");
}
