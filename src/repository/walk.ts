// Going through a history at a cost that follows its changes, not its size.
import { type Documents, documentsOf, type Texts, textsOf } from "../format/documents.js";
import { sameText, type Text } from "../text/text.js";

/** Two states of a memory, with at least the documents that differ between them. */
export interface Difference {
  before: Documents;
  after: Documents;
}

/** Brings these names of `held` up to date, and returns those that differ. One that was written again may not. */
export function advance(
  held: Map<string, Text>,
  names: Iterable<string>,
  textOf: (name: string) => Text | undefined,
): Difference {
  const [before, after] = [new Map<string, Text>(), new Map<string, Text>()];
  for (const name of new Set(names)) {
    const [old, now] = [held.get(name), textOf(name)];
    // Even an equal text is replaced, or it would keep all of its older chain in memory.
    if (now) held.set(name, now);
    else held.delete(name);
    if (sameText(old, now)) continue;
    if (old) before.set(name, old);
    if (now) after.set(name, now);
  }
  return { before: documentsOf(before), after: documentsOf(after) };
}

/** The same, to a memory of which only the whole is known. */
export function advanceTo(held: Map<string, Text>, documents: Documents): Difference {
  const texts = textsOf(documents);
  return advance(held, [...held.keys(), ...texts.keys()], (name) => texts.get(name));
}

/** What two differences in a row come to. */
export function joined(first: Difference | undefined, second: Difference): Difference {
  if (!first) return second;
  const widened = (own: Documents, { before, after }: Difference, other: Documents): Texts =>
    new Map([...textsOf(own), ...[...textsOf(other)].filter(([name]) => !before.has(name) && !after.has(name))]);
  return {
    before: documentsOf(widened(first.before, first, second.before)),
    after: documentsOf(widened(second.after, second, first.after)),
  };
}
