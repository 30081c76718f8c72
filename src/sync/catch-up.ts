// Bringing a folder's state up to date with what only the vault can tell.
import type { LabelStore } from "../repository/label.js";
import type { Head, Position } from "../repository/store.js";
import { filesOf, NO_FILES, namesIn, overlaid } from "./files.js";
import type { Folder } from "./folder.js";
import { afterPurges } from "./purges.js";
import { afterCommitting, newState, type State } from "./state.js";

/** Whether our last commit landed, and what was purged since. */
export function caughtUp(given: State, { marks, purges }: Head): State {
  const state = afterCommitting(given, marks);
  // A folder that comes with a purged document may hold its only copy.
  const spared = state.base ? [] : purges.filter(({ documents }) => documents.length > 0).map(({ id }) => id);
  const seen = [...new Set([...state.purges, ...spared])];
  const unseen = purges.filter(({ id }) => !seen.includes(id));
  return afterPurges({ ...state, purges: seen }, unseen);
}

export function hasNewPurges(state: State, { purges }: Head): boolean {
  return purges.some(({ id }) => !state.purges.includes(id));
}

/** A state from the snapshot that the folder last equalled, if the vault still has that. */
export async function stateAt(
  position: Position,
  store: LabelStore,
  head: Head,
  folder: Folder,
): Promise<State | undefined> {
  if (!(await store.has(position.newest))) return undefined;
  const stored = filesOf(await store.read(position.newest, { verify: true }));
  // What the folder lacks may never have been here.
  const base = overlaid(NO_FILES, namesIn(folder.memory), stored);
  const purges = head.purges.map(({ id }) => id);
  return { ...newState(base, position), purges: purges.slice(0, purges.indexOf(position.purge ?? "") + 1) };
}
