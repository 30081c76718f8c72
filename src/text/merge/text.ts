// One document of any size that both sides changed. A merge works on strings, which take many times a text's bytes, so
// of a large one only the stretches that both sides changed become strings, one at a time.

import { MB } from "../../limits.js";
import { isBinary } from "../binary-form.js";
import { lineEdits, sharingLines } from "../line-diff.js";
import { sameText, Text } from "../text.js";
import { type FileOptions, type Kind, kindOf, mergeAs, winnerAndLoser } from "./file.js";
import { changer, mapThree, type Side, type Three } from "./regions.js";

/** Of a whole document, or else of one stretch of it. A longer stretch that both sides changed is a conflict. */
const MAX_MERGED_BYTES = 8 * MB;
/** Edits with less than this between them are in one stretch. */
const GAP_BYTES = 16 * 1024;

export interface MergedText {
  text: Text;
  /** The side whose version the result does not fully hold. */
  lost?: Side | undefined;
}

/** Where it starts and ends in each version. */
type Stretch = Record<"start" | "end", Three<number>>;

/** The base of a file that both sides created is empty. */
export function mergeText(name: string, texts: Three<Text>, options: FileOptions = {}): MergedText {
  const changed = changer(texts, sameText);
  if (changed !== "both") return { text: texts[changed] };
  const kind = kindOf(name, Object.values(texts), options.hasEntries);
  const [winner, loser] = winnerAndLoser(options);
  return asStrings(kind, texts, options) ?? inStretches(kind, texts, options) ?? { text: texts[winner], lost: loser };
}

/** Undefined if they are too large. */
function asStrings(kind: Kind, texts: Three<Text>, options: FileOptions): MergedText | undefined {
  if (Object.values(texts).some(({ size }) => size > MAX_MERGED_BYTES)) return undefined;
  const { document, lost } = mergeAs(kind, mapThree(texts, String), options);
  return { text: sharingLines(texts.ours, new Text([Buffer.from(document)])), lost };
}

/** Undefined for a conflict. */
function inStretches(kind: Kind, texts: Three<Text>, options: FileOptions): MergedText | undefined {
  if (kind === "json" || kind === "entries" || Object.values(texts).some(isBinary)) return undefined;
  const pieces: Buffer[] = [];
  let done = 0;
  for (const { start, end } of stretchesOf(texts)) {
    const partOf = (side: keyof Three<Text>): Text => texts[side].part(start[side], end[side]);
    const parts = { base: partOf("base"), ours: partOf("ours"), theirs: partOf("theirs") };
    const changed = changer(parts, sameText);
    const merged = changed === "both" ? asStrings(kind, parts, options) : { text: parts[changed] };
    if (!merged || merged.lost) return undefined;
    pieces.push(...texts.base.part(done, start.base).pieces, ...merged.text.pieces);
    done = end.base;
  }
  return { text: new Text([...pieces, ...texts.base.part(done).pieces]) };
}

function stretchesOf(versions: Three<Text>): Stretch[] {
  const editsBy = (side: Side) => lineEdits(versions.base, versions[side]).map((edit) => ({ side, ...edit }));
  const edits = [...editsBy("ours"), ...editsBy("theirs")].sort(
    (left, right) => left.before.start - right.before.start,
  );
  const stretches: Stretch[] = [];
  // How far each version's offsets are from the base's, past the edits so far.
  const shift = { base: 0, ours: 0, theirs: 0 };
  const inEach = (offset: number): Three<number> => mapThree(shift, (by) => offset + by);
  for (const { side, before, after } of edits) {
    const last = stretches.at(-1);
    const open = last && before.start < last.end.base + GAP_BYTES ? stretches.pop() : undefined;
    const start = open?.start ?? inEach(before.start);
    shift[side] = after.end - before.end;
    stretches.push({ start, end: inEach(Math.max(before.end, open?.end.base ?? 0)) });
  }
  return stretches;
}
