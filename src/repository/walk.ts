// Going through a history at a cost that follows its changes, not its size.
import type { Documents } from "../format/documents.js";

/** Two states of a memory, with at least the documents that differ between them. */
export interface Difference<T = string> {
  before: ReadonlyMap<string, T>;
  after: ReadonlyMap<string, T>;
}

/** Brings these names of `held` up to date, and returns those that differ. `versionOf` is told what is held. */
export function advance<T>(
  held: Map<string, T>,
  names: Iterable<string>,
  versionOf: (name: string, old: T | undefined) => T | undefined,
): Difference<T> {
  const [before, after] = [new Map<string, T>(), new Map<string, T>()];
  for (const name of new Set(names)) {
    const old = held.get(name);
    const now = versionOf(name, old);
    if (old === now) continue;
    if (old !== undefined) before.set(name, old);
    if (now === undefined) held.delete(name);
    else for (const map of [held, after]) map.set(name, now);
  }
  return { before, after };
}

/** The same, to a memory of which only the whole is known. */
export function advanceTo(held: Map<string, string>, documents: Documents): Difference {
  return advance(held, [...held.keys(), ...documents.keys()], (name) => documents.get(name));
}

/** What two differences in a row come to. */
export function joined(first: Difference | undefined, second: Difference): Difference {
  if (!first) return second;
  const untouchedBy = ({ before, after }: Difference, documents: Documents) =>
    [...documents].filter(([name]) => !before.has(name) && !after.has(name));
  return {
    before: new Map([...first.before, ...untouchedBy(first, second.before)]),
    after: new Map([...second.after, ...untouchedBy(second, first.after)]),
  };
}
