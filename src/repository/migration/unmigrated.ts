import { ColonyMemoryError, isBadData, quote } from "../../errors.js";
import { hasV1Files, pinsName, pointerName } from "../../format/v1/names.js";
import type { ListedFile } from "../../vault/port.js";
import { manifestClaim, V1View } from "../v1/view.js";
import { removeFiles } from "../v2/garbage/collect.js";
import type { History } from "../v2/history.js";
import type { Session } from "../v2/session.js";

/** Format 1 snapshots beside a root. */
export interface Unmigrated {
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

/** The format 1 files beside a session's root. They are sorted once for each reading of it. */
export class Format1Files {
  #last: { history: History; unmigrated: Promise<Unmigrated> } | undefined;

  constructor(readonly session: Session) {}

  async read(): Promise<Unmigrated> {
    const history = await this.session.unchecked();
    if (this.#last?.history !== history) this.#last = { history, unmigrated: sort(history) };
    return this.#last.unmigrated;
  }

  /** Deletes up to `budget` files that were imported, or that an interrupted backup left long ago. */
  async collect(budget = Infinity): Promise<void> {
    await this.session.history();
    await removeFiles(this.session, needlessFiles(await this.read()).slice(0, budget), 1);
  }

  /** The parts of every interrupted backup too. They restore nothing, yet hold text. */
  async collectWithOrphans(): Promise<void> {
    await this.collect();
    const { view } = await this.read();
    const orphans = [...view.files].flatMap(([id, files]) => (view.ids.includes(id) ? [] : files));
    await removeFiles(this.session, orphans);
  }
}

export function needlessFiles(unmigrated: Unmigrated): ListedFile[] {
  return [...new Set([...importedFiles(unmigrated), ...unmigrated.view.staleOrphans()])];
}

export function adoptionUnfinished(label: string, count: number): ColonyMemoryError {
  return new ColonyMemoryError(
    "UNTRUSTED_SIGNER",
    `${count} snapshots of ${quote(label)} are still in format 1, and are not signed by a trusted key. ` +
      "If they are your own, run `colony-memory migrate --adopt` on the command line, which signs them.",
  );
}

async function sort(history: History): Promise<Unmigrated> {
  const { repository, label, reading, root } = history;
  const view = hasV1Files(reading.listing)
    ? await V1View.read(repository, label, reading.listing)
    : new V1View(repository, label, null, []);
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
export function importedFiles({ view, imported, newer, passed }: Unmigrated): ListedFile[] {
  const named = (name: string): ListedFile[] => view.listing.filter((file) => file.name === name);
  const allImported = newer.length + passed.length === 0;
  const pointerIsStale = allImported || imported.some((id) => id === view.pointedId);
  return [
    ...(pointerIsStale ? named(pointerName(view.label)) : []),
    ...imported.toSorted().flatMap((id) => view.files.get(id) ?? []),
    ...(allImported ? named(pinsName(view.label)) : []),
  ];
}
