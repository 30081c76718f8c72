import * as z from "zod/mini";
import { KEY_PATTERN, KINDS, MAX_TTL_HOURS, TIERS } from "../facts/fact.js";
import { action } from "./define.js";
import { atLeast, described, option } from "./schemas.js";

const MAX_TAGS = 64;
const MAX_NAME_LENGTH = 1024;

const key = () => z.string().check(z.regex(KEY_PATTERN, "must be 1 to 256 of a-z A-Z 0-9 _ - . :"));
const name = () => z.string().check(z.maxLength(MAX_NAME_LENGTH));
const tags = () => z.array(name().check(z.minLength(1))).check(z.maxLength(MAX_TAGS));
const tier = () => z.enum(TIERS);
const value = () => z.string().check(z.refine((text) => text.trim() !== "", "must not be empty"));
const ttl = () => atLeast(1).check(z.maximum(MAX_TTL_HOURS));
const ownScope = () => option(name(), "The fact's scope. Default: none.");

/** One of `items`, or a line of an import. As in a request, null means "not given". */
export const factItem = () =>
  z.strictObject({
    value: value(),
    key: z.nullish(key()),
    tier: z.nullish(tier()),
    ttl: z.nullish(ttl()),
    kind: z.nullish(z.enum(KINDS)),
    tags: z.nullish(tags()),
    scope: z.nullish(name()),
    source: z.nullish(name()),
    private: z.nullish(z.boolean()),
  });

const filters = () => ({
  tier: option(tier(), "Only this tier."),
  kind: option(z.enum(KINDS), "Only this kind."),
  tags: option(tags(), "Only facts with all of these tags."),
});

const chainIds = () => ({ asset_id: z.optional(z.string()), txid: z.optional(z.string()) });

const memory = () =>
  z.object({
    key: z.string(),
    value: z.string(),
    tier: z.enum(TIERS),
    kind: z.enum(KINDS),
    tags: z.optional(z.array(z.string())),
    scope: z.optional(z.string()),
    source: z.optional(z.string()),
    private: z.optional(z.boolean()),
    updated_at: z.string(),
    expires_at: z.optional(z.string()),
    ...chainIds(),
  });

const receipt = () =>
  z.extend(z.omit(memory(), { value: true }), { outcome: z.enum(["created", "superseded", "unchanged"]) });

const earlier = () =>
  z.extend(z.pick(memory(), { value: true, tier: true, source: true, private: true, updated_at: true }), {
    superseded_at: z.string(),
  });

export const memoryWrite = {
  summary: "Remember a fact. Writing a key again supersedes its value.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      value: option(value(), "The fact, in words that make sense on their own."),
      key: option(key(), "Its name: 1 to 256 of a-z A-Z 0-9 _ - . : Default: derived from the value."),
      tier: option(
        tier(),
        "Default: durable, or ephemeral if ttl is given. mutable and permanent go on the Algorand chain: they cost a fee, show their key in public, and can never be erased.",
      ),
      ttl: option(ttl(), "Hours until an ephemeral fact expires. Default: 168."),
      kind: option(z.enum(KINDS), "Default: what the key had, else fact."),
      tags: option(tags(), "Words to filter by. Default: what the key had."),
      scope: option(name(), "Where it holds, such as a project. Default: everywhere."),
      source: option(name(), "The conversation or file it came from. Facts of one source help to find each other."),
      private: option(z.boolean(), "Never let it leave this machine. Default: what the key had, else false."),
      items: option(
        z.array(factItem()).check(z.minLength(1)),
        "Many facts instead of value and key, all or nothing. The other arguments are their defaults.",
      ),
    }),
  result: () => z.union([receipt(), z.array(receipt())]),
  example: { key: "user.units", value: "Prefers metric units.", kind: "preference" },
};

export const memoryRecall = {
  summary: "Get one fact by its key, or the best facts for a query.",
  effect: "read" as const,
  args: () =>
    z.strictObject({
      query: option(z.string(), "Any text, such as a question."),
      key: option(key(), "One fact's name, instead of query."),
      history: option(z.boolean(), "With key: also its earlier values, newest first."),
      limit: option(atLeast(1), "At most so many facts (default: 10) or earlier values (default: all)."),
      max_bytes: option(atLeast(2), "The result, as JSON, fits in so many bytes. Facts are left out, never cut."),
      ...filters(),
      scope: option(name(), "This scope's facts, and the global ones that it does not override."),
    }),
  result: () =>
    z.union([
      z.extend(memory(), { history: z.optional(z.array(earlier())) }),
      z.array(z.extend(memory(), { score: z.number() })),
    ]),
  example: { query: "Which units does the user prefer?" },
};

export const memoryList = {
  summary: "List facts, last written first.",
  effect: "read" as const,
  args: () =>
    z.strictObject({
      ...filters(),
      scope: option(name(), "Only this scope."),
      limit: option(atLeast(1), "How many on a page. Default: 100."),
      cursor: option(z.string(), "The next_cursor of the page before."),
    }),
  result: () => z.object({ memories: z.array(memory()), next_cursor: z.nullable(z.string()) }),
  example: { kind: "preference" },
};

export const memoryForget = {
  summary: "Erase a fact and its history.",
  effect: "destroy" as const,
  args: () =>
    z.strictObject({
      key: described(key(), "Which fact."),
      scope: ownScope(),
      tier: option(tier(), "Only if it is in this tier. Name permanent to hide such a fact with a tombstone."),
    }),
  result: () => z.object({ key: z.string(), tier: z.enum(TIERS), erased: z.boolean(), txid: z.optional(z.string()) }),
  example: { key: "user.units" },
};

export const memoryPromote = {
  summary: "Move a fact to a tier that lasts longer.",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      key: described(key(), "Which fact."),
      tier: option(tier(), "Where to. Default: durable. mutable and permanent cost a fee, and can never be erased."),
      scope: ownScope(),
    }),
  result: () => z.object({ key: z.string(), from: z.enum(TIERS), to: z.enum(TIERS), ...chainIds() }),
  example: { key: "user.units", tier: "durable" },
};

export const memoryEnable = {
  summary: "Show or change whether recall uses an embedding model. Ask the user before download.",
  alsoCalledAction: "operation",
  effect: "write" as const,
  args: () =>
    z.strictObject({
      operation: option(
        z.enum(["status", "download", "decline", "disable"]),
        "download consents and fetches the model, decline ends the offers, disable keeps it unused. Default: status.",
      ),
    }),
  result: () =>
    z.object({
      mode: z.enum(["off", "light", "full"]),
      consent: z.enum(["unasked", "granted", "declined"]),
      vector: z.boolean(),
      facts: z.int(),
      forgotten: z.int(),
    }),
  example: {},
};

export const memorySync = {
  summary: "Merge durable facts with the vault, both ways. Needs the secret.",
  effect: "destroy" as const,
  args: () => z.strictObject({}),
  result: () => z.object({ pushed: z.int(), pulled: z.int() }),
  example: {},
};

/** Actions on single facts. Their code, and SQLite, load only when one runs. */
export const FACT_ACTIONS = {
  memory_write: action(memoryWrite, () => import("./memory-write.js")),
  memory_recall: action(memoryRecall, () => import("./memory-recall.js")),
  memory_list: action(memoryList, () => import("./memory-list.js")),
  memory_forget: action(memoryForget, () => import("./memory-forget.js")),
  memory_promote: action(memoryPromote, () => import("./memory-promote.js")),
  memory_enable: action(memoryEnable, () => import("./memory-enable.js")),
  memory_sync: action(memorySync, () => import("./memory-sync.js")),
};
