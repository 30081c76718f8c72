import { foldText, unescaped } from "./fold.js";
import { literal, patternFor, Query } from "./query.js";

/** From this length, the query as typed is found inside longer words too: the start of a token, say. */
const MIN_FRAGMENT_LENGTH = 8;
/** Folding and cutting into words take many times a text's size, so a longer line stands for its best part. */
const MAX_LINE_LENGTH = 100_000;
/** The longest query fits in it. */
const OVERLAP = 2000;

export interface MatchingLine {
  /** Trimmed, and only a part of a huge one. */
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
      const best = this.#bestPart(text.slice(offset, end).trim(), offset, withinEnglish);
      if (best) yield best;
    }
  }

  #bestPart(line: string, offset: number, withinEnglish: boolean): MatchingLine | undefined {
    let best: MatchingLine | undefined;
    let most = 0;
    for (let start = 0; start < line.length && most <= this.terms.length; start += MAX_LINE_LENGTH) {
      const text = line.slice(start, start + MAX_LINE_LENGTH + OVERLAP);
      const terms = this.termsIn(text, withinEnglish);
      const exact = (terms.length > 0 || this.#phraseSuffices) && this.#phrase.test(foldText(unescaped(text)));
      const worth = terms.length + Number(exact);
      if (worth > most) [best, most] = [{ text, offset, terms, exact }, worth];
    }
    return best;
  }

  /** Roughly where in the line the query stands, or else `term`. */
  placeIn(line: string, term = ""): number {
    const patterns = [this.#phrase, new RegExp(literal(term), "i"), new RegExp(patternFor(term), "i")];
    const places = patterns.flatMap((pattern) => [line, foldText(line)].map((text) => text.search(pattern)));
    return places.find((place) => place >= 0) ?? 0;
  }
}
