// A text as lines, with no array of them: memory must follow bytes. It runs in the viewer too.

export const LINE_FEED = 10;

/** A string, or its UTF-8. Offsets count the units of whichever it is. */
export type Lined = string | Uint8Array;

/** Just past the line that holds the offset `from`, and its line feed. */
export function lineEnd(text: Lined, from: number): number {
  if (typeof text === "string") return text.indexOf("\n", from) + 1 || text.length;
  // A buffer's own search costs more for each call than this does for a line of prose.
  for (let at = from; at < text.length; at++) if (text[at] === LINE_FEED) return at + 1;
  return text.length;
}

/** Where the line starts that holds the offset `at`. */
export function lineStart(text: Lined, at: number): number {
  if (at <= 0) return 0;
  return (typeof text === "string" ? text.lastIndexOf("\n", at - 1) : text.lastIndexOf(LINE_FEED, at - 1)) + 1;
}

/** How many lines the stretch from `from` up to `to` touches. */
export function countLines(text: Lined, from = 0, to = text.length): number {
  let count = 0;
  for (let at = from; at < to; at = lineEnd(text, at)) count++;
  return count;
}

export function countLineFeeds(text: Lined, from = 0, to = text.length): number {
  return countLines(text, from, to) - (from < to && lineStart(text, to) < to ? 1 : 0);
}

/** The offset `count` lines on from the line that starts at `from`. */
export function skipLines(text: Lined, from: number, count: number): number {
  let at = from;
  for (let line = 0; line < count && at < text.length; line++) at = lineEnd(text, at);
  return at;
}

/** One `replace` holds every match at once, so this works in slices, each of which ends with an `ending`. */
function inSlices(text: string, ending: string, convert: (slice: string) => string): string {
  const slices: string[] = [];
  for (let start = 0; start < text.length; ) {
    const next = text.indexOf(ending, start + (1 << 16));
    const end = next === -1 ? text.length : next + ending.length;
    slices.push(convert(text.slice(start, end)));
    start = end;
  }
  return slices.join("");
}

export function withLineEnds(text: string, from: string, to: string): string {
  return from === to || !text.includes(from) ? text : inSlices(text, from, (slice) => slice.split(from).join(to));
}

/** `change` gets each line with its line feed. */
export function mapLines(text: string, change: (line: string) => string): string {
  return inSlices(text, "\n", (slice) => slice.replace(/[^\n]+\n?|\n/g, change));
}
