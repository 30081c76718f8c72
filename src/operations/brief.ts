import { sha256Hex } from "../crypto/hash.js";
import { type Answer, ColonyMemoryError, invalidArguments, type Warning } from "../errors.js";
import { isObject, type JsonObject } from "../format/json.js";
import { MAX_BRIEF_BYTES } from "../limits.js";
import { type Cursor, jsonBytes, Pager, textWithin } from "../text/pager.js";
import { type Operation, onlyReads } from "./operation.js";

// `brief`: any answer in a few kilobytes, with the way to the rest.

const WARNINGS_BYTES = 2000;
const MESSAGE_BYTES = 700;
const ERROR_BYTES = 4000;
/** A longer request is not spelt out again. */
const REQUEST_BYTES = 1200;
/** For the envelope, and the words and the cursor of the TRUNCATED warning. */
const FRAME_BYTES = 800;
/** Of a list with more than `LONG_LIST` items, so many stay. */
const [LONG_LIST, LISTED] = [10, 3];

export interface Asked {
  name: string;
  operation: Operation;
  args: JsonObject;
  part?: unknown;
}

/** Throws if `part` does not belong to this answer. */
export function briefAnswer(reply: Answer, asked: Asked): Answer {
  const warnings = fewWarnings(reply.warnings ?? []);
  const noted = (all: Warning[]): Pick<Answer, "warnings"> => (all.length > 0 ? { warnings: all } : {});
  if (reply.status === "error") {
    return { ...reply, error: { ...reply.error, message: cut(reply.error.message, ERROR_BYTES) }, ...noted(warnings) };
  }
  const { result, notice } = briefResult(reply.result, asked, MAX_BRIEF_BYTES - FRAME_BYTES - jsonBytes(warnings));
  return { status: "ok", result, ...noted(notice ? [{ code: "TRUNCATED", message: notice }, ...warnings] : warnings) };
}

function briefResult(whole: unknown, asked: Asked, room: number): { result: unknown; notice?: string } {
  const { name, operation, args, part } = asked;
  if (part === undefined && fits(whole, room)) return { result: whole };
  const { documents, rest } = operation.brief?.(whole, args) ?? {};
  const repeatable = onlyReads(operation, args);
  const request = { action: name, ...args, brief: true };
  const spelt = fits(request, REQUEST_BYTES);
  // The request stands in a string, where its quotes are escaped.
  const budget = room - jsonBytes(JSON.stringify((repeatable ? spelt && request : rest) ?? ""));

  // Lists of names in each of many entries would leave room for nothing else.
  const value = Array.isArray(whole) ? whole.map(withCounts) : repeatable ? whole : withCounts(whole);
  const stamp = repeatable ? stampOf(value) : "";
  const page = new Pager(documents).page(value, part === undefined ? [] : cursorIn(String(part), stamp), budget);
  const result =
    isObject(value) && value !== documents ? { ...countsOf(value), ...(page.part as JsonObject) } : page.part;
  const counted = Array.isArray(whole) ? ` There are ${whole.length} entries in all.` : "";
  if (repeatable && page.next !== undefined) {
    const next = `${stamp}.${page.next.join(".")}`;
    const how = spelt ? JSON.stringify({ ...request, part: next }) : `the same request with "part":"${next}"`;
    const caution = documents ? " A document may be cut short: never back up a part." : "";
    return {
      result,
      notice: `This is a part, and texts and lists go on in the next.${counted}${caution} Next: ${how}`,
    };
  }
  if (part !== undefined) return { result };
  const more = rest ? ` More: ${JSON.stringify({ ...rest, brief: true })}` : "";
  return {
    result,
    notice: `Long lists are cut short, and a member ending in _count gives their length.${counted}${more}`,
  };
}

/** Without making the JSON of a result that may be too large for a string. */
function fits(value: unknown, bytes: number): boolean {
  return jsonBytes(value, bytes) <= bytes;
}

const longLists = (record: JsonObject): [string, unknown[]][] =>
  Object.entries(record).flatMap(([key, list]) =>
    Array.isArray(list) && list.length > LONG_LIST ? [[key, list]] : [],
  );

function countsOf(record: JsonObject): JsonObject {
  return Object.fromEntries(longLists(record).map(([key, list]) => [`${key}_count`, list.length]));
}

function withCounts(value: unknown): unknown {
  if (!isObject(value)) return value;
  const members = Object.entries(value).map(([key, member]) => [key, withCounts(member)]);
  const starts = longLists(value).map(([key, list]) => [key, list.slice(0, LISTED)]);
  return { ...Object.fromEntries([...members, ...starts]), ...countsOf(value) };
}

/** Parts of two different answers must never be joined. */
function stampOf(value: unknown): string {
  // The JSON of a whole memory would be one more copy of it.
  const shortened = (_: string, member: unknown): unknown =>
    typeof member === "string" && member.length > MESSAGE_BYTES ? sha256Hex(member) : member;
  return sha256Hex(JSON.stringify(value, shortened)).slice(0, 8);
}

function cursorIn(part: string, stamp: string): Cursor {
  const [, given, path = ""] = /^([0-9a-f]{8})\.(\d+(?:\.\d+)*)$/.exec(part) ?? [];
  if (given !== undefined && given !== stamp) {
    throw new ColonyMemoryError("CONFLICT", "The answer has changed since its first part. Ask again without part.");
  }
  if (given === undefined) throw invalidArguments("part must be as a TRUNCATED warning gave it.");
  return path.split(".").map(Number);
}

/** The first of each code comes first, so that many skipped files do not crowd out a SHRINK. */
function fewWarnings(all: Warning[]): Warning[] {
  const firsts = new Map(all.toReversed().map((warning) => [warning.code, warning]));
  const isFirst = (warning: Warning): boolean => firsts.get(warning.code) === warning;
  const share = Math.min(MESSAGE_BYTES, WARNINGS_BYTES / firsts.size);
  const kept = all.filter(isFirst).map(({ code, message }) => ({ code, message: cut(message, share) }));
  for (const warning of all.filter((one) => !isFirst(one))) {
    if (fits([...kept, warning], WARNINGS_BYTES)) kept.push(warning);
  }
  const left = all.length - kept.length;
  return left > 0
    ? [...kept, { code: "TRUNCATED", message: `${left} more warnings of these codes are left out.` }]
    : kept;
}

/** From the middle, since a message ends in its next step. */
function cut(message: string, bytes: number): string {
  if (fits(message, bytes)) return message;
  const reversed = (text: string): string => [...text].reverse().join("");
  return `${textWithin(message, bytes / 2)}…${reversed(textWithin(reversed(message), bytes / 2))}`;
}
