// A memory as sync compares it: its documents, and which are programs. Other modes, and times, are each machine's own.
import type { Content } from "../format/attributes.js";
import { type Documents, documentsOf, type Texts, textsOf } from "../format/documents.js";
import { losesLines } from "../text/line-diff.js";
import { sameText } from "../text/text.js";

export interface Files {
  texts: Texts;
  /** The same, each decoded when it is asked for. */
  documents: Documents;
  executable: ReadonlySet<string>;
}

export const NO_FILES: Files = filesWith(new Map(), []);

const EXECUTABLE = 0o111;
const READABLE = 0o444;

export function filesWith(texts: Texts, executable: Iterable<string>): Files {
  const present = [...executable].filter((name) => texts.has(name));
  return { texts, documents: documentsOf(texts), executable: new Set(present) };
}

export function filesOf({ documents, attributes }: Content): Files {
  const isExecutable = (name: string): boolean => ((attributes?.get(name)?.mode ?? 0) & EXECUTABLE) !== 0;
  return filesWith(textsOf(documents), [...documents.keys()].filter(isExecutable));
}

/** Whoever may read a program may run it. */
export function modeFor(mode: number | undefined, executable: boolean): number | undefined {
  if (executable === (((mode ?? 0) & EXECUTABLE) !== 0)) return mode;
  const plain = (mode ?? 0o644) & ~EXECUTABLE;
  return executable ? plain | ((plain & READABLE) >> 2) : plain;
}

export function sameFile(left: Files, right: Files, name: string): boolean {
  return (
    sameText(left.texts.get(name), right.texts.get(name)) && left.executable.has(name) === right.executable.has(name)
  );
}

export function namesIn(...versions: Files[]): string[] {
  return [...new Set(versions.flatMap(({ documents }) => [...documents.keys()]))];
}

export function differing(left: Files, right: Files): string[] {
  if (left === right) return [];
  const names = [...left.documents.keys()].filter((name) => !sameFile(left, right, name));
  for (const name of right.documents.keys()) if (!left.documents.has(name)) names.push(name);
  return names;
}

/** `files`, with these names as `other` has them, or lacks them. */
export function overlaid(files: Files, names: readonly string[], other: Files): Files {
  if (names.length === 0) return files;
  const [texts, executable] = [new Map(files.texts), new Set(files.executable)];
  for (const name of names) {
    const text = other.texts.get(name);
    if (text) texts.set(name, text);
    else texts.delete(name);
    if (other.executable.has(name)) executable.add(name);
    else executable.delete(name);
  }
  return filesWith(texts, executable);
}

export const without = (files: Files, names: readonly string[]): Files => overlaid(files, names, NO_FILES);

/** Whether `before` has that file, or a line of it, and `after` lacks it. */
export function losesText(before: Files, after: Files, name: string): boolean {
  const [old, now] = [before.texts.get(name), after.texts.get(name)];
  if (!old || !now) return old !== undefined;
  return !old.equals(now.part(now.size - old.size)) && losesLines(old, now);
}
