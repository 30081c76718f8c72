// A memory as sync compares it: its documents, and which are programs. Other modes, and times, are each machine's own.
import type { Content } from "../format/attributes.js";
import type { Documents } from "../format/documents.js";
import { lineEdits } from "../text/line-diff.js";
import { changedRegion } from "../text/lines.js";

export interface Files {
  documents: Documents;
  executable: ReadonlySet<string>;
}

export const NO_FILES: Files = { documents: new Map(), executable: new Set() };

const EXECUTABLE = 0o111;
const READABLE = 0o444;
const PART_LENGTH = 3_000_000;

export function filesOf({ documents, attributes }: Content): Files {
  const isExecutable = (name: string): boolean => ((attributes?.get(name)?.mode ?? 0) & EXECUTABLE) !== 0;
  return { documents, executable: new Set([...documents.keys()].filter(isExecutable)) };
}

/** Whoever may read a program may run it. */
export function modeFor(mode: number | undefined, executable: boolean): number | undefined {
  if (executable === (((mode ?? 0) & EXECUTABLE) !== 0)) return mode;
  const plain = (mode ?? 0o644) & ~EXECUTABLE;
  return executable ? plain | ((plain & READABLE) >> 2) : plain;
}

export function sameFile(left: Files, right: Files, name: string): boolean {
  return (
    left.documents.get(name) === right.documents.get(name) && left.executable.has(name) === right.executable.has(name)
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
  const [documents, executable] = [new Map(files.documents), new Set(files.executable)];
  for (const name of names) {
    const document = other.documents.get(name);
    if (document === undefined) documents.delete(name);
    else documents.set(name, document);
    if (other.executable.has(name)) executable.add(name);
    else executable.delete(name);
  }
  return { documents, executable };
}

export const without = (files: Files, names: readonly string[]): Files => overlaid(files, names, NO_FILES);

export function withDocuments({ executable }: Files, documents: Documents): Files {
  return { documents, executable: new Set([...executable].filter((name) => documents.has(name))) };
}

/** Whether `before` has a line, or a file, that `after` lacks. */
export function losesText(before: string | undefined, after: string | undefined): boolean {
  if (before === undefined || after === undefined) return before !== undefined;
  if (after.startsWith(before) || after.endsWith(before)) return false;
  return lineEdits(before, after).some((edit) => edit.before.lines > 0);
}

/** A file goes, or keeps its first `head` and last `tail` characters around `text`. */
export type Change = [name: string] | [name: string, head: number, text: string, tail: number, executable: boolean];

export function changesFrom(before: Files, after: Files): Change[] {
  return differing(before, after).map((name): Change => {
    const [old = "", text] = [before.documents.get(name), after.documents.get(name)];
    if (text === undefined) return [name];
    const { start, afterEnd } = changedRegion(old, text);
    return [name, start, text.slice(start, afterEnd), text.length - afterEnd, after.executable.has(name)];
  });
}

/** A text that `similar` has too is shared with it. */
export function changed(before: Files, changes: Change[], similar?: Documents): Files {
  const [documents, executable] = [new Map(before.documents), new Set(before.executable)];
  for (const [name, head, text, tail = 0, isExecutable] of changes) {
    const old = documents.get(name) ?? "";
    const [document, twin] = [old.slice(0, head) + text + old.slice(old.length - tail), similar?.get(name)];
    if (text === undefined) documents.delete(name);
    else documents.set(name, twin === document ? twin : document);
    if (isExecutable) executable.add(name);
    else executable.delete(name);
  }
  return { documents, executable };
}

export function lengthOf(changes: Change[]): number {
  return changes.reduce((total, [name, , text = ""]) => total + name.length + text.length, 0);
}

export function* inParts(changes: Change[]): Generator<Change[]> {
  let [start, length] = [0, 0];
  for (const [index, change] of changes.entries()) {
    length += lengthOf([change]);
    if (length < PART_LENGTH && index < changes.length - 1) continue;
    yield changes.slice(start, index + 1);
    [start, length] = [index + 1, 0];
  }
}
