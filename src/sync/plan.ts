// What one sync stores and writes. A plan is a value: making it changes nothing.
import { hasCode } from "../errors.js";
import { isFirstRun } from "../files/templates.js";
import { digestOf } from "../format/canonical.js";
import { checkDocuments, textsOf } from "../format/documents.js";
import { type Conflict, mergeDocuments } from "../text/merge/documents.js";
import { changer, mapThree } from "../text/merge/regions.js";
import {
  differing,
  type Files,
  filesWith,
  losesText,
  NO_FILES,
  namesIn,
  overlaid,
  sameFile,
  without,
} from "./files.js";
import type { Folder } from "./folder.js";
import { heldInVault } from "./holds.js";
import { lastSeen, mapFiles, type State, type Version } from "./state.js";

/** The vault, as far as a plan depends on it. */
export interface Vaulted {
  theirs: Files;
  /** False if the label was put back or begun anew. What it lacks then was lost, not deleted. */
  descends: boolean;
  /** Whether the snapshot that this folder last agreed with is still there. */
  hasBase: boolean;
  /** Names here that must not be sent. */
  barred: string[];
}

export interface NewSnapshot {
  files: Files;
  version: Version | undefined;
  /** It is never the shared state: it keeps our side of these names. */
  keeps?: string[];
}

export interface Plan {
  /** To be saved before the commit. */
  state: State;
  theirs: Files;
  /** Oldest first. The last is `merged`. */
  snapshots: NewSnapshot[];
  /** How many of the earlier waiting versions are left out, as their merge is past a limit. */
  oversized: number;
  merged: Files;
  conflicts: Conflict[];
  /** Whether the vault's side lost a conflict, with any of our versions. */
  overrules: boolean;
  barred: string[];
  writes: string[];
  /** The base once every write is done, and until any is. */
  incoming: Files;
  present: Files;
}

export function planSync(given: State, folder: Folder, vault: Vaulted, acceptLoss: boolean): Plan {
  const { theirs } = vault;
  const heldThere = acceptLoss || !vault.descends ? [] : heldInVault(given, theirs, folder);
  const known = namesIn(theirs, folder.onDisk, given.base ?? NO_FILES, ...given.waiting.map(({ files }) => files));
  const aside = [...known.filter((name) => !folder.handles(name)), ...heldThere, ...vault.barred];
  // What is set aside is not stored, so it must not pass for stored when a version becomes the base.
  const state = mapFiles({ ...given, heldThere }, (files) => overlaid(files, aside, given.base ?? NO_FILES));
  const base = state.base && (vault.descends ? state.base : NO_FILES);
  const stepOf = (version: Version | undefined, ours: Files): Step => {
    const merged = mergeFiles(base && without(base, aside), without(ours, aside), without(theirs, aside), folder);
    return { version, ours, conflicts: merged.conflicts, files: overlaid(merged.files, aside, theirs) };
  };

  const ours = lastSeen(state);
  const past = state.waiting.slice(0, -1);
  const earlier = past.flatMap((version) => ifWithinLimits(() => stepOf(version, version.files)) ?? []);
  const final = stepOf(state.waiting.at(-1), ours);
  const setAside = new Set(aside);
  const incoming = without(
    overlaid(final.files, aside, ours),
    aside.filter((name) => !folder.hides(name) && !folder.onDisk.documents.has(name)),
  );
  const writes = namesToWrite(state, folder, final.files).filter((name) => !setAside.has(name));
  const present = overlaid(
    without(incoming, writes),
    writes.filter((name) => folder.memory.documents.has(name)),
    ours,
  );
  // Once the base is pruned, this folder may hold the last copy of what the other side deleted.
  const lastCopies = vault.hasBase ? [] : writes.filter((name) => losesText(present, incoming, name));
  const steps = [...earlier, final];
  return {
    state,
    theirs,
    snapshots: snapshotsOf(theirs, steps, lastCopies),
    oversized: past.length - earlier.length,
    merged: final.files,
    conflicts: final.conflicts,
    overrules: steps.some(({ conflicts }) => conflicts.some(({ lost }) => lost === "theirs")),
    barred: vault.barred,
    writes,
    incoming,
    present,
  };
}

interface Merged {
  files: Files;
  conflicts: Conflict[];
}

/** One of our versions, merged with the vault's. */
interface Step extends Merged {
  version: Version | undefined;
  ours: Files;
}

/** The user can shrink the folder but not its past, which must therefore not block every sync. */
function ifWithinLimits(merge: () => Step): Step | undefined {
  try {
    const step = merge();
    for (const { files } of snapshotsOf(NO_FILES, [step], [])) {
      checkDocuments(files.documents);
      // It refuses what is too large as JSON.
      digestOf(files.documents);
    }
    return step;
  } catch (error) {
    if (hasCode(error, "INPUT_TOO_LARGE")) return undefined;
    throw error;
  }
}

function mergeFiles(base: Files | undefined, ours: Files, theirs: Files, { layout, onDisk }: Folder): Merged {
  // A runtime's first files, from a release whose templates we do not know, must not be woven into a real memory.
  if (!base && theirs.documents.size > 0 && isFirstRun(namesIn(onDisk)) && !isFirstRun(namesIn(theirs))) {
    const replaced = namesIn(ours).filter((name) => !sameFile(ours, theirs, name));
    return { files: theirs, conflicts: replaced.map((name) => ({ name, lost: "ours" })) };
  }
  const hasEntries = (name: string): boolean => layout.capOf(name) !== undefined;
  const { documents, conflicts } = mergeDocuments(base?.documents, ours.documents, theirs.documents, { hasEntries });
  const isExecutable = (name: string): boolean => {
    const bits = mapThree({ base, ours, theirs }, (files) =>
      files?.documents.has(name) ? files.executable.has(name) : undefined,
    );
    const changed = changer(bits);
    return changed === "both" || bits[changed] === true;
  };
  const executable = [...ours.executable, ...theirs.executable].filter(isExecutable);
  return { files: filesWith(textsOf(documents), executable), conflicts };
}

function namesToWrite(state: State, { onDisk, memory }: Folder, merged: Files): string[] {
  const held = new Set(state.heldHere);
  return differing(onDisk, merged).filter((name) => {
    if (held.has(name)) return merged.documents.has(name) && !sameFile(lastSeen(state), merged, name);
    return merged.documents.has(name) || memory.documents.has(name);
  });
}

/** Each version merged in turn, after a snapshot of whatever it loses. */
function snapshotsOf(theirs: Files, steps: Step[], lastCopies: string[]): NewSnapshot[] {
  const snapshots: NewSnapshot[] = [];
  for (const step of steps) {
    const { version, ours, files, conflicts } = step;
    const losers = conflicts.filter(({ lost }) => lost === "ours").map(({ name }) => name);
    const keeps = step === steps.at(-1) ? [...new Set([...losers, ...lastCopies])] : losers;
    if (keeps.length > 0) snapshots.push({ files: overlaid(files, keeps, ours), version, keeps });
    if (keeps.length > 0 || differing(snapshots.at(-1)?.files ?? theirs, files).length > 0) {
      snapshots.push({ files, version });
    }
  }
  return snapshots;
}
