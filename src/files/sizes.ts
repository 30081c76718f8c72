import { ColonyMemoryError, quote } from "../errors.js";
import { MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES, MB, sizeOf } from "../limits.js";
import { adviceOnSize, largestParts, type Sized } from "../text/largest-parts.js";

/** Refuses files that are past a limit, before any is read. */
export function checkLimits(files: readonly Sized[]): void {
  if (files.length > MAX_DOCUMENTS) throw tooManyFiles(files);
  if (sizeOf(files) > MAX_DOCUMENTS_BYTES) throw tooManyBytes(files);
}

export function tooManyFiles(files: readonly Sized[]): ColonyMemoryError {
  const counted = largestParts(files.map(({ name }) => ({ name, size: 1 })));
  const parts = counted.filter(({ size }) => size > 1).map(({ name, size }) => `${quote(name)} (${size})`);
  const where = parts.length > 0 ? ` Most are in ${parts.join(", ")}.` : "";
  const problem = `There are more files than the limit of ${MAX_DOCUMENTS}.${where}`;
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Leave some out with exclude, or use several labels.`);
}

export function tooManyBytes(files: readonly Sized[]): ColonyMemoryError {
  const problem = `The files pass the limit of ${MAX_DOCUMENTS_BYTES / MB} MB.`;
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} ${adviceOnSize(files)}`);
}
