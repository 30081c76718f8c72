import { IRREGULAR_FORMS, SIGN_OF_ENGLISH } from "./english.js";
import { foldText, NOT_ASCII } from "./fold.js";
import { areForms, SHARED_LETTERS } from "./stems.js";
import { MAX_REMEMBERED_LENGTH, MAX_REMEMBERED_WORDS, queryTerms, termsOfWord, wordsOf } from "./terms.js";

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
  readonly #words: Map<string, string>;
  /** The terms, by the first letters of their words. */
  readonly #byBeginning = new Map<string, string[]>();
  /** Spares most words the stemming. */
  readonly #mayMatch: RegExp;
  readonly #amidEnglish = new Map<string, string[]>();
  readonly #amidOther = new Map<string, string[]>();

  constructor(readonly text: string) {
    this.#words = queryTerms(text);
    this.terms = [...this.#words.keys()];
    this.#mayMatch = new RegExp([...this.terms.map(patternFor), NOT_ASCII.source].join("|"), "i");
    for (const [term, word] of this.#words) {
      const beginning = word.slice(0, SHARED_LETTERS);
      this.#byBeginning.set(beginning, [...(this.#byBeginning.get(beginning) ?? []), term]);
    }
  }

  /** In the query's order, and in any of their forms. */
  termsIn(text: string): string[] {
    const isEnglish = SIGN_OF_ENGLISH.test(text);
    const known = isEnglish ? this.#amidEnglish : this.#amidOther;
    const held = new Set<string>();
    for (const word of wordsOf(text)) {
      if (!this.#mayMatch.test(word)) continue;
      const matched = known.get(word) ?? this.#match(word, isEnglish);
      if (word.length <= MAX_REMEMBERED_LENGTH && known.size < MAX_REMEMBERED_WORDS) known.set(word, matched);
      for (const term of matched) held.add(term);
    }
    return held.size < 2 ? [...held] : this.terms.filter((term) => held.has(term));
  }

  /** Only in the forms that an index knows, which takes no other language's stemmer. */
  occurrencesIn(text: string): Occurrence[] {
    const found: Occurrence[] = [];
    wordsOf(text).forEach((word, place) => {
      if (this.#mayMatch.test(word)) for (const term of this.#own(word)) found.push({ term, place });
    });
    return found;
  }

  #own(word: string): string[] {
    return termsOfWord(word).filter((term) => this.#words.has(term));
  }

  #match(word: string, amidEnglish: boolean): string[] {
    const own = this.#own(word);
    if (own.length > 0) return own;
    const folded = foldText(word);
    const alike = this.#byBeginning.get(folded.slice(0, SHARED_LETTERS)) ?? [];
    return alike.filter((term) => areForms(this.#words.get(term) ?? term, folded, amidEnglish));
  }
}

export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Matches within every word that has this term, and many more. */
export function patternFor(term: string): string {
  // The stemmers of other scripts may change any letter.
  if (/[\u0370-\u097f]/.test(term)) return "[\\u0370-\\u097f]";
  if (!/^[a-z]+$/.test(term)) return literal(term).replaceAll("-", "[-/]");
  // A stem begins its words, but for an ending that the stemmer wrote itself: happi(y), hope(ing), possibl(ility).
  const beginning = term.replace(/(?<=b)le?$|(?<=.)[ei]$/, "");
  const irregular = [...IRREGULAR_FORMS].filter(([, word]) => word.startsWith(beginning)).map(([form]) => form);
  return [beginning.slice(0, SHARED_LETTERS), ...irregular].join("|");
}
