// What a folder remembers between syncs. Every merge is right only if its base is a past of both sides, so each
// step of a sync leaves a state from which the next one can tell how far it came.

import { randomHex } from "../crypto/hash.js";
import type { Origin } from "../format/origin.js";
import { MARK as PURGED } from "../format/redact.js";
import type { Position } from "../repository/store.js";
import { likelyRenames } from "../text/merge/renames.js";
import { mergeText } from "../text/merge/text.js";
import { NO_TEXT } from "../text/text.js";
import { differing, type Files, NO_FILES, namesIn, overlaid, without } from "./files.js";
import type { Folder } from "./folder.js";

/** The folder as it once was. */
export interface Version {
  files: Files;
  /** A commit that takes it in leaves this in the label's root. */
  token: string;
  at: string;
  origin?: Origin | undefined;
  message?: string | undefined;
  /** A commit was tried, and may have landed unheard. */
  sent?: boolean | undefined;
  /** The next version lacks some of its text. */
  fleeting?: boolean | undefined;
}

export interface State {
  /** This folder's name among the label's marks. */
  writer: string;
  /** What both the folder and the vault descend from. Undefined before they have met. */
  base: Files | undefined;
  /** Where the label stood when they last did. */
  position: Position | null;
  /** While some files are not yet written: the earlier snapshot, which those still equal. */
  behind?: string | undefined;
  /** Versions since the base that the vault may lack, oldest first. */
  waiting: Version[];
  /** What the folder was being changed to. */
  incoming?: Files | undefined;
  /** Files that vanished here, or in the vault, among too many others. */
  heldHere: string[];
  heldThere: string[];
  /** The ids of the purges that have reached the folder. */
  purges: string[];
  /** Documents that were purged whole, until that reaches the folder: the hashes of a name and of its lines. */
  erased: [name: string, lines: string[]][];
}

export function newState(base?: Files, position: Position | null = null): State {
  return { writer: randomHex(6), base, position, waiting: [], heldHere: [], heldThere: [], purges: [], erased: [] };
}

/** The folder as it was last seen. */
export function lastSeen({ waiting, base }: State): Files {
  return waiting.at(-1)?.files ?? base ?? NO_FILES;
}

export function mapFiles(state: State, change: (files: Files) => Files): State {
  const { base, waiting, incoming } = state;
  return {
    ...state,
    base: base && change(base),
    waiting: waiting.map((version) => ({ ...version, files: change(version.files) })),
    incoming: incoming && change(incoming),
  };
}

/** A power cut may lose the journal, but a file that has every incoming change descends from the incoming version. */
export function afterWriting(state: State, { memory }: Folder): State {
  const { base, incoming } = state;
  if (!base || !incoming) return state;
  const changed = differing(base, incoming);
  // A new file may have arrived, and been renamed since.
  const absent = changed.filter((name) => !base.documents.has(name) && !memory.documents.has(name));
  const renames = likelyRenames(incoming.texts, without(memory, namesIn(base)).texts, absent);
  const arrived = changed.filter((name) => {
    const [before, theirs] = [base.texts.get(name), incoming.texts.get(name)];
    const ours = memory.texts.get(renames.get(name) ?? name);
    if (ours === undefined || theirs === undefined) return false;
    if (theirs.equals(before)) return memory.executable.has(name) === incoming.executable.has(name);
    // A line that a purge has yet to reach on the disk would pass for an edit.
    if (before?.withBytes((bytes) => bytes.includes(PURGED)) && !ours.equals(theirs)) return false;
    const { text, lost } = mergeText(name, { base: before ?? NO_TEXT, ours, theirs });
    return !lost && text.equals(ours);
  });
  return { ...state, base: overlaid(base, arrived, incoming), incoming: undefined };
}

/** After a kill or a lost reply: the vault descends from the version whose token it has. */
export function afterCommitting(state: State, marks: ReadonlyMap<string, string>): State {
  const landed = state.waiting.findIndex(({ token }) => token === marks.get(state.writer));
  if (landed === -1) return state;
  return { ...state, base: state.waiting[landed]?.files, waiting: state.waiting.slice(landed + 1) };
}
