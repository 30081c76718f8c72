import { IRREGULAR_FORMS } from "./english.js";
import { foldText, queryTerms, terms } from "./terms.js";

/** From this length, the query as typed is found inside longer words too: the start of a token, say. */
const MIN_FRAGMENT_LENGTH = 8;
const NOT_ASCII = /[^\0-\x7f]/;

export interface LineMatch {
  /** The query's terms that the line has. */
  terms: string[];
  /** The line holds the query as typed, punctuation and all. */
  exact: boolean;
}

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** A query, compiled to find its lines without tokenising the others. */
export class LineQuery {
  readonly terms: string[];
  readonly #phrase: RegExp;
  readonly #phraseSuffices: boolean;
  readonly #probes: { term: string; pattern: RegExp; certain: boolean }[];
  /** Finds every line that may match. One beyond ASCII may do so once it is folded. */
  readonly #candidates: RegExp;

  constructor(query: string) {
    const phrase = (foldText(query).trim() || query.trim()).split(/\s+/).map(literal).join("[^\\S\\n]+");
    this.terms = queryTerms(query);
    this.#phrase = new RegExp(phrase, "i");
    this.#phraseSuffices = this.terms.length === 0 || query.trim().length >= MIN_FRAGMENT_LENGTH;
    this.#probes = this.terms.map((term) => ({
      term,
      pattern: new RegExp(patternFor(term), "i"),
      // In a script without spaces, a term counts wherever it stands.
      certain: NOT_ASCII.test(term) && terms(term + term).includes(term),
    }));
    const sources = this.#probes.map(({ pattern }) => pattern.source).filter((source) => !NOT_ASCII.test(source));
    this.#candidates = new RegExp(
      [...sources, ...(this.#phraseSuffices ? [phrase] : []), NOT_ASCII.source].join("|"),
      "gi",
    );
  }

  /** The matching lines of a text, each with its offset. */
  *linesIn(text: string): Generator<LineMatch & { text: string; offset: number }> {
    for (let from = 0; from < text.length; ) {
      this.#candidates.lastIndex = from;
      const found = this.#candidates.exec(text);
      if (!found) return;
      const offset = text.lastIndexOf("\n", found.index) + 1;
      const lineFeed = text.indexOf("\n", found.index);
      const end = lineFeed === -1 ? text.length : lineFeed;
      const line = text.slice(offset, end);
      const match = this.match(line);
      if (match) yield { terms: match.terms, exact: match.exact, text: line, offset };
      from = end + 1;
    }
  }

  match(line: string): LineMatch | undefined {
    const folded = foldText(line);
    const held = this.#probes.filter(({ term, pattern, certain }) =>
      certain ? folded.includes(term) : holdsWord(folded, term, pattern),
    );
    if (held.length === 0 && !this.#phraseSuffices) return undefined;
    const exact = this.#phrase.test(folded);
    return exact || held.length > 0 ? { terms: held.map(({ term }) => term), exact } : undefined;
  }

  /** Roughly where in the line the query stands, or else `term`. */
  placeIn(line: string, term: string | undefined): number {
    const patterns = [
      this.#phrase,
      ...this.#probes.filter((probe) => probe.term === term).map(({ pattern }) => pattern),
    ];
    const places = [line, foldText(line)].flatMap((text) => patterns.map((pattern) => text.search(pattern)));
    return places.find((place) => place >= 0) ?? 0;
  }
}

function holdsWord(folded: string, term: string, pattern: RegExp): boolean {
  if (!pattern.test(folded)) return false;
  // Stemming only the words that begin right is most of the speed of a search for a common word.
  const words = NOT_ASCII.test(folded) ? folded : folded.match(new RegExp(pattern, "g"))?.join(" ");
  return terms(words ?? "").includes(term);
}

/** Matches every word that has this term, and a few more. */
function patternFor(term: string): string {
  if (NOT_ASCII.test(term)) return literal(term);
  // A stem begins its words, but for an ending that the stemmer wrote itself: happi(y), hope(ing), possibl(ility).
  const beginning = term.replace(/(?<=b)le?$|(?<=.)[ei]$/, "");
  const irregular = [...IRREGULAR_FORMS].filter(([, word]) => word.startsWith(beginning)).map(([form]) => form);
  // Looking behind after the letters lets the engine skip ahead to them.
  const starts = [beginning, ...irregular].map((start) => `${start}(?<![a-z0-9]${start})`);
  return `(?:${starts.join("|")})[a-z0-9]*`;
}
