// What a caller wants of a folder, and the plan that would bring it about.
import { lstatSync, type Stats } from "node:fs";
import { sha256Of } from "../crypto/hash.js";
import { ColonyMemoryError, systemCode } from "../errors.js";
import type { Content, FileAttributes } from "../format/attributes.js";
import { textsOf } from "../format/documents.js";
import { fileOf } from "../text/binary-form.js";
import type { Text } from "../text/text.js";
import { chunksOfFile } from "./chunks.js";
import type { Destination } from "./destinations.js";
import { type Stamp, stampOf, UNSURE, versionOf } from "./fingerprint.js";
import { databaseStamp, isDatabaseFile } from "./sqlite.js";
import type { Staging } from "./staging.js";

export interface Write {
  /** The path within the folder. A folder's ends in a slash. */
  name: string;
  /** Null deletes the file. Absent for a folder, or a link to one. */
  bytes?: Text | null | undefined;
  attributes?: FileAttributes | undefined;
  /** Only if the file still holds this or, with null, is still absent. Otherwise it is a conflict. */
  was?: Text | null | undefined;
  /** The scan's stamp for `was`. A database that was read with its journal is known only by this. */
  stamp?: Stamp | undefined;
}

export interface Refused {
  name: string;
  /** `CONFLICT` where another program is at work, so that trying again may do. */
  code: "FILE_ERROR" | "CONFLICT";
  /** To follow the name and a colon, such as "it is a folder here." */
  problem: string;
}

export type Action =
  | ({ kind: "file"; bytes: Text; isDatabase: boolean } & Staging)
  | { kind: "link"; target: string }
  | { kind: "folder"; mode: number | undefined }
  | { kind: "mode"; mode: number }
  | { kind: "delete"; isDatabase: boolean };

export interface Step {
  name: string;
  path: string;
  folder: Destination;
  action: Action;
  /** What was at `path` when the plan was made. */
  found: Sighting;
}

export interface WritePlan {
  root: string;
  steps: Step[];
  unchanged: string[];
  /** Unchanged in content. Their modes, or being links or not, differ and stay. */
  unlike: string[];
  /** They differ, and may not be replaced. */
  conflicts: string[];
  refused: Refused[];
  /** The folders that were there, in which an earlier run may have left staged files. */
  folders: string[];
}

export interface Sighting {
  version: Stamp;
  /** Of a file so fresh that its stats might not show another edit. */
  sha256?: string;
  /** Of a database, where a commit may change only the journal. */
  withJournal?: Stamp;
}

export function writeSame({ bytes: left }: Pick<Write, "bytes">, { bytes: right }: Pick<Write, "bytes">): boolean {
  return left && right ? left.equals(right) : left === right;
}

/** The writes that give a folder all of a snapshot. */
export function writesOf({ documents, attributes }: Content): Write[] {
  const files = [...textsOf(documents)].map(([name, text]) => ({
    name,
    bytes: fileOf(text),
    attributes: attributes?.get(name),
  }));
  const others = [...(attributes ?? [])].filter(
    ([name, { link }]) => !documents.has(name) && (link || name.endsWith("/")),
  );
  return [...files, ...others.map(([name, entry]) => ({ name, attributes: entry }))];
}

/** `now` is from before the stats were taken. */
export function sightingOf(path: string, stats: Stats | undefined, now: number): Sighting {
  const sighting: Sighting = { version: versionOf(stats) };
  if (!stats?.isFile()) return sighting;
  if (stampOf(stats, now) === UNSURE) sighting.sha256 = sha256Of(chunksOfFile(path));
  if (isDatabaseFile(path)) sighting.withJournal = databaseStamp(path, Infinity);
  return sighting;
}

export function isStillAs({ version, sha256, withJournal }: Sighting, path: string): boolean {
  if (versionOf(lstatSync(path, { throwIfNoEntry: false })) !== version) return false;
  if (withJournal !== undefined && withJournal !== databaseStamp(path, Infinity)) return false;
  return sha256 === undefined || sha256 === sha256Of(chunksOfFile(path));
}

export function refusalOf(name: string, error: unknown): Refused {
  if (error instanceof ColonyMemoryError) {
    return {
      name,
      code: error.code === "CONFLICT" ? "CONFLICT" : "FILE_ERROR",
      problem: error.message,
    };
  }
  if (systemCode(error) === undefined) throw error;
  return { name, code: "FILE_ERROR", problem: `the system refuses it (${systemCode(error)}).` };
}

export function databaseInUse(): ColonyMemoryError {
  return new ColonyMemoryError("CONFLICT", "it is a SQLite database in use. Close it, or restore to another folder.");
}
