// One document of any size that both sides changed. A merge works on strings, which take many times a text's bytes, so
// of a large one only the stretches that both sides changed become strings, one at a time.

import { MB } from "../../limits.js";
import { isBinary } from "../binary-form.js";
import { lineEdits } from "../line-diff.js";
import { Text, textFrom } from "../text.js";
import { type FileOptions, kindOf, mergeAs, mergeFile, winnerAndLoser } from "./file.js";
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

export function mergeText(name: string, texts: Three<Text>, options: FileOptions = {}): MergedText {
  if (Object.values(texts).every(({ size }) => size <= MAX_MERGED_BYTES)) {
    const strings = mapThree(texts, (text) => text.decoded());
    const { document, lost } = mergeFile(name, strings, options);
    return { text: new Text([Buffer.from(document)]), lost };
  }
  const changed = changer(texts, (left, right) => left.equals(right));
  if (changed !== "both") return { text: texts[changed] };
  const [winner, loser] = winnerAndLoser(options);
  const merged = inStretches(
    name,
    mapThree(texts, (text) => text.bytes()),
    options,
  );
  return merged ? { text: merged } : { text: texts[winner], lost: loser };
}

/** Undefined for a conflict. */
function inStretches(name: string, versions: Three<Buffer>, options: FileOptions): Text | undefined {
  const kind = kindOf(name, Object.values(versions), options.hasEntries);
  if (kind === "json" || kind === "entries" || Object.values(versions).some(isBinary)) return undefined;
  const pieces: Buffer[] = [];
  let done = 0;
  for (const { start, end } of stretchesOf(versions)) {
    const partOf = (side: keyof Three<Buffer>): Buffer => versions[side].subarray(start[side], end[side]);
    const parts = { base: partOf("base"), ours: partOf("ours"), theirs: partOf("theirs") };
    pieces.push(versions.base.subarray(done, start.base));
    done = end.base;
    const changed = changer(parts, (left, right) => left.equals(right));
    if (changed !== "both") {
      pieces.push(parts[changed]);
      continue;
    }
    if (Object.values(parts).some(({ length }) => length > MAX_MERGED_BYTES)) return undefined;
    const { document, lost } = mergeAs(kind, mapThree(parts, String), options);
    if (lost) return undefined;
    pieces.push(Buffer.from(document));
  }
  return textFrom([...pieces, versions.base.subarray(done)]);
}

function stretchesOf(versions: Three<Buffer>): Stretch[] {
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
