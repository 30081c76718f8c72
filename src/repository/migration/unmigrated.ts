import { isBadData } from "../../errors.js";
import { hasV1Files, pinsName, pointerName } from "../../format/v1/names.js";
import type { ListedFile } from "../../vault/port.js";
import { manifestClaim, V1View } from "../v1/view.js";
import type { History } from "../v2/history.js";

/** Format 1 snapshots beside a root: a migration under way, or a writer that still uses the Python library. */
export interface Leftovers {
  view: V1View;
  /** To be imported by the next write, and until then newer than all under the root. Newest first. */
  newer: string[];
  /** Damaged or untrusted, and older than all under the root. */
  passed: string[];
  /** Of those, the ones that an unfinished `migrate --adopt` has yet to reach. They are really the newest. */
  unadopted: string[];
  /** Already under the root, or deleted from it since. */
  imported: string[];
}

const known = new WeakMap<History, Promise<Leftovers | undefined>>();

export function leftoversOf(history: History): Promise<Leftovers | undefined> {
  const leftovers = known.get(history) ?? sort(history);
  known.set(history, leftovers);
  return leftovers;
}

async function sort(history: History): Promise<Leftovers | undefined> {
  const { repository, label, reading, root } = history;
  if (!hasV1Files(reading.listing)) return undefined;
  const view = await V1View.read(repository, label, reading.listing);
  const { imported, passed, queued } = root.format_1;
  const place = async (id: string): Promise<"newer" | "passed" | "imported"> => {
    if (imported.includes(id) || (await history.find(id)) !== undefined) return "imported";
    if (passed.includes(id)) return "passed";
    if (!repository.keys.enforced) return "newer";
    // An old snapshot of ours, put back, is signed well enough. Counting it as the newest would be a rollback.
    const replayed = id <= (root.last_id ?? "") && !queued.includes(id);
    return !replayed && (await isTrusted(view, id)) ? "newer" : "passed";
  };
  const places = await Promise.all(view.ids.map(place));
  const at = (wanted: string): string[] => view.ids.filter((_, index) => places[index] === wanted);
  const halfDeleted = [...view.files.keys()].filter((id) => !view.ids.includes(id) && imported.includes(id));
  return {
    view,
    newer: at("newer"),
    passed: at("passed"),
    unadopted: at("passed").filter((id) => queued.includes(id)),
    imported: [...at("imported"), ...halfDeleted],
  };
}

export async function isTrusted(view: V1View, id: string): Promise<boolean> {
  try {
    const manifest = await view.manifest(id);
    return manifest !== null && (await view.repository.keys.isTrusted(manifestClaim(id, manifest)));
  } catch (error) {
    if (isBadData(error)) return false;
    throw error;
  }
}

/** The files of what was imported, in the order to delete them: the pointer first, and each manifest before its parts. */
export function importedFiles({ view, imported, newer, passed }: Leftovers): ListedFile[] {
  const named = (name: string): ListedFile[] => view.listing.filter((file) => file.name === name);
  const allImported = newer.length + passed.length === 0;
  const pointerIsStale = allImported || imported.some((id) => id === view.pointedId);
  return [
    ...(pointerIsStale ? named(pointerName(view.label)) : []),
    ...imported.toSorted().flatMap((id) => view.files.get(id) ?? []),
    ...(allImported ? named(pinsName(view.label)) : []),
  ];
}
