import { countLineFeeds } from "../../text/lines.js";
import { type Child, element, fill, paged } from "./dom.js";
import { counted, date } from "./format.js";
import type { Memory } from "./memory.js";
import { emptyState, link, marked, type Range, titleOf } from "./parts.js";
import type { Route, View } from "./route.js";

const MAX_HITS = 1000;
const HITS_AT_ONCE = 40;
const EXCERPT_LENGTH = 260;

interface Hit {
  route: Route;
  place: string;
  note: string;
  text: string;
}

/** Every line that was ever stored is in the newest files or in what some snapshot removed. */
export function searchView(memory: Memory): View {
  const root = element("div", { class: "sheet", tabindex: -1 });
  function show({ q = "" }: Route): void {
    const query = new Query(q);
    const current = query.bestFirst(firstOf(inNewest(memory, query)));
    const standing = new Set(current.map(({ text }) => text));
    const sections = [
      section("Files and snapshots", firstOf(inTitles(memory, query)), query),
      section("In the memory now", current, query),
      section("Removed or changed since", query.bestFirst(firstOf(inRemoved(memory, query, standing))), query),
    ];
    if (sections.some(Boolean)) fill(root, ...sections);
    else fill(root, emptyState("Nothing found", "No line in this page’s history has all of these words."));
    root.scrollTop = 0;
  }
  return { root, show };
}

/** Words that must all stand in one line, in any case. */
class Query {
  readonly #words: RegExp[];
  readonly #whole: RegExp[];
  readonly #any: RegExp;

  constructor(text: string) {
    const words = text
      .trim()
      .split(/\s+/)
      .sort((left, right) => right.length - left.length);
    const sources = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.#words = sources.map((source) => new RegExp(source, "i"));
    this.#whole = sources.map((source) => new RegExp(`(?<![\\p{L}\\p{N}])${source}(?![\\p{L}\\p{N}])`, "iu"));
    this.#any = new RegExp(sources.join("|"), "gi");
  }

  matches(line: string): boolean {
    return this.#words.every((word) => word.test(line));
  }

  /** Whole words come before parts of words, and a file that is named for them before the others. */
  bestFirst(hits: Hit[]): Hit[] {
    const wholeIn = (text: string): number => this.#whole.filter((word) => word.test(text)).length;
    return hits
      .map((hit) => ({ hit, score: 2 * wholeIn(hit.text) + wholeIn(hit.place) }))
      .sort((left, right) => right.score - left.score)
      .map(({ hit }) => hit);
  }

  *linesIn(text: string): Generator<{ text: string; line: number }> {
    const longest = new RegExp(this.#words[0] ?? "", "gi");
    let [line, passed] = [1, 0];
    for (let found = longest.exec(text); found; found = longest.exec(text)) {
      const start = text.lastIndexOf("\n", found.index) + 1;
      longest.lastIndex = text.indexOf("\n", found.index) + 1 || text.length + 1;
      line += countLineFeeds(text, passed, start);
      passed = start;
      const candidate = text.slice(start, longest.lastIndex).trim();
      if (this.matches(candidate)) yield { text: candidate, line };
    }
  }

  excerpt(line: string): Child[] {
    const start = line.length > EXCERPT_LENGTH ? Math.max(0, line.search(this.#any) - EXCERPT_LENGTH / 4) : 0;
    const text = line.slice(start, start + EXCERPT_LENGTH);
    const ranges = Array.from(text.matchAll(this.#any), ({ 0: word, index }): Range => [index, index + word.length]);
    return [start > 0 && "…", ...marked(text, ranges), start + EXCERPT_LENGTH < line.length && "…"];
  }
}

function* inTitles(memory: Memory, query: Query): Generator<Hit> {
  for (const [name] of memory.data.files) {
    if (query.matches(name)) yield { route: { view: "files", open: name }, place: "File", note: "", text: name };
  }
  for (const snapshot of memory.snapshots.toReversed()) {
    const { id, shortId, message, origin, time } = snapshot;
    if (!query.matches([id, message, origin.session].join(" "))) continue;
    yield { route: { at: id }, place: `Snapshot ${shortId}`, note: date(time), text: titleOf(snapshot) };
  }
}

function* inNewest(memory: Memory, query: Query): Generator<Hit> {
  for (const [name, content] of memory.data.files) {
    for (const { text, line } of query.linesIn(content)) {
      yield { route: { view: "files", open: name, line: String(line) }, place: name, note: `line ${line}`, text };
    }
  }
}

function* inRemoved(memory: Memory, query: Query, known: Set<string>): Generator<Hit> {
  for (const { id, time, changes } of memory.snapshots.toReversed()) {
    for (const { from, edits } of changes) {
      for (const { text } of query.linesIn(edits.map(({ removed }) => removed).join(""))) {
        if (from === null || known.has(text)) continue;
        known.add(text);
        yield { route: { at: id, file: from }, place: from, note: `until ${date(time)}`, text };
      }
    }
  }
}

function firstOf(hits: Iterable<Hit>): Hit[] {
  const first: Hit[] = [];
  for (const hit of hits) if (first.push(hit) === MAX_HITS) break;
  return first;
}

function section(title: string, hits: Hit[], query: Query): Child {
  function* entries(): Generator<HTMLElement> {
    for (const { route, place, note, text } of hits) {
      const where = element("span", "facts", element("span", "name", place), element("span", {}, note));
      yield link(route, "entry hit", where, element("span", "text", ...query.excerpt(text)));
    }
  }
  const count = hits.length === MAX_HITS ? `the first ${counted(MAX_HITS, "result")}` : counted(hits.length, "result");
  const heading = element("h2", {}, title, element("small", {}, count));
  return hits.length > 0 && element("section", {}, heading, paged(element("div", "card"), entries(), HITS_AT_ONCE));
}
