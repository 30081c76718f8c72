import { ColonyMemoryError, quote } from "../../errors.js";
import type { ListedFile, StoredFile } from "../../vault/port.js";
import type { Repository } from "../store.js";
import type { History } from "../v2/history.js";

/** One label in one vault, at one moment. */
export interface Side {
  repository: Repository;
  label: string;
  root: StoredFile | null;
  listing: ListedFile[];
}

export interface Source extends Side {
  /** Undefined without a root. The error, if the root is encrypted and no secret here opens it. */
  history: History | ColonyMemoryError | undefined;
}

/** A file that never changes, with its hash where a root names it. */
export interface Upload {
  name: string;
  size: number;
  sha256?: string;
}

/** A file that is overwritten, and so only if it is still as it was read. */
export interface Replacement {
  name: string;
  content: string;
  old: StoredFile | null;
}

/** Carried out in this order, so that the copy restores at every moment between. */
export interface Plan {
  /** The files of one stage go up together. */
  stages: Upload[][];
  replacements: Replacement[];
  removals: string[];
}

export function lackedBy<File extends Upload>({ listing }: Side, files: File[]): File[] {
  const sizes = new Map(listing.map(({ name, size }) => [name, size]));
  return files.filter(({ name, size }) => sizes.get(name) !== size);
}

export function wouldLose({ repository, label }: Side, reason: string): ColonyMemoryError {
  const problem = `${quote(label)} was not copied, as ${repository.vault.location} ${reason}.`;
  return new ColonyMemoryError("CONFLICT", `${problem} Copy the other way, or to another folder or prefix.`);
}
