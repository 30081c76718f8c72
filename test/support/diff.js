import { mergeText } from "../../src/text/merge/text.ts";
import { countChangedLines, patchOf } from "../../src/text/patch.ts";
import { Text } from "../../src/text/text.ts";

// The same work on strings.

const textOf = (string) => (string === undefined ? undefined : new Text(string));

export const patchText = (name, before, after) => String(Text.from(patchOf(name, textOf(before), textOf(after))));
export const changedLines = (before, after) => countChangedLines(textOf(before), textOf(after));

export function mergeFile(name, { base, ours, theirs }, options) {
  const { text, lost } = mergeText(name, { base: textOf(base), ours: textOf(ours), theirs: textOf(theirs) }, options);
  return { document: String(text), ...(lost && { lost }) };
}
