import { ColonyMemoryError, quote } from "../errors.js";
import { MAX_DOCUMENTS, MAX_DOCUMENTS_BYTES, MB } from "../limits.js";

const PARTS_NAMED = 5;
/** A folder is named by its one subfolder or file that makes up this share of it. */
const DOMINANT_SHARE = 0.9;

export interface Sized {
  name: string;
  size: number;
}

export function totalSize(files: readonly Sized[]): number {
  return files.reduce((total, { size }) => total + size, 0);
}

/** Refuses files that are past a limit, before any is read. */
export function checkLimits(files: readonly Sized[]): void {
  if (files.length > MAX_DOCUMENTS) throw tooManyFiles(files);
  if (totalSize(files) > MAX_DOCUMENTS_BYTES) throw tooManyBytes(files);
}

export function tooManyFiles(files: readonly Sized[]): ColonyMemoryError {
  const counted = largest(files.map(({ name }) => ({ name, size: 1 })));
  const parts = counted.map(({ name, size }) => `${quote(name)} (${size})`).join(", ");
  const problem = `There are more files than the limit of ${MAX_DOCUMENTS}. Most are in ${parts}.`;
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Leave some out with exclude, or use several labels.`);
}

export function tooManyBytes(files: readonly Sized[]): ColonyMemoryError {
  const problem = `The files pass the limit of ${MAX_DOCUMENTS_BYTES / MB} MB.`;
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} ${largestParts(files)}`);
}

/** Advice for when there is no room. */
export function largestParts(files: readonly Sized[]): string {
  const shown = (size: number): string => (size < MB ? `${Math.ceil(size / 1024)} KB` : `${(size / MB).toFixed(1)} MB`);
  const parts = largest(files).map(({ name, size }) => `${quote(name)} (${shown(size)})`);
  return `The largest parts are ${parts.join(", ")}. Leave some out with exclude or .colony-memory-ignore.`;
}

function largest(files: readonly Sized[]): Sized[] {
  return partsUnder("", files)
    .slice(0, PARTS_NAMED)
    .map((part) => narrowed(part, files));
}

function narrowed(part: Sized, files: readonly Sized[]): Sized {
  const [inner] = part.name.endsWith("/") ? partsUnder(part.name, files) : [];
  return inner && inner.size >= part.size * DOMINANT_SHARE ? narrowed(inner, files) : part;
}

/** What lies directly in a folder, largest first. */
function partsUnder(folder: string, files: readonly Sized[]): Sized[] {
  const sizes = new Map<string, number>();
  for (const { name, size } of files.filter((file) => file.name.startsWith(folder))) {
    const part = name.slice(0, name.indexOf("/", folder.length) + 1 || undefined);
    sizes.set(part, (sizes.get(part) ?? 0) + size);
  }
  return [...sizes].map(([name, size]) => ({ name, size })).sort((left, right) => right.size - left.size);
}
