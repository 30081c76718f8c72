import { sha256Of } from "../crypto/hash.js";
import { NO_TEXT, type Text } from "../text/text.js";
import type { Texts } from "./documents.js";

type Named = readonly (readonly [name: string, text: Text])[];

/** For each of `sought` that also stands in `among`, its last name there. Only texts of equal sizes are read. */
export function twinsOf(sought: Named, among: Named): Map<string, string> {
  const scratch = Buffer.allocUnsafe(4096);
  const hashOf = (text: Text): string => sha256Of(text.chunks(scratch));
  const names = new Map(ofSizesIn(sought, among).map(([name, text]) => [hashOf(text), name]));
  const twins = new Map<string, string>();
  for (const [name, text] of ofSizesIn(among, sought)) {
    const twin = names.get(hashOf(text));
    if (twin !== undefined) twins.set(name, twin);
  }
  return twins;
}

function ofSizesIn(others: Named, texts: Named): Named {
  const sizes = new Set(others.map(([, { size }]) => size));
  return texts.filter(([, { size }]) => sizes.has(size));
}

export const named = (names: string[], texts: Texts): Named => names.map((name) => [name, texts.get(name) ?? NO_TEXT]);
