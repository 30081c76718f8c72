// One version of a folder's files as changes to another, which is how a state stores it.

import { applyEdit } from "../format/v2/delta.js";
import { sharingLines } from "../text/line-diff.js";
import { sharedEnds } from "../text/shared-ends.js";
import { NO_TEXT, Text } from "../text/text.js";
import { characterStart } from "../text/utf8.js";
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
    const text = after.texts.get(name);
    if (!text) {
      yield [name];
      continue;
    }
    const { head, tail } = sharedEnds(before.texts.get(name) ?? NO_TEXT, text);
    let [start, end] = [characterStart(text, head), text.size - tail];
    while (characterStart(text, end) < end) end++;
    do {
      const cut = characterStart(text, Math.min(start + PART_LENGTH, end));
      yield [name, start, text.part(start, cut).toString(), text.size - end, after.executable.has(name), "bytes"];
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

/** A text shares its bytes with its namesake in `similar`, as far as they agree. */
export function changed(before: Files, changes: Change[], similar?: Files): Files {
  const [texts, executable] = [new Map(before.texts), new Set(before.executable)];
  for (const [name, head = 0, middle, tail = 0, isExecutable, unit] of changes) {
    if (isExecutable) executable.add(name);
    else executable.delete(name);
    if (middle === undefined) {
      texts.delete(name);
      continue;
    }
    const old = texts.get(name) ?? NO_TEXT;
    const ends = unit ? { head, tail } : inBytes(old.toString(), head, tail);
    const text = applyEdit(old, { kind: "splice", ...ends, payload: new Text([Buffer.from(middle)]) });
    if (!text) throw new Error("A change does not fit its file.");
    const twin = similar?.texts.get(name);
    if (twin?.equals(text)) texts.set(name, twin);
    else texts.set(name, twin && twin.size < PART_LENGTH && old === NO_TEXT ? sharingLines(twin, text) : text);
  }
  return filesWith(texts, executable);
}

function inBytes(text: string, head: number, tail: number): { head: number; tail: number } {
  return { head: Buffer.byteLength(text.slice(0, head)), tail: Buffer.byteLength(text.slice(text.length - tail)) };
}
