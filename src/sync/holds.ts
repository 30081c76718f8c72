// A wipe must not spread: which absences count as deletions.

import { likelyRenames } from "../text/merge/renames.js";
import { sameText } from "../text/text.js";
import { type Files, namesIn, overlaid } from "./files.js";
import type { Folder } from "./folder.js";
import { lastSeen, type State } from "./state.js";

const SMALLEST_GUARDED = 4;

/** The folder's memory, with what is missing but not deleted filled in as it was last seen. */
export function ourSide(state: State, folder: Folder, acceptLoss: boolean): { ours: Files; heldHere: string[] } {
  const last = lastSeen(state);
  const { memory, onDisk } = folder;
  const missing = namesIn(last).filter((name) => !memory.documents.has(name));
  // An empty folder is a new machine. A template in a file's place is a runtime that was installed anew.
  const isDeleted = (name: string): boolean => !onDisk.documents.has(name) && folder.handles(name);
  const deleted = new Set(memory.documents.size === 0 ? [] : missing.filter(isDeleted));
  const heldHere = acceptLoss ? [] : toHold([...deleted], { before: last, after: memory, folder }, state.heldHere);
  for (const name of heldHere) deleted.delete(name);
  const kept = missing.filter((name) => !deleted.has(name));
  return { ours: overlaid(memory, kept, last), heldHere };
}

/** The files that stay here although the vault has lost them. One that was edited here goes back to the vault. */
export function heldInVault(state: State, theirs: Files, folder: Folder): string[] {
  const { base, heldThere } = state;
  if (!base) return [];
  const deleted = namesIn(base).filter((name) => !theirs.documents.has(name) && folder.handles(name));
  const isAsItWas = (name: string): boolean => sameText(folder.memory.texts.get(name), base.texts.get(name));
  return toHold(deleted, { before: base, after: theirs, folder }, heldThere).filter(isAsItWas);
}

/** What was held stays so, however many files have been added since. */
function toHold(
  deleted: string[],
  { before, after, folder }: { before: Files; after: Files; folder: Folder },
  held: string[],
): string[] {
  if (deleted.length === 0) return [];
  const size = namesIn(before).filter(folder.handles).length;
  const isWipe = (names: string[]): boolean => size >= SMALLEST_GUARDED && names.length * 2 > size;
  const renamed = isWipe(deleted) ? likelyRenames(before.texts, after.texts, deleted) : undefined;
  const vanished = deleted.filter((name) => !renamed?.has(name));
  const wasHeld = new Set(held);
  return isWipe(vanished) ? vanished : vanished.filter((name) => wasHeld.has(name));
}
