import { readableText } from "./binary-form.js";
import { changedRegion, countLineFeeds } from "./changed-region.js";
import { LineQuery, type MatchingLine } from "./line-query.js";
import { idf } from "./rank.js";

/** The share of its weight that a term gives from a line nearby, as sentences wrap, or from the document's name. */
const NEARBY_SHARE = 0.4;
const NEARBY_LINES = 2;
const EXCERPT_LENGTH = 300;
const TYPICAL_LINE_LENGTH = 60;

export interface Hit {
  name: string;
  snapshot_id: string;
  line: number;
  excerpt: string;
  score: number;
  /** The newest snapshot no longer has this line in this document. */
  removed: boolean;
}

/** One version of one document. */
interface Place extends Pick<Hit, "name" | "snapshot_id" | "removed"> {
  /** Higher for a later snapshot. */
  recency: number;
}

interface Found {
  place: Place;
  line: number;
  match: MatchingLine;
  /** The query's terms that the line lacks, and its surroundings have. */
  nearby: string[];
  score: number;
}

/** Collects the lines that match a query, oldest snapshot first. A line is reported where it was last seen. */
export class LineSearch {
  readonly #query: LineQuery;
  /** By document, then by the line's text. */
  readonly #found = new Map<string, Map<string, Found>>();
  #searchedLength = 0;
  #recency = 0;

  constructor(query: string) {
    this.#query = new LineQuery(query);
  }

  /** Searches only what the next version changed. The rest is searched when it goes, or in the newest snapshot. */
  addReplaced(snapshotId: string, name: string, document: string, next: string | undefined): void {
    const text = readableText(document);
    const { start, beforeEnd } = changedRegion(text, readableText(next ?? ""));
    this.#add({ name, snapshot_id: snapshotId, removed: true, recency: this.#recency++ }, text, start, beforeEnd);
  }

  addNewest(snapshotId: string, documents: ReadonlyMap<string, string>): void {
    for (const [name, document] of documents) {
      const text = readableText(document);
      this.#add({ name, snapshot_id: snapshotId, removed: false, recency: this.#recency }, text, 0, text.length);
    }
  }

  best(limit: number): Hit[] {
    const found = [...this.#found.values()].flatMap((lines) => [...lines.values()]);
    const weights = this.#weights(found);
    const weightOf = (term: string): number => weights.get(term) ?? 0;
    const add = (total: number, term: string): number => total + weightOf(term);
    for (const line of found) {
      const own = line.match.terms.reduce(add, 0);
      line.score = own + NEARBY_SHARE * line.nearby.reduce(add, 0) + (line.match.exact ? 1 + own / 2 : 0);
    }
    // Only what can make the list is sorted with the slower comparison.
    const threshold =
      Float64Array.from(found.map(({ score }) => score))
        .sort()
        .at(-limit) ?? 0;
    const ranked = found.filter(({ score }) => score >= threshold).sort(byRank);
    return ranked.slice(0, limit).map(({ place: { name, snapshot_id, removed }, line, match, score }) => {
      const [rarest] = match.terms.toSorted((left, right) => weightOf(right) - weightOf(left));
      const excerpt = this.#excerpt(match.text, rarest);
      return { name, snapshot_id, line, excerpt, score: Number(score.toFixed(3)), removed };
    });
  }

  #weights(found: Found[]): Map<string, number> {
    const holding = new Map<string, number>();
    for (const { match } of found) for (const term of match.terms) holding.set(term, (holding.get(term) ?? 0) + 1);
    const lineCount = Math.max(found.length, this.#searchedLength / TYPICAL_LINE_LENGTH);
    return new Map(this.#query.terms.map((term) => [term, idf(holding.get(term) ?? 0, lineCount)]));
  }

  #add(place: Place, text: string, start: number, end: number): void {
    this.#searchedLength += end - start;
    let line = 1;
    let counted = 0;
    const lines = this.#query.linesIn(text.slice(start, end)).map((match): Found => {
      line += countLineFeeds(text, counted, start + match.offset);
      counted = start + match.offset;
      return { place, line, match, nearby: [], score: 0 };
    });
    if (lines.length === 0) return;
    if (this.#query.terms.length > 1) creditSurroundings(lines, this.#query.termsIn(place.name));
    const known = this.#found.get(place.name) ?? new Map<string, Found>();
    this.#found.set(place.name, known);
    // Backwards, so that of equal lines the first is kept.
    for (const found of lines.reverse()) known.set(found.match.text, found);
  }

  #excerpt(text: string, term: string | undefined): string {
    if (text.length <= EXCERPT_LENGTH) return text;
    const wanted = this.#query.placeIn(text, term) - EXCERPT_LENGTH / 3;
    const start = Math.max(0, Math.min(wanted, text.length - EXCERPT_LENGTH));
    const end = start + EXCERPT_LENGTH;
    const wholeCharacters = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
    return `${start > 0 ? "…" : ""}${wholeCharacters}${end < text.length ? "…" : ""}`;
  }
}

function creditSurroundings(lines: Found[], termsOfName: string[]): void {
  lines.forEach((found, index) => {
    credit(found, termsOfName);
    for (let step = 1; step <= NEARBY_LINES; step++) {
      const later = lines[index + step];
      if (!later || later.line - found.line > NEARBY_LINES) break;
      credit(found, later.match.terms);
      credit(later, found.match.terms);
    }
  });
}

function credit({ match, nearby }: Found, terms: string[]): void {
  for (const term of terms) if (!match.terms.includes(term) && !nearby.includes(term)) nearby.push(term);
}

function byRank(left: Found, right: Found): number {
  return (
    right.score - left.score ||
    right.place.recency - left.place.recency ||
    left.match.text.length - right.match.text.length
  );
}
