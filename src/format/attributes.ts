// What a file is beside what it holds, and how a snapshot stores that. See "Attributes" in docs/format-2.md.
import { shortHash } from "../crypto/hash.js";
import { type Documents, textsOf } from "./documents.js";
import { byCodePoint, canonicalJson, isObject } from "./json.js";

export interface FileAttributes {
  /** Permission bits, at most 0o777. */
  mode?: number | undefined;
  /** Milliseconds since 1970, kept to the second. */
  mtime?: number | undefined;
  /** The target of a symbolic link, as the link spells it. Whoever restores it must confine it. */
  link?: string | undefined;
}

/**
 * By name. A link to a file is also a document, which holds a copy. A link to a folder has only its entry here, and
 * so has a folder's mode, under a name that ends in a slash.
 */
export type Attributes = ReadonlyMap<string, FileAttributes>;

/** A snapshot's files. */
export interface Content {
  documents: Documents;
  attributes?: Attributes | undefined;
}

/** `modes` and `times` go by position among the sorted names, so that they repeat no name. */
export interface StoredAttributes {
  modes?: string | undefined;
  links?: [name: string, target: string][] | undefined;
  folders?: [name: string, mode: number][] | undefined;
  times?: string | undefined;
}

const PERMISSIONS = 0o777;
const EXECUTABLE = 0o111;
/** More than this at once is a checkout or a copy, and says nothing of the files. */
const MAX_TOUCHED = 16;

/** Whether two files differ in more than time. An unknown mode equals any that cannot run. */
function differInKind(left: FileAttributes = {}, right: FileAttributes = {}): boolean {
  if (left.link !== right.link) return true;
  if (left.mode !== undefined && right.mode !== undefined) return ((left.mode ^ right.mode) & PERMISSIONS) !== 0;
  return ((left.mode ?? right.mode ?? 0) & EXECUTABLE) !== 0;
}

export function sameAttributes(before: Attributes = new Map(), after: Attributes = new Map()): boolean {
  return [...before.keys(), ...after.keys()].every((name) => !differInKind(before.get(name), after.get(name)));
}

/** The attributes of `after`, with the earlier times of unchanged files if many were merely touched. */
export function withSteadyTimes(before: Content, after: Content): Attributes | undefined {
  const [was, is] = [textsOf(before.documents), textsOf(after.documents)];
  const touched: [string, FileAttributes][] = [];
  after.attributes?.forEach((file, name) => {
    const mtime = before.attributes?.get(name)?.mtime;
    const moved = mtime !== undefined && seconds(mtime) !== seconds(file.mtime);
    if (moved && is.get(name)?.equals(was.get(name))) touched.push([name, { ...file, mtime }]);
  });
  return touched.length > MAX_TOUCHED ? new Map([...(after.attributes ?? []), ...touched]) : after.attributes;
}

export function seconds(mtime: number | undefined): number | undefined {
  return mtime !== undefined && Number.isFinite(mtime) ? Math.floor(mtime / 1000) : undefined;
}

/** `names` are the documents', sorted. */
export function encodeKinds(names: string[], attributes: Attributes): StoredAttributes {
  const modes = names.map((name) => attributes.get(name)?.mode);
  const listOf = <T>(valueFor: (file: FileAttributes, name: string) => T | undefined): [string, T][] | undefined => {
    const list = [...attributes].flatMap(([name, file]): [string, T][] => {
      const value = valueFor(file, name);
      return value === undefined ? [] : [[name, value]];
    });
    return list.length > 0 ? list.sort(([left], [right]) => byCodePoint(left, right)) : undefined;
  };
  return {
    modes: toRuns(modes.map((mode) => (mode === undefined ? "" : (mode & PERMISSIONS).toString(8)))),
    links: listOf(({ link }) => link || undefined),
    folders: listOf(({ mode }, name) => (name.endsWith("/") ? mode : undefined)),
  };
}

/** Stands for the modes and links under a signature. */
export function kindsDigest(stored: unknown): string {
  const { modes, links, folders } = isObject(stored) ? stored : {};
  return shortHash(canonicalJson({ modes, links, folders }));
}

/** Each as its distance from the one before. */
export function encodeTimes(names: string[], attributes: Attributes): string | undefined {
  let last = 0;
  const steps = names.map((name) => {
    const time = seconds(attributes.get(name)?.mtime);
    if (time === undefined) return "";
    const step = time - last;
    last = time;
    return step.toString(36);
  });
  return toRuns(steps);
}

/** Seconds by name. */
export function decodeTimes(names: string[], stored: unknown): Map<string, number> {
  const steps = fromRuns(stored, names.length);
  const times = new Map<string, number>();
  let last = 0;
  for (const [position, name] of names.entries()) {
    const step = Number.parseInt(steps[position] ?? "", 36);
    if (!Number.isSafeInteger(step)) continue;
    last += step;
    times.set(name, last);
  }
  return times;
}

/** What cannot be understood counts as not recorded: attributes never stand between a user and the documents. */
export function decodeAttributes(
  names: string[],
  stored: unknown,
  times?: ReadonlyMap<string, number>,
): Attributes | undefined {
  if (!isObject(stored)) return undefined;
  const modes = fromRuns(stored.modes, names.length);
  const known = times ?? decodeTimes(names, stored.times);
  const attributes = new Map<string, FileAttributes>();
  for (const [position, name] of names.entries()) {
    const [mode, time] = [modes[position] ?? "", known.get(name)];
    const file: FileAttributes = {};
    if (/^[0-7]{1,3}$/.test(mode)) file.mode = Number.parseInt(mode, 8);
    if (time !== undefined) file.mtime = time * 1000;
    if (file.mode !== undefined || time !== undefined) attributes.set(name, file);
  }
  for (const [name, link] of namedValues(stored.links)) {
    if (typeof link === "string") attributes.set(name, { ...attributes.get(name), link });
  }
  for (const [name, mode] of namedValues(stored.folders)) {
    if (typeof mode === "number") attributes.set(name, { mode: mode & PERMISSIONS });
  }
  return attributes;
}

/** The sound entries of a stored list of `[name, value]`. */
export function namedValues(list: unknown): [string, unknown][] {
  return Array.isArray(list) ? list.filter((entry) => Array.isArray(entry) && typeof entry[0] === "string") : [];
}

/** `a*3,b,c` for a, a, a, b and then c to the end. Undefined if every value is empty. */
function toRuns(values: string[]): string | undefined {
  const runs: string[] = [];
  let start = 0;
  for (const [position, value] of values.entries()) {
    if (value === values[position + 1]) continue;
    const count = position + 1 - start;
    runs.push(count === 1 || position === values.length - 1 ? value : `${value}*${count}`);
    start = position + 1;
  }
  return runs.join() || undefined;
}

function fromRuns(stored: unknown, length: number): string[] {
  const values = new Array<string>(length).fill("");
  const runs = typeof stored === "string" ? stored.split(",", length) : [];
  let start = 0;
  for (const [index, run] of runs.entries()) {
    const [value = "", count] = run.split("*", 2);
    const end = index === runs.length - 1 ? length : start + Math.max(Number(count) || 1, 1);
    values.fill(value, start, end);
    start = end;
  }
  return values;
}
