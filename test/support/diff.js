import { countChangedLines, patchOf } from "../../src/text/patch.ts";

const bytesOf = (text) => (text === undefined ? undefined : Buffer.from(text));

export const patchText = (name, before, after) =>
  `${Buffer.concat([...patchOf(name, bytesOf(before), bytesOf(after))])}`;
export const changedLines = (before, after) => countChangedLines(bytesOf(before), bytesOf(after));
