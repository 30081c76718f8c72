// One version of a folder's files as changes to another, which is how a state stores it.
import { Text } from "../format/text.js";
import { changedRegion } from "../text/lines.js";
import { differing, type Files, filesWith } from "./files.js";

const PART_LENGTH = 3_000_000;

/** A file goes, or keeps its first `head` and last `tail` characters around `text`. */
export type Change = [name: string] | [name: string, head: number, text: string, tail: number, executable: boolean];

const lengthOf = ([name, , text = ""]: Change): number => name.length + text.length;

function* changesFrom(before: Files, after: Files): Generator<Change> {
  for (const name of differing(before, after)) {
    const [old, text] = [before.texts.get(name)?.decoded() ?? "", after.texts.get(name)?.decoded() ?? ""];
    const { start, afterEnd } = changedRegion(old, text);
    const isExecutable = after.executable.has(name);
    yield after.texts.has(name)
      ? [name, start, text.slice(start, afterEnd), text.length - afterEnd, isExecutable]
      : [name];
  }
}

/** Undefined if they take more than so many characters. */
export function changesWithin(room: number, before: Files, after: Files): Change[] | undefined {
  const changes: Change[] = [];
  let length = 0;
  for (const change of changesFrom(before, after)) {
    length += lengthOf(change);
    if (length > room) return undefined;
    changes.push(change);
  }
  return changes;
}

export function* changesInParts(before: Files, after: Files): Generator<Change[]> {
  const part: Change[] = [];
  let length = 0;
  for (const change of changesFrom(before, after)) {
    part.push(change);
    length += lengthOf(change);
    if (length < PART_LENGTH) continue;
    yield part.splice(0);
    length = 0;
  }
  if (part.length > 0) yield part;
}

/** A text that `similar` has too is shared with it. */
export function changed(before: Files, changes: Change[], similar?: Files): Files {
  const [texts, executable] = [new Map(before.texts), new Set(before.executable)];
  for (const [name, head, middle, tail = 0, isExecutable] of changes) {
    if (isExecutable) executable.add(name);
    else executable.delete(name);
    if (middle === undefined) {
      texts.delete(name);
      continue;
    }
    const old = texts.get(name)?.decoded() ?? "";
    const text = new Text([Buffer.from(old.slice(0, head) + middle + old.slice(old.length - tail))]);
    const twin = similar?.texts.get(name);
    texts.set(name, twin?.equals(text) ? twin : text);
  }
  return filesWith(texts, executable);
}
