import { quote, quoteSome, systemCode, type Warn } from "../errors.js";
import { byCodePoint } from "../format/json.js";
import { foldersOf } from "./names.js";

/** Why something was left out, and the way to take it. Null where the user asked for it, or expects it. */
const REASONS = {
  excluded: null,
  type: null,
  clutter: null,
  cache: null,
  "side file": null,
  secret:
    "it looks like a secret. A pattern with ! before its name, in exclude or .colony-memory-ignore, brings it back",
  own: "colony-memory keeps its own data there",
  empty: "it is empty",
  special: "it is a socket, a pipe or a device",
  "broken link": "it is a link that is broken, or loops",
  "link out": "it is a link that leads out of the memory folder. Back up what it leads to under a label of its own",
  "folder link": "it is a link to a folder that is not in this backup. Name that folder in from to take it",
  "bad name": "its name is not UTF-8, is too long, or would escape the folder on some system. Rename it",
  vanished: "it was deleted during the backup",
  "no room": "there is no room for it. Exclude it, or set COLONY_MEMORY_AUTO_EXTENSIONS=* to take it all the same",
  unreadable: "it cannot be read. What the snapshot before held of it is kept",
  "database busy": "it is a SQLite database in use, and could not be copied whole. An earlier copy of it is kept",
} as const;
/** With more than this for one reason, they share a warning. */
const MAX_WARNINGS_ALIKE = 8;

export type Reason = keyof typeof REASONS;

export interface LeftOut {
  /** A folder's name ends in a slash. */
  name: string;
  reason: Reason;
  /** The system's code, such as `EACCES`. */
  cause?: string | undefined;
}

/** Everything that was left out, as a result shows it. */
export interface LeftOutReport {
  /** By patterns, file types and the defaults for clutter and caches. */
  excluded: string[];
  /** The rest, each of which is warned of. */
  skipped?: { name: string; reason: Reason }[];
}

/** An entry that the system would not let us read. */
export function unreadable(name: string, error: unknown): LeftOut {
  const cause = systemCode(error);
  if (cause === undefined) throw error;
  return cause === "ENOENT" || cause === "ENOTDIR"
    ? { name, reason: "vanished" }
    : { name, reason: "unreadable", cause };
}

/** It is there and is wanted, so its absence from a backup is no deletion. */
export function isUnread({ reason }: LeftOut): boolean {
  return reason === "unreadable" || reason === "database busy";
}

/** Tells whether a name is one of these, or lies beneath one. */
export function covers(leftOut: readonly LeftOut[]): (name: string) => boolean {
  const names = new Set(leftOut.map(({ name }) => name.replace(/\/$/, "")));
  return (name) => names.has(name) || foldersOf(name).some((folder) => names.has(folder.slice(0, -1)));
}

export function reportLeftOut(found: readonly LeftOut[], warn: Warn): LeftOutReport {
  const leftOut = found.toSorted((left, right) => byCodePoint(left.name, right.name));
  const skipped = leftOut.filter(({ reason }) => REASONS[reason] !== null);
  for (const reason of new Set(skipped.map((entry) => entry.reason))) {
    const alike = skipped.filter((entry) => entry.reason === reason);
    if (alike.length > MAX_WARNINGS_ALIKE) {
      warn("SKIPPED_FILE", `Left out ${quoteSome(alike.map(({ name }) => name))}. For each, ${REASONS[reason]}.`);
      continue;
    }
    for (const { name, cause } of alike) {
      warn("SKIPPED_FILE", `Left out ${quote(name)}${cause ? ` (${cause})` : ""}: ${REASONS[reason]}.`);
    }
  }
  return {
    excluded: leftOut.filter(({ reason }) => REASONS[reason] === null).map(({ name }) => name),
    ...(skipped.length > 0 && { skipped: skipped.map(({ name, reason }) => ({ name, reason })) }),
  };
}
