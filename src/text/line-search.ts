import { SIGN_OF_ENGLISH } from "./english.js";
import { unescaped } from "./fold.js";
import { LineQuery, type MatchingLine } from "./line-query.js";
import { idf } from "./query.js";
import { readable } from "./readable.js";
import { changedRegion } from "./shared-ends.js";
import { NO_TEXT, type Text } from "./text.js";
import { someStringOf, stringLength } from "./utf8.js";

/** The share of its weight that a term gives from a line nearby, as sentences wrap, or from the document's name. */
const NEARBY_SHARE = 0.4;
const NEARBY_LINES = 2;
const EXCERPT_LENGTH = 300;
const TYPICAL_LINE_LENGTH = 60;
/** So many lines beyond the limit are kept, since a term's weight is final only at the end. */
const SPARE_LINES = 5000;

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
  /** The best so far, by document and text. */
  #found = new Map<string, Found>();
  /** How many lines have each term. */
  readonly #holding = new Map<string, number>();
  /** The worst line that was kept when others were last dropped, and the weights that it was scored by. */
  #floor: Found | undefined;
  #weights = new Map<string, number>();
  #matchingLines = 0;
  #searchedLength = 0;
  #recency = 0;

  constructor(
    query: string,
    private readonly limit: number,
  ) {
    this.#query = new LineQuery(query);
  }

  /** Searches only what the next version changed. The rest is searched when it goes, or in the newest snapshot. */
  addReplaced(snapshotId: string, name: string, document: Text, next = NO_TEXT): void {
    const text = readable(document);
    const { start, beforeEnd } = changedRegion(text, readable(next));
    this.#add({ name, snapshot_id: snapshotId, removed: true, recency: this.#recency++ }, text, start, beforeEnd);
  }

  addNewest(snapshotId: string, name: string, document: Text): void {
    const text = readable(document);
    this.#add({ name, snapshot_id: snapshotId, removed: false, recency: this.#recency }, text, 0, text.size);
  }

  best(): Hit[] {
    return this.#ranked(this.limit).map(({ place, line, match, score }) => {
      const { name, snapshot_id, removed } = place;
      const [rarest] = match.terms.toSorted((left, right) => this.#weightOf(right) - this.#weightOf(left));
      const excerpt = this.#excerpt(match.text, rarest);
      return { name, snapshot_id, line, excerpt, score: Number(score.toFixed(3)), removed };
    });
  }

  #ranked(count: number): Found[] {
    this.#weights = new Map(this.#query.terms.map((term) => [term, this.#weightOf(term)]));
    const all = [...this.#found.values()];
    for (const found of all) found.score = this.#scoreOf(found);
    // Only what can make the list is sorted with the slower comparison.
    const lowest = new Float64Array(all.map(({ score }) => score)).sort().at(-count) ?? 0;
    const contenders = all.filter(({ score }) => score >= lowest);
    return contenders.sort(byRank).slice(0, count);
  }

  #scoreOf({ match, nearby }: Found): number {
    const own = match.terms.reduce(this.#plusWeight, 0);
    return own + NEARBY_SHARE * nearby.reduce(this.#plusWeight, 0) + (match.exact ? 1 + own / 2 : 0);
  }

  readonly #plusWeight = (total: number, term: string): number => total + (this.#weights.get(term) ?? 0);

  #weightOf(term: string): number {
    return idf(this.#holding.get(term) ?? 0, Math.max(this.#matchingLines, this.#searchedLength / TYPICAL_LINE_LENGTH));
  }

  #add(place: Place, text: Text, start: number, end: number): void {
    for (const piece of text.part(start, end).pieces) this.#searchedLength += stringLength(piece);
    const isEnglish = someStringOf(text, (piece) => SIGN_OF_ENGLISH.test(piece));
    const termsOfName = this.#query.termsIn(place.name, isEnglish);
    const recent: Found[] = [];
    const firstLine = 1 + text.part(0, start).countLines();
    for (const match of this.#query.linesIn(text.part(start, end), isEnglish)) {
      const line = firstLine + match.line;
      const found: Found = { place, line, match, nearby: [], score: 0 };
      credit(found, termsOfName);
      // A line's score is known once no later one can be near it.
      for (let first = recent[0]; first && line - first.line > NEARBY_LINES; first = recent[0]) {
        this.#keep(first);
        recent.shift();
      }
      for (const earlier of recent) {
        credit(found, earlier.match.terms);
        credit(earlier, match.terms);
      }
      recent.push(found);
    }
    for (const found of recent) this.#keep(found);
  }

  #keep(found: Found): void {
    const { place, match } = found;
    const key = keyOf(found);
    const known = this.#found.get(key);
    // Of equal lines in one version, the first is kept.
    if (known?.place === place) return;
    if (!known) {
      this.#matchingLines++;
      for (const term of match.terms) this.#holding.set(term, (this.#holding.get(term) ?? 0) + 1);
    }
    found.score = this.#scoreOf(found);
    if (!known && this.#floor && byRank(found, this.#floor) >= 0) return;
    if (this.#found.size >= 2 * (this.limit + SPARE_LINES)) {
      const best = this.#ranked(this.limit + SPARE_LINES);
      this.#found = new Map(best.map((kept) => [keyOf(kept), kept]));
      this.#floor = best.at(-1);
    }
    // The text is cut from the key, since one cut from the document would keep all of that in memory.
    match.text = key.slice(place.name.length + 1);
    this.#found.set(key, found);
  }

  #excerpt(line: string, term: string | undefined): string {
    if (line.length <= EXCERPT_LENGTH) return line;
    const text = unescaped(line);
    const wanted = this.#query.placeIn(text, term) - EXCERPT_LENGTH / 3;
    const start = Math.max(0, Math.min(wanted, text.length - EXCERPT_LENGTH));
    const end = start + EXCERPT_LENGTH;
    const wholeCharacters = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
    return `${start > 0 ? "…" : ""}${wholeCharacters}${end < text.length ? "…" : ""}`;
  }
}

const keyOf = ({ place, match }: Found): string => `${place.name}\n${match.text}`;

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
