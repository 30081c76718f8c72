import * as z from "zod/mini";
import { ColonyMemoryError } from "../../errors.js";
import type { Documents } from "../../format/documents.js";
import { parseObject } from "../../format/json.js";
import { type Fact, KEY_PATTERN, KINDS } from "../fact.js";
import { addressId } from "../sealer.js";

/** All that machines tell each other, by `addressId`. */
export interface Shared {
  facts: Map<string, Fact>;
  tombstones: Map<string, number>;
}

/*
 * Lines of JSON, sorted by id, in at most 256 documents named after the id's first byte. So a change is a small
 * delta, and the number of facts is not bound by the number of documents.
 */
const DOCUMENT_NAME = /^facts-1\/[0-9a-f]{2}\.jsonl$/;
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

export function encodeShared({ facts, tombstones }: Shared): Documents {
  const documents = new Map<string, string>();
  for (const id of [...new Set([...facts.keys(), ...tombstones.keys()])].sort()) {
    const [name, fact, stamp] = [`facts-1/${id.slice(0, 2)}.jsonl`, facts.get(id), tombstones.get(id)];
    let text = documents.get(name) ?? "";
    if (stamp !== undefined) text += `${JSON.stringify({ forgotten: id, stamp })}\n`;
    if (fact) text += `${lineOf(fact)}\n`;
    documents.set(name, text);
  }
  return documents;
}

/** Refuses what it does not know, since writing the rest back would drop it. */
export function decodeShared(documents: Documents): Shared {
  const shared: Shared = { facts: new Map(), tombstones: new Map() };
  for (const [name, text] of documents) {
    for (const line of text.split("\n").filter(Boolean)) {
      const { data } = LINE.safeParse(parseObject(line));
      if (!data || !DOCUMENT_NAME.test(name)) {
        const problem = "The vault's facts are in a form that this version does not know. Upgrade colony-memory.";
        throw new ColonyMemoryError("UNSUPPORTED_FORMAT", problem);
      }
      if ("forgotten" in data) shared.tombstones.set(data.forgotten, data.stamp);
      else shared.facts.set(addressId(data), { ...data, tier: "durable", private: false });
    }
  }
  return shared;
}
