import * as z from "zod/mini";
import { ColonyMemoryError } from "../../errors.js";
import { type Documents, documentsOf, textsOf } from "../../format/documents.js";
import { parseObject } from "../../format/json.js";
import { MAX_DOCUMENTS_BYTES, sizeOf } from "../../limits.js";
import { Text } from "../../text/text.js";
import { linesOf } from "../../text/utf8.js";
import { addressId } from "../address.js";
import { type Fact, KEY_PATTERN, KINDS } from "../fact.js";

/** A fact as its line of UTF-8, with what orders it. Parsed, all of them would take several times the memory. */
export interface Version extends Pick<Fact, "stamp" | "updatedAt" | "place"> {
  line: Buffer;
}

/** All that machines tell each other, by `addressId`. */
export interface Shared {
  facts: Map<string, Version>;
  tombstones: Map<string, number>;
}

/*
 * Lines of JSON, sorted by id, in at most 256 documents named after the id's first byte. So a change is a small
 * delta, and the number of facts is not bound by the number of documents.
 */
const DOCUMENT_NAME = /^facts-1\/[0-9a-f]{2}\.jsonl$/;
const LINE_FEED = Buffer.from("\n");
/** What a Date can hold. */
const time = () => z.int().check(z.minimum(-8.64e15), z.maximum(8.64e15));

const LINE = z.union([
  z.strictObject({
    key: z.string().check(z.regex(KEY_PATTERN)),
    scope: z.string(),
    value: z.string(),
    kind: z.enum(KINDS),
    tags: z.array(z.string()),
    source: z.optional(z.string()),
    createdAt: time(),
    updatedAt: time(),
    stamp: z.int(),
    place: z.int(),
  }),
  z.strictObject({ forgotten: z.string().check(z.regex(/^[0-9a-f]{32}$/)), stamp: z.int() }),
]);

export function lineOf({ key, scope, value, kind, tags, source, createdAt, updatedAt, stamp, place }: Fact): string {
  return JSON.stringify({ key, scope, value, kind, tags, source, createdAt, updatedAt, stamp, place });
}

export function versionOf(fact: Fact): Version {
  return { stamp: fact.stamp, updatedAt: fact.updatedAt, place: fact.place, line: Buffer.from(lineOf(fact)) };
}

export function factOf({ line }: Version): Fact {
  return { ...JSON.parse(line.toString()), tier: "durable", private: false };
}

/** Undefined if they are more than a snapshot holds. */
export function encodeShared({ facts, tombstones }: Shared): Documents | undefined {
  const documents = new Map<string, Buffer[]>();
  for (const id of [...new Set([...facts.keys(), ...tombstones.keys()])].sort()) {
    const [name, fact, stamp] = [`facts-1/${id.slice(0, 2)}.jsonl`, facts.get(id), tombstones.get(id)];
    const pieces = documents.get(name) ?? [];
    if (stamp !== undefined) pieces.push(Buffer.from(JSON.stringify({ forgotten: id, stamp })), LINE_FEED);
    if (fact) pieces.push(fact.line, LINE_FEED);
    documents.set(name, pieces);
  }
  const texts = new Map([...documents].map(([name, pieces]) => [name, new Text(pieces)]));
  return sizeOf(texts.values()) > MAX_DOCUMENTS_BYTES ? undefined : documentsOf(texts);
}

/** Refuses what it does not know, since writing the rest back would drop it. */
export function decodeShared(documents: Documents): Shared {
  const shared: Shared = { facts: new Map(), tombstones: new Map() };
  for (const [name, text] of textsOf(documents)) {
    for (const whole of linesOf(text)) {
      if (whole.size === 0) continue;
      const line = whole.bytes();
      const { data } = LINE.safeParse(parseObject(line.toString()));
      if (!data || !DOCUMENT_NAME.test(name)) {
        const problem = "The vault's facts are in a form that this version does not know. Upgrade colony-memory.";
        throw new ColonyMemoryError("UNSUPPORTED_FORMAT", problem);
      }
      if ("forgotten" in data) shared.tombstones.set(data.forgotten, data.stamp);
      else shared.facts.set(addressId(data), { stamp: data.stamp, updatedAt: data.updatedAt, place: data.place, line });
    }
  }
  return shared;
}
