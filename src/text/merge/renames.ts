import type { Documents } from "../../format/documents.js";
import { countsOf, saysSomething } from "./regions.js";

/** A longer file is recognised only if it is unchanged. */
const MAX_COMPARED_LENGTH = 200_000;
/** And so are the rest, once those that are gone have had so many lines. */
const MAX_COMPARED_LINES = 300_000;

/** The new names of those of `gone`, documents of the base, that one of `fresh` holds unchanged. */
function exactRenames(base: Documents, fresh: [string, string][], gone: string[]): Map<string, string> {
  const byContent = new Map<string | undefined, string[]>();
  for (const [name, document] of fresh) {
    if (document !== "" && byContent.get(document)?.push(name) === undefined) byContent.set(document, [name]);
  }
  const renames = new Map<string, string>();
  for (const name of gone) {
    const target = byContent.get(base.get(name))?.shift();
    if (target !== undefined) renames.set(name, target);
  }
  return renames;
}

/**
 * Also those that were edited before or after their renaming, which a machine that was away sees as one change.
 * Such a file has half of the lines that only the old one had.
 */
export function likelyRenames(base: Documents, version: Documents, gone: string[]): Map<string, string> {
  const added = gone.length > 0 ? [...version.keys()].filter((name) => !base.has(name)) : [];
  if (added.length === 0) return new Map();
  const fresh = added.map((name): [string, string] => [name, version.get(name) ?? ""]);
  const renames = exactRenames(base, fresh, gone);
  const taken = new Set(renames.values());
  if (taken.size === fresh.length) return renames;
  const owners = ownersOfLines(
    base,
    gone.filter((name) => !renames.has(name)),
  );
  const sizes = countsOf(owners.values());
  for (const [name, document] of fresh) {
    if (taken.has(name)) continue;
    const shared = countsOf([...linesOf(document)].flatMap((line) => owners.get(line) ?? []));
    const [old] = [...shared].find(([old, count]) => !renames.has(old) && count * 2 >= (sizes.get(old) ?? 0)) ?? [];
    if (old !== undefined) renames.set(old, name);
  }
  return renames;
}

/** The lines that one of `names` has, and no other document. */
function ownersOfLines(documents: Documents, names: string[]): Map<string, string> {
  const owners = new Map<string, string>();
  for (const name of names) {
    if (owners.size > MAX_COMPARED_LINES) break;
    for (const line of linesOf(documents.get(name) ?? "")) owners.set(line, name);
  }
  for (const [name, document] of owners.size > 0 ? documents : []) {
    for (const line of linesOf(document)) if (owners.get(line) !== name) owners.delete(line);
  }
  return owners;
}

function linesOf(document: string): Set<string> {
  return new Set(document.length > MAX_COMPARED_LENGTH ? [] : document.split(/\r?\n/).filter(saysSomething));
}
