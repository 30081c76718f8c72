import { readableText } from "./binary-form.js";
import { changedRegion, countLineFeeds } from "./changed-region.js";
import { type LineMatch, LineQuery } from "./line-query.js";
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

interface Found extends LineMatch, Omit<Hit, "excerpt" | "score"> {
  text: string;
  nearby: string[];
  /** Higher for a later snapshot. */
  recency: number;
}

/** Collects the lines that match a query, oldest snapshot first. A line is reported where it was last seen. */
export class LineSearch {
  readonly #query: LineQuery;
  readonly #found = new Map<string, Found>();
  #searchedLength = 0;
  #recency = 0;

  constructor(query: string) {
    this.#query = new LineQuery(query);
  }

  /** Searches only what the next version changed. The rest is searched when it goes, or in the newest snapshot. */
  addReplaced(snapshotId: string, name: string, document: string, next: string | undefined): void {
    const text = readableText(document);
    const { start, beforeEnd } = changedRegion(text, readableText(next ?? ""));
    this.#recency++;
    this.#add({ snapshot_id: snapshotId, name, removed: true }, text, start, beforeEnd);
  }

  addNewest(snapshotId: string, documents: ReadonlyMap<string, string>): void {
    this.#recency++;
    for (const [name, document] of documents) {
      const text = readableText(document);
      this.#add({ snapshot_id: snapshotId, name, removed: false }, text, 0, text.length);
    }
  }

  best(limit: number): Hit[] {
    const found = [...this.#found.values()];
    const lineCount = Math.max(found.length, this.#searchedLength / TYPICAL_LINE_LENGTH);
    const holding = (term: string): number =>
      found.reduce((count, line) => count + Number(line.terms.includes(term)), 0);
    const weights = new Map(this.#query.terms.map((term) => [term, idf(holding(term), lineCount)]));
    const weightOf = (term: string): number => weights.get(term) ?? 0;
    const sum = (terms: string[]): number => terms.reduce((total, term) => total + weightOf(term), 0);
    const scoreOf = ({ terms, nearby, exact }: Found): number =>
      sum(terms) + NEARBY_SHARE * sum(nearby) + (exact ? 1 + sum(terms) / 2 : 0);
    return found
      .map((line) => ({ line, score: scoreOf(line) }))
      .sort((a, b) => b.score - a.score || b.line.recency - a.line.recency || a.line.text.length - b.line.text.length)
      .slice(0, limit)
      .map(({ line: { name, snapshot_id, line, text, terms, removed }, score }) => {
        const [rarest] = terms.toSorted((a, b) => weightOf(b) - weightOf(a));
        const excerpt = this.#excerpt(text.trim(), rarest);
        return { name, snapshot_id, line, excerpt, score: Number(score.toFixed(3)), removed };
      });
  }

  #add(where: Pick<Hit, "snapshot_id" | "name" | "removed">, text: string, start: number, end: number): void {
    this.#searchedLength += end - start;
    let [line, counted] = [1, 0];
    const matches = [...this.#query.linesIn(text.slice(start, end))].map((match) => {
      line += countLineFeeds(text, counted, start + match.offset);
      counted = start + match.offset;
      return { match, line };
    });
    if (matches.length === 0) return;
    const inName = this.#query.match(where.name)?.terms ?? [];
    // Backwards, so that of equal lines the first is kept.
    for (const [index, { match, line }] of [...matches.entries()].reverse()) {
      const around = matches
        .slice(Math.max(0, index - NEARBY_LINES), index + NEARBY_LINES + 1)
        .filter((other) => Math.abs(other.line - line) <= NEARBY_LINES);
      const nearby = this.#query.terms.filter(
        (term) =>
          !match.terms.includes(term) &&
          (inName.includes(term) || around.some((other) => other.match.terms.includes(term))),
      );
      const found = Object.assign(match, where, { line, nearby, recency: this.#recency });
      this.#found.set(`${where.name}\n${match.text.trim()}`, found);
    }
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
