import { foldText, unescaped } from "./fold.js";
import { literal, patternFor, Query } from "./query.js";

/** From this length, the query as typed is found inside longer words too: the start of a token, say. */
const MIN_FRAGMENT_LENGTH = 8;

export interface MatchingLine {
  /** Trimmed. */
  text: string;
  offset: number;
  /** The query's terms that the line has. */
  terms: string[];
  /** The line holds the query as typed, punctuation and all. */
  exact: boolean;
}

/** A query, compiled to find its lines without tokenising the others. */
export class LineQuery extends Query {
  readonly #phrase: RegExp;
  readonly #phraseSuffices: boolean;
  /** Finds every line that may match. */
  readonly #candidates: RegExp;

  constructor(query: string) {
    super(query);
    const typed = foldText(unescaped(query)).trim() || query.trim();
    const phrase = typed.split(/\s+/).map(literal).join("[^\\S\\n]+");
    this.#phrase = new RegExp(phrase, "i");
    this.#phraseSuffices = query.trim().length >= (this.terms.length === 0 ? 1 : MIN_FRAGMENT_LENGTH);
    this.#candidates = new RegExp(`${this.mayMatch.source}|${phrase}`, "gi");
  }

  *linesIn(text: string, withinEnglish = false): Generator<MatchingLine> {
    for (let end = 0; end < text.length; ) {
      this.#candidates.lastIndex = end;
      const found = this.#candidates.exec(text);
      if (!found) return;
      const offset = text.lastIndexOf("\n", found.index) + 1;
      end = text.indexOf("\n", found.index) + 1 || text.length;
      const line = text.slice(offset, end).trim();
      const held = this.termsIn(line, withinEnglish);
      const exact = (held.length > 0 || this.#phraseSuffices) && this.#phrase.test(foldText(unescaped(line)));
      if (exact || held.length > 0) yield { text: line, offset, terms: held, exact };
    }
  }

  /** Roughly where in the line the query stands, or else `term`. */
  placeIn(line: string, term = ""): number {
    const patterns = [this.#phrase, new RegExp(literal(term), "i"), new RegExp(patternFor(term), "i")];
    const places = patterns.flatMap((pattern) => [line, foldText(line)].map((text) => text.search(pattern)));
    return places.find((place) => place >= 0) ?? 0;
  }
}
