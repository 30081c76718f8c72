// The three-way merge of whole memories. `theirs` is the vault's side.
import type { Documents } from "../../format/documents.js";
import { byCodePoint } from "../../format/json.js";
import { mergeFile } from "./file.js";
import { changer, mapThree, type Side, type Three } from "./regions.js";
import { likelyRenames } from "./renames.js";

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
  const versions = withRenamesFollowed({ base: base ?? new Map(), ours, theirs });
  const documents = new Map<string, string>();
  const conflicts: Conflict[] = [];
  for (const name of new Set([...versions.theirs.keys(), ...versions.ours.keys()])) {
    const texts = mapThree(versions, (version) => version.get(name));
    const changed = changer(texts);
    if (changed === "both" && texts.ours !== undefined && texts.theirs !== undefined) {
      const options = { hasEntries: hasEntries?.(name), unrelated: !base };
      const { document, lost } = mergeFile(
        name,
        { base: texts.base ?? "", ours: texts.ours, theirs: texts.theirs },
        options,
      );
      documents.set(name, document);
      if (lost) conflicts.push({ name, lost });
    } else {
      // An edit outlives a deletion.
      const document = changed === "both" ? (texts.ours ?? texts.theirs) : texts[changed];
      if (document !== undefined) documents.set(name, document);
    }
  }
  for (const conflict of filesInTheWay(documents, versions)) {
    documents.delete(conflict.name);
    conflicts.push(conflict);
  }
  return { documents, conflicts: conflicts.sort((left, right) => byCodePoint(left.name, right.name)) };
}

/** The three versions, as if a file that one side renamed and the other changed had always had its new name. */
function withRenamesFollowed(given: Three<Documents>): Three<Documents> {
  const { base } = given;
  const renamesBy = (side: Side, other: Side): Map<string, string> => {
    const contested = (name: string): boolean => !given[side].has(name) && given[other].get(name) !== base.get(name);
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
      const document = versions[side].get(places[side]) ?? "";
      versions[side].delete(places[side]);
      versions[side].set(name, document);
    }
  }
  return versions;
}

/** One side's file that has the name of the other's folder. The folder stays, as it may hold many. */
function filesInTheWay(documents: Documents, { ours, theirs }: Three<Documents>): Conflict[] {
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
