import { foldText, unescaped } from "./fold.js";
import { countLineFeeds } from "./lines.js";
import { literal, patternFor, Query } from "./query.js";
import type { Text } from "./text.js";
import { runsOfLines, windowsOf } from "./utf8.js";

/** From this length, the query as typed is found inside longer words too: the start of a token, say. */
const MIN_FRAGMENT_LENGTH = 8;
/** Folding and cutting into words take many times a text's size, so a longer line stands for its best part. */
const MAX_LINE_BYTES = 100_000;
/** The longest query fits in it. */
const OVERLAP_BYTES = 6000;

export interface MatchingLine {
  /** Trimmed, and only a part of a huge one. */
  text: string;
  /** From 0. */
  line: number;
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

  *linesIn(text: Text, withinEnglish = false): Generator<MatchingLine> {
    let first = 0;
    for (const run of runsOfLines(text, MAX_LINE_BYTES)) {
      if (run.size <= MAX_LINE_BYTES) yield* this.#shortLinesIn(run.toString(), first, withinEnglish);
      else yield* this.#bestOf(windowsOf(run, MAX_LINE_BYTES, OVERLAP_BYTES), first, withinEnglish);
      first += run.countLines();
    }
  }

  *#shortLinesIn(text: string, first: number, withinEnglish: boolean): Generator<MatchingLine> {
    for (let [line, start, end] = [first, 0, 0]; end < text.length; ) {
      this.#candidates.lastIndex = end;
      const found = this.#candidates.exec(text);
      if (!found) return;
      line += countLineFeeds(text, start, found.index);
      start = text.lastIndexOf("\n", found.index) + 1;
      end = text.indexOf("\n", found.index) + 1 || text.length;
      yield* this.#bestOf([text.slice(start, end)], line, withinEnglish);
    }
  }

  /** The part of one line that matches best, if any does. */
  #bestOf(parts: Iterable<string>, line: number, withinEnglish: boolean): MatchingLine[] {
    let best: MatchingLine[] = [];
    let most = 0;
    for (const part of parts) {
      const text = part.trim();
      const terms = this.termsIn(text, withinEnglish);
      const exact = (terms.length > 0 || this.#phraseSuffices) && this.#phrase.test(foldText(unescaped(text)));
      const worth = terms.length + Number(exact);
      if (worth > most) [best, most] = [[{ text, line, terms, exact }], worth];
      if (most > this.terms.length) break;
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
