import { ColonyMemoryError, invalidArguments, quote } from "../../errors.js";
import { isObject, parseObject } from "../../format/json.js";
import { sealedLength } from "./envelope.js";

// What fledge puts in a transaction's note. Members keep its order.

export const ASSET_PREFIX = "mem:";
/** Transactions that the chain applies all or none. */
export const MAX_GROUP = 16;
const MAX_ASSET_NAME_BYTES = 32;
const MAX_NOTE_BYTES = 1024;
const PAGE_BYTES = 400;
const SAVED = "permanent-memory";
const TOMBSTONE = "permanent-memory-tombstone";

export interface Heading {
  key: string;
  /** The wallet's address. */
  user: string;
  /** ISO, with milliseconds. */
  time: string;
}

export type Seal = (value: string) => string;

export interface PermanentNote {
  key: string;
  /** Null in a tombstone. */
  envelope: string | null;
  created: string;
  page: number;
  total: number;
}

export function mutableNote({ key, user, time }: Heading, value: string, seal: Seal): string {
  const longest = MAX_ASSET_NAME_BYTES - ASSET_PREFIX.length;
  if (key.length > longest) {
    const problem = `The key ${quote(key)} has ${key.length} characters, and a mutable fact's may have ${longest}.`;
    throw invalidArguments(`${problem} Shorten it, or use another tier.`);
  }
  const note = (envelope: string): string =>
    JSON.stringify({
      standard: "arc69",
      description: ASSET_PREFIX + key,
      properties: { type: "memory", key, value: envelope, user, updated: time },
    });
  if (!fits(value, note(""))) throw tooLarge("mutable", key, value, Buffer.byteLength(startThatFits(value, note(""))));
  return note(seal(value));
}

/** One note, or the pages of one group. Pages shrink to make room for a long key. */
export function permanentNotes({ key, user, time }: Heading, value: string, seal: Seal): string[] {
  const note = (envelope: string, paging?: { page: number; total: number }): string =>
    JSON.stringify({ key, value: envelope, type: SAVED, user, created: time, ...(paging && { book: key, ...paging }) });
  if (Buffer.byteLength(value) <= PAGE_BYTES && fits(value, note(""))) return [note(seal(value))];
  const widest = note("", { page: MAX_GROUP, total: MAX_GROUP });
  const pages: string[] = [];
  for (let start = 0; start < value.length; ) {
    if (pages.length === MAX_GROUP) throw tooLarge("permanent", key, value, Buffer.byteLength(pages.join("")));
    const page = startThatFits(value.slice(start), widest, PAGE_BYTES);
    pages.push(page);
    start += page.length;
  }
  return pages.map((page, index) => note(seal(page), { page: index + 1, total: pages.length }));
}

export function tombstoneNote({ key, user, time }: Heading): string {
  return JSON.stringify({ key, type: TOMBSTONE, user, created: time });
}

/** Null for a note that is not a fact's. */
export function readMutableNote(note: string): { envelope: string; updated: string } | null {
  const properties = parseObject(note)?.properties;
  if (!isObject(properties) || typeof properties.value !== "string") return null;
  return { envelope: properties.value, updated: typeof properties.updated === "string" ? properties.updated : "" };
}

/** Null for a note that is not a fact's. One without page numbers is page 1 of 1. */
export function readPermanentNote(note: string): PermanentNote | null {
  const { key, type, value, created, page, total } = parseObject(note) ?? {};
  const envelope = type === SAVED && typeof value === "string" ? value : null;
  if (typeof key !== "string" || (envelope === null && type !== TOMBSTONE)) return null;
  const paged = envelope !== null && typeof page === "number" && typeof total === "number";
  const paging = paged ? { page, total } : { page: 1, total: 1 };
  return { key, envelope, created: typeof created === "string" ? created : "", ...paging };
}

/** `frame` is the note without its envelope. */
function fits(value: string, frame: string): boolean {
  return frame.length + sealedLength(value) <= MAX_NOTE_BYTES;
}

/** The longest start of `text`, in whole characters, that the note has room for. */
function startThatFits(text: string, frame: string, maxBytes = MAX_NOTE_BYTES): string {
  const characters = [...text.slice(0, maxBytes + 1)];
  for (; ; characters.pop()) {
    const start = characters.join("");
    if (start === "" || (Buffer.byteLength(start) <= maxBytes && fits(start, frame))) return start;
  }
}

function tooLarge(tier: string, key: string, value: string, room: number): ColonyMemoryError {
  const problem = `The value of ${quote(key)} has ${Buffer.byteLength(value)} bytes, and ${room} fit in a ${tier} fact.`;
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Nothing was paid. Split it, or use another tier.`);
}
