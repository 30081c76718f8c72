// One version of a folder's files as changes to another, which is how a state stores it.

import { applyEdit } from "../format/v2/delta.js";
import { sharedEnds } from "../text/shared-ends.js";
import { Text } from "../text/text.js";
import { characterStart, offsetAfter } from "../text/utf8.js";
import { differing, type Files, filesWith } from "./files.js";

const PART_LENGTH = 3_000_000;

/**
 * A file goes, or keeps its first `head` and last `tail` bytes around `text`. A long text takes several changes in a row.
 * Without the last member, the counts are of characters.
 */
export type Change =
  [name: string] | [name: string, head: number, text: string, tail: number, executable: boolean, unit?: "bytes"];

const lengthOf = ([name, , text = ""]: Change): number => name.length + text.length;

function* changesFrom(before: Files, after: Files): Generator<Change> {
  for (const name of differing(before, after)) {
    const bytes = after.texts.get(name)?.bytes();
    if (!bytes) {
      yield [name];
      continue;
    }
    const { head, tail } = sharedEnds(before.texts.get(name)?.bytes() ?? Buffer.alloc(0), bytes);
    let start = characterStart(bytes, head);
    const end = offsetAfter(bytes, bytes.length - tail, 0);
    do {
      const cut = characterStart(bytes, Math.min(start + PART_LENGTH, end));
      yield [name, start, bytes.toString("utf8", start, cut), bytes.length - end, after.executable.has(name), "bytes"];
      start = cut;
    } while (start < end);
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
  for (const [name, head = 0, middle, tail = 0, isExecutable, unit] of changes) {
    if (isExecutable) executable.add(name);
    else executable.delete(name);
    if (middle === undefined) {
      texts.delete(name);
      continue;
    }
    const old = texts.get(name) ?? new Text([]);
    const ends = unit ? { head, tail } : inBytes(old.decoded(), head, tail);
    const text = applyEdit(old, { kind: "splice", ...ends, payload: Buffer.from(middle) });
    if (!text) throw new Error("A change does not fit its file.");
    const twin = similar?.texts.get(name);
    texts.set(name, twin?.equals(text) ? twin : text);
  }
  return filesWith(texts, executable);
}

function inBytes(text: string, head: number, tail: number): { head: number; tail: number } {
  return { head: Buffer.byteLength(text.slice(0, head)), tail: Buffer.byteLength(text.slice(text.length - tail)) };
}
