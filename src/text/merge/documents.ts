// The three-way merge of whole memories. `theirs` is the vault's side.
import { checkTotalBytes, type Documents, documentsOf, type Texts, textsOf } from "../../format/documents.js";
import { byCodePoint } from "../../format/json.js";
import { NO_TEXT, sameText, type Text } from "../text.js";
import { changer, mapThree, type Side, type Three } from "./regions.js";
import { likelyRenames } from "./renames.js";
import { mergeText } from "./text.js";

export interface Conflict {
  name: string;
  /** The side whose version of it the result does not fully hold. */
  lost: Side;
}

export interface Merge {
  documents: Documents;
  conflicts: Conflict[];
}

export interface MergeOptions {
  /** Whether it is one of Hermes's memory files. */
  hasEntries?(name: string): boolean;
}

/** Without a base nothing counts as deleted, and the vault's side wins a conflict. With one, ours does. */
export function mergeDocuments(
  base: Documents | undefined,
  ours: Documents,
  theirs: Documents,
  { hasEntries }: MergeOptions = {},
): Merge {
  const versions = withRenamesFollowed(mapThree({ base: base ?? new Map(), ours, theirs }, textsOf));
  const merged = new Map<string, Text>();
  const conflicts: Conflict[] = [];
  let wovenBytes = 0;
  for (const name of new Set([...versions.theirs.keys(), ...versions.ours.keys()])) {
    const texts = mapThree(versions, (version) => version.get(name));
    const changed = changer(texts, sameText);
    if (changed === "both" && texts.ours && texts.theirs) {
      const present = mapThree(texts, (text) => text ?? NO_TEXT);
      const { text, lost } = mergeText(name, present, { hasEntries: hasEntries?.(name), unrelated: !base });
      wovenBytes += text.size;
      checkTotalBytes(wovenBytes);
      merged.set(name, text);
      if (lost) conflicts.push({ name, lost });
    } else {
      // An edit outlives a deletion.
      const text = changed === "both" ? (texts.ours ?? texts.theirs) : texts[changed];
      if (text) merged.set(name, text);
    }
  }
  for (const conflict of filesInTheWay(merged, versions)) {
    merged.delete(conflict.name);
    conflicts.push(conflict);
  }
  conflicts.sort((left, right) => byCodePoint(left.name, right.name));
  return { documents: documentsOf(merged), conflicts };
}

/** The three versions, as if a file that one side renamed and the other changed had always had its new name. */
function withRenamesFollowed(given: Three<Texts>): Three<Texts> {
  const { base } = given;
  const renamesBy = (side: Side, other: Side): Map<string, string> => {
    const contested = (name: string): boolean =>
      !given[side].has(name) && !sameText(given[other].get(name), base.get(name));
    return likelyRenames(base, given[side], [...base.keys()].filter(contested));
  };
  const renames = { ours: renamesBy("ours", "theirs"), theirs: renamesBy("theirs", "ours") };
  if (renames.ours.size + renames.theirs.size === 0) return given;
  const versions = mapThree(given, (version) => new Map(version));
  // Of two new names, the vault's stays.
  for (const [old, name] of new Map([...renames.ours, ...renames.theirs])) {
    const places = { base: old, ours: renames.ours.get(old) ?? old, theirs: renames.theirs.get(old) ?? old };
    const sides = ["base", "ours", "theirs"] as const;
    const isFree = (side: keyof typeof places): boolean => places[side] === name || !versions[side].has(name);
    if (!sides.every((side) => versions[side].has(places[side]) && isFree(side))) continue;
    for (const side of sides) {
      const text = versions[side].get(places[side]);
      versions[side].delete(places[side]);
      if (text) versions[side].set(name, text);
    }
  }
  return versions;
}

/** One side's file that has the name of the other's folder. The folder stays, as it may hold many. */
function filesInTheWay(documents: Texts, { ours, theirs }: Three<Texts>): Conflict[] {
  const conflicts = new Map<string, Conflict>();
  for (const inner of documents.keys()) {
    for (let slash = inner.indexOf("/"); slash !== -1; slash = inner.indexOf("/", slash + 1)) {
      const name = inner.slice(0, slash);
      if (!documents.has(name) || [ours, theirs].some((side) => side.has(name) && side.has(inner))) continue;
      conflicts.set(name, { name, lost: ours.has(name) ? "ours" : "theirs" });
    }
  }
  return [...conflicts.values()];
}
