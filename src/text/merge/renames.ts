import { sha256Of } from "../../crypto/hash.js";
import type { Texts } from "../../format/documents.js";
import type { Text } from "../text.js";
import { countsOf, saysSomething } from "./regions.js";

/** A longer file is recognised only if it is unchanged. */
const MAX_COMPARED_BYTES = 200_000;
/** And so are the rest, once those that are gone have had so much. */
const MAX_COMPARED = { lines: 300_000, bytes: 16_000_000 };

/** The new names of those of `gone`, documents of the base, that one of `fresh` holds unchanged. */
function exactRenames(base: Texts, fresh: [string, Text][], gone: string[]): Map<string, string> {
  const byContent = new Map<string, string[]>();
  for (const [name, text] of fresh) {
    const hash = sha256Of(text.pieces);
    if (text.size > 0 && byContent.get(hash)?.push(name) === undefined) byContent.set(hash, [name]);
  }
  const renames = new Map<string, string>();
  for (const name of gone) {
    const target = byContent.get(sha256Of(base.get(name)?.pieces ?? []))?.shift();
    if (target !== undefined) renames.set(name, target);
  }
  return renames;
}

/**
 * Also those that were edited before or after their renaming, which a machine that was away sees as one change.
 * Such a file has half of the lines that only the old one had.
 */
export function likelyRenames(base: Texts, version: Texts, gone: string[]): Map<string, string> {
  const fresh = gone.length > 0 ? [...version].filter(([name]) => !base.has(name)) : [];
  if (fresh.length === 0) return new Map();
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
    const shared = countsOf([...tellingLines(document)].flatMap((line) => owners.get(line) ?? []));
    const [old] = [...shared].find(([old, count]) => !renames.has(old) && count * 2 >= (sizes.get(old) ?? 0)) ?? [];
    if (old !== undefined) renames.set(old, name);
  }
  return renames;
}

/** The lines that one of `names` has, and no other document. */
function ownersOfLines(documents: Texts, names: string[]): Map<string, string> {
  const owners = new Map<string, string>();
  let bytes = 0;
  for (const name of names) {
    if (owners.size > MAX_COMPARED.lines || bytes > MAX_COMPARED.bytes) break;
    for (const line of tellingLines(documents.get(name))) owners.set(line, name);
    bytes += Math.min(documents.get(name)?.size ?? 0, MAX_COMPARED_BYTES);
  }
  for (const [name, document] of owners.size > 0 ? documents : []) {
    for (const line of tellingLines(document)) if (owners.get(line) !== name) owners.delete(line);
  }
  return owners;
}

function tellingLines(text: Text | undefined): Set<string> {
  return new Set(!text || text.size > MAX_COMPARED_BYTES ? [] : text.toString().split(/\r?\n/).filter(saysSomething));
}
