import { IRREGULAR_FORMS } from "./english.js";
import { foldText, queryTerms, terms } from "./terms.js";

/** From this length, the query as typed is found inside longer words too: the start of a token, say. */
const MIN_FRAGMENT_LENGTH = 8;
const NOT_ASCII = /[^\0-\x7f]/;
/** Dashes, curly quotes, arrows and box drawing end a word, as ASCII punctuation does. */
const OTHER_SCRIPT = /[^\0-\x7f\u2010-\u205e\u2190-\u21ff\u2500-\u257f]/;

export interface MatchingLine {
  /** Trimmed. */
  text: string;
  offset: number;
  /** The query's terms that the line has. */
  terms: string[];
  /** The line holds the query as typed, punctuation and all. */
  exact: boolean;
}

interface Probe {
  term: string;
  pattern: RegExp;
  isIn(foldedLine: string): boolean;
}

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** A query, compiled to find its lines without tokenising the others. */
export class LineQuery {
  readonly terms: string[];
  readonly #phrase: RegExp;
  readonly #phraseSuffices: boolean;
  readonly #probes: Probe[];
  /** Finds every line that may match. One beyond ASCII may do so once it is folded. */
  readonly #candidates: RegExp;

  constructor(query: string) {
    const phrase = (foldText(query).trim() || query.trim()).split(/\s+/).map(literal).join("[^\\S\\n]+");
    this.terms = queryTerms(query);
    this.#phrase = new RegExp(phrase, "i");
    this.#phraseSuffices = query.trim().length >= (this.terms.length === 0 ? 1 : MIN_FRAGMENT_LENGTH);
    this.#probes = this.terms.map(probeFor);
    const sources = this.#probes.map(({ pattern }) => pattern.source).filter((source) => !NOT_ASCII.test(source));
    this.#candidates = new RegExp(
      [...sources, ...(this.#phraseSuffices ? [phrase] : []), NOT_ASCII.source].join("|"),
      "gi",
    );
  }

  linesIn(text: string): MatchingLine[] {
    const lines: MatchingLine[] = [];
    const candidates = this.#candidates;
    candidates.lastIndex = 0;
    for (let found = candidates.exec(text); found; found = candidates.exec(text)) {
      const offset = text.lastIndexOf("\n", found.index) + 1;
      candidates.lastIndex = text.indexOf("\n", found.index) + 1 || text.length;
      const line = text.slice(offset, candidates.lastIndex).trim();
      const folded = foldText(line);
      const held = this.#termsInFolded(folded);
      const exact = (held.length > 0 || this.#phraseSuffices) && this.#phrase.test(folded);
      if (exact || held.length > 0) lines.push({ text: line, offset, terms: held, exact });
    }
    return lines;
  }

  termsIn(text: string): string[] {
    return this.#termsInFolded(foldText(text));
  }

  #termsInFolded(folded: string): string[] {
    const held: string[] = [];
    for (const probe of this.#probes) if (probe.isIn(folded)) held.push(probe.term);
    return held;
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

function probeFor(term: string): Probe {
  const pattern = new RegExp(patternFor(term), "g");
  if (NOT_ASCII.test(term)) {
    // In a script without spaces, a term counts wherever it stands.
    const unspaced = terms(term + term).includes(term);
    return { term, pattern, isIn: (folded) => folded.includes(term) && (unspaced || terms(folded).includes(term)) };
  }
  const verdicts = new Map<string, boolean>();
  const hasTerm = (word: string): boolean => {
    const verdict = verdicts.get(word) ?? terms(word).includes(term);
    verdicts.set(word, verdict);
    return verdict;
  };
  // Only the words that begin right are stemmed, unless a letter beyond ASCII may be part of one.
  const isIn = (folded: string): boolean => {
    const words = folded.match(pattern);
    return words !== null && (OTHER_SCRIPT.test(folded) ? terms(folded).includes(term) : words.some(hasTerm));
  };
  return { term, pattern, isIn };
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
