import { MAX_NAME_BYTES } from "../limits.js";

const MAX_SEGMENT_BYTES = 255;
const NOT_ON_WINDOWS = /[<>:"|?*\p{Cc}]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;
/** Most names, which need no closer look. */
const PLAIN_NAME = /^(?!.{256})(\w[\w. -]*\/)*\w[\w. -]*$/;
const onWindows = process.platform === "win32";

/** What the old Hermes plugin took from a folder. */
export const TEXT_EXTENSIONS = ".md .txt .json .yaml .yml .toml .xml .csv .cfg .ini .html".split(" ");

/** The folders and the file that a document's name stands for. */
export function segmentsOf(name: string): string[] {
  return name.split(onWindows ? /[/\\]/ : "/").filter((segment) => segment !== "" && segment !== ".");
}

/** The folders that a name lies in, outermost first, each with its last slash. */
export function foldersOf(name: string): string[] {
  const folders: string[] = [];
  for (let slash = name.indexOf("/"); slash !== -1; slash = name.indexOf("/", slash + 1)) {
    folders.push(name.slice(0, slash + 1));
  }
  return folders;
}

/** A name as a disk sees it that ignores case and Unicode normalisation. */
export function folded(name: string): string {
  return name.normalize("NFD").toUpperCase().toLowerCase();
}

/** An escape on any system counts, as snapshots travel. */
export function escapes(name: string): boolean {
  return /^([/\\]|[a-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)/i.test(name);
}

/** Why a name cannot be a file within a folder. */
export function nameProblem(name: string): string | undefined {
  if (!onWindows && PLAIN_NAME.test(name)) return undefined;
  if (escapes(name)) return "would escape the folder";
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
    const key = folded(segmentsOf(name).join("/"));
    const other = files.get(key);
    if (other !== undefined) return [other, name];
    files.set(key, name);
  }
  for (const [key, name] of files) {
    for (const folder of foldersOf(key)) {
      const other = files.get(folder.slice(0, -1));
      if (other !== undefined) return [other, name];
    }
  }
  return undefined;
}
