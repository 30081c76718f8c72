import { MAX_NAME_BYTES } from "../limits.js";

const MAX_SEGMENT_BYTES = 255;
const NOT_ON_WINDOWS = /[<>:"|?*\p{Cc}]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;
const onWindows = process.platform === "win32";

/** The folders and the file that a document's name stands for. */
export function segmentsOf(name: string): string[] {
  return name.split(onWindows ? /[/\\]/ : "/").filter((segment) => segment !== "" && segment !== ".");
}

/** Why a name cannot be a file within a folder. An escape on any system counts, as snapshots travel. */
export function nameProblem(name: string): string | undefined {
  if (/^([/\\]|[a-z]:[/\\])/i.test(name) || name.split(/[/\\]/).includes("..")) return "would escape the folder";
  if (name.includes("\0") || /(^|\/)\.?$/.test(name)) return "is not a file name";
  const segments = segmentsOf(name);
  const tooLong = (segment: string): boolean =>
    (process.platform === "linux" ? Buffer.byteLength(segment) : segment.length) > MAX_SEGMENT_BYTES;
  if (Buffer.byteLength(name) > MAX_NAME_BYTES || segments.some(tooLong)) return "is too long";
  if (onWindows && segments.some((segment) => NOT_ON_WINDOWS.test(segment))) return "is not a file name on Windows";
  return undefined;
}

/** Two names that are one file, or a file and its own folder, where case and Unicode normalisation are ignored. */
export function findCollision(names: Iterable<string>): [string, string] | undefined {
  const files = new Map<string, string>();
  for (const name of names) {
    const key = segmentsOf(name).join("/").normalize("NFD").toUpperCase().toLowerCase();
    const other = files.get(key);
    if (other !== undefined) return [other, name];
    files.set(key, name);
  }
  for (const [key, name] of files) {
    for (let slash = key.indexOf("/"); slash !== -1; slash = key.indexOf("/", slash + 1)) {
      const other = files.get(key.slice(0, slash));
      if (other !== undefined) return [other, name];
    }
  }
  return undefined;
}
