import { quote } from "../errors.js";
import { MB } from "../limits.js";

const PARTS_NAMED = 5;
/** A folder is named by its one subfolder or file that makes up this share of it. */
const DOMINANT_SHARE = 0.9;

export interface Sized {
  name: string;
  size: number;
}

/** Advice for when there is no room. */
export function adviceOnSize(files: readonly Sized[]): string {
  const shown = (size: number): string => (size < MB ? `${Math.ceil(size / 1024)} KB` : `${(size / MB).toFixed(1)} MB`);
  const parts = largestParts(files).map(({ name, size }) => `${quote(name)} (${shown(size)})`);
  return `The largest parts are ${parts.join(", ")}. Leave some out with exclude or .colony-memory-ignore.`;
}

export function largestParts(files: readonly Sized[]): Sized[] {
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
