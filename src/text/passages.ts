// Cuts a document into the passages that recall ranks.

import { MB } from "../limits.js";
import { countLineFeeds } from "./lines.js";
import { readable } from "./readable.js";
import type { Text } from "./text.js";
import { stringsOf } from "./utf8.js";

/** Paragraphs are joined up to this length, and a longer one is cut at a line's end, or else at a space. */
const MAX_LENGTH = 900;
/** A document of more entries than this has them joined, so that its index follows its bytes. */
const MAX_PASSAGES = 100_000;
const MAX_HEADING_LENGTH = 200;
/** A longer document is decoded in parts, and no passage spans two of them. */
const PART_BYTES = 4 * MB;

const HEADING = /^ {0,3}(#{1,6})[ \t]+(.*)/;
const FENCE = /^\s*(?:```|~~~)/;
/** A list item that is not nested, or a record of JSON Lines. */
const ENTRY = /^(?: ?(?:[-*+•]|\d{1,9}[.)])[ \t]|\{")/;
/** Between Hermes's entries, and a rule. */
const SEPARATOR = /^(?:§|-{3,}|\*{3,}|={3,})\s*$/;

export interface Passage {
  /** Where it begins, from 1. */
  line: number;
  value: string;
  /** Those that it stands under, outermost first. */
  headings: string[];
}

interface Block {
  start: number;
  end: number;
  headings: string[];
  /** Whether it may share a passage with the paragraph before it. */
  continues: boolean;
}

/** What a part of a document passes on to the next. */
interface Place {
  levels: string[];
  inFence: boolean;
}

export function* passagesOf(document: Text): Generator<Passage> {
  const whole = readable(document);
  const shortest = whole.countLines() > MAX_PASSAGES ? whole.size / MAX_PASSAGES : 0;
  const place: Place = { levels: [], inFence: false };
  let line = 1;
  for (const part of stringsOf(whole, PART_BYTES)) {
    const text = part.replace(/^\ufeff/, "");
    let counted = 0;
    for (const { start, end, headings } of joined(blocksOf(text, place), shortest)) {
      for (let from = start; from < end; ) {
        const to = cutAfter(text, from, end);
        const piece = text.slice(from, to);
        const begins = to - piece.trimStart().length;
        line += countLineFeeds(text.slice(counted, begins));
        counted = begins;
        if (begins < to) yield { line, value: piece.trim(), headings };
        from = to;
      }
    }
    line += countLineFeeds(text.slice(counted));
  }
}

/** Paragraphs, entries and fenced code. A heading is one only if nothing stands under it. */
function* blocksOf(text: string, place: Place): Generator<Block> {
  let { levels, inFence } = place;
  let headings = levels.filter(Boolean);
  let open: Block | undefined;
  let bare: Block | undefined;
  let [inEntry, afterBlank, afterCut] = [false, false, true];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = text.indexOf("\n", start) + 1 || text.length;
    const line = text.slice(start, end);
    const [, marks, title = ""] = (!inFence && HEADING.exec(line)) || [];
    if (marks || (!inFence && SEPARATOR.test(line))) {
      if (open) yield open;
      [open, afterCut] = [undefined, true];
      if (!marks) continue;
      if (bare && marks.length <= levels.length) yield bare;
      levels = Array.from(marks, (_, depth) => levels[depth] ?? "").with(-1, title.trim().slice(0, MAX_HEADING_LENGTH));
      headings = levels.filter(Boolean);
      bare = { start, end, headings: levels.slice(0, -1).filter(Boolean), continues: false };
    } else if (line.trim() === "") {
      afterBlank = !inFence;
    } else {
      const isEntry = !inFence && ENTRY.test(line);
      const staysInEntry = inEntry && /^\s/.test(line);
      if (!open || isEntry || (afterBlank && !staysInEntry)) {
        if (open) yield open;
        open = { start, end, headings, continues: !afterCut && !isEntry && !inEntry };
        inEntry = isEntry;
      }
      open.end = end;
      if (FENCE.test(line)) inFence = !inFence;
      [bare, afterBlank, afterCut] = [undefined, false, false];
    }
  }
  Object.assign(place, { levels, inFence });
  const last = open ?? bare;
  if (last) yield last;
}

function* joined(blocks: Iterable<Block>, shortest: number): Generator<Block> {
  let open: Block | undefined;
  for (const block of blocks) {
    if (open && (open.end - open.start < shortest || (block.continues && block.end - open.start <= MAX_LENGTH))) {
      open.end = block.end;
      continue;
    }
    if (open) yield open;
    open = block;
  }
  if (open) yield open;
}

function cutAfter(text: string, from: number, end: number): number {
  if (end - from <= MAX_LENGTH) return end;
  const window = text.slice(from, from + MAX_LENGTH);
  const gap = ["\n", " ", "。", ","].map((mark) => window.lastIndexOf(mark) + 1).find((at) => at > MAX_LENGTH / 3);
  return from + (gap ?? window.replace(/[\ud800-\udbff]$/, "").length);
}
