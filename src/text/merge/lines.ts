// Texts as lines. How a file ends its lines, and whether it has a byte order mark, is merged apart from what it says.
import { withLineEnds } from "../lines.js";
import { changedRegion } from "../shared-ends.js";
import { Text } from "../text.js";
import { changer, type Items, mapThree, type Three } from "./regions.js";

/** Of one version, from the first change of either side to the last. With more, a merge is a conflict. */
export const MAX_MERGED_ITEMS = 500_000;

const BYTE_ORDER_MARK = "\ufeff";

/** Gives `merge` the texts with a line feed after every line, and its result the form that the file had. */
export function inPlainForm(
  texts: Three<string>,
  merge: (plain: Three<string>) => string | undefined,
): string | undefined {
  // Endings that were mixed all along may be meant, as in a patch.
  const asTheyAre = Object.values(texts).every((text) => text.includes("\r\n") && /(?<!\r)\n/.test(text));
  const endingOf = (text: string): string | undefined =>
    asTheyAre ? "\n" : (/\r?\n/.exec(text) ?? /\r/.exec(text))?.[0];
  const merged = merge(
    mapThree(texts, (text) => {
      const unmarked = text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
      const plain = asTheyAre ? unmarked : withLineEnds(unmarked, endingOf(text) === "\r" ? "\r" : "\r\n", "\n");
      return plain === "" || plain.endsWith("\n") ? plain : `${plain}\n`;
    }),
  );
  if (merged === undefined) return undefined;
  const mark = trait(texts, (text) => text.startsWith(BYTE_ORDER_MARK)) ? BYTE_ORDER_MARK : "";
  const endsLastLine = trait(texts, (text) => (text === "" ? undefined : /[\r\n]/.test(text.slice(-1))));
  const body = endsLastLine === false && !merged.endsWith("\n\n") ? merged.slice(0, -1) : merged;
  return mark + withLineEnds(body, "\n", trait(texts, endingOf) ?? "\n");
}

/** A property of the merged file: as the side that changed it has it. Undefined is a version that does not show it. */
export function trait<T>(texts: Three<string>, of: (text: string) => T | undefined): T | undefined {
  const { base, ours, theirs } = mapThree(texts, of);
  return changer({ base, ours, theirs }) === "ours" ? (ours ?? theirs ?? base) : (theirs ?? ours ?? base);
}

/** Merges texts in plain form. Only what lies between their shared start and end is split into lines. */
export function byLines(texts: Three<string>, merge: (lines: Three<Items>) => Items | undefined): string | undefined {
  const changed = changer(texts);
  if (changed !== "both") return texts[changed];
  const versions = mapThree(texts, (text) => new Text(text));
  const { base } = versions;
  const [ours, theirs] = [changedRegion(base, versions.ours), changedRegion(base, versions.theirs)];
  const head = Math.min(ours.start, theirs.start);
  const tail = base.size - Math.max(ours.beforeEnd, theirs.beforeEnd);
  const middles = mapThree(versions, (text) => text.part(head, text.size - tail));
  if (Object.values(middles).some((text) => text.countLines() > MAX_MERGED_ITEMS)) return undefined;
  const lines = merge(mapThree(middles, (text) => text.toString().split("\n").slice(0, -1)));
  return lines && `${base.part(0, head)}${[...lines, ""].join("\n")}${base.part(base.size - tail)}`;
}
