import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { isLocal, KEY_PATTERN, KINDS, MAX_TTL_HOURS, TIERS } from "../../facts/fact.js";
import type { Draft } from "../../facts/write.js";
import { atLeast, option, word } from "../schemas.js";

// What the operations on facts share.

const MAX_TAGS = 64;
const MAX_NAME_LENGTH = 1024;
const MAX_ANCHOR_LENGTH = 65_536;
const MAX_QUERY_LENGTH = 1_000_000;

export const key = () => z.string().check(z.regex(KEY_PATTERN, "must be 1 to 256 of a-z A-Z 0-9 _ - . :"));
export const name = () => z.string().check(z.maxLength(MAX_NAME_LENGTH));
export const tags = () => z.array(name().check(z.minLength(1))).check(z.maxLength(MAX_TAGS));
export const tier = () => z.enum(TIERS);
export const value = () => z.string().check(z.refine((text) => text.trim() !== "", "must not be empty"));
export const query = () => z.string().check(z.maxLength(MAX_QUERY_LENGTH));
export const ttl = () => atLeast(1).check(z.maximum(MAX_TTL_HOURS));
export const anchor = () => z.strictObject({ path: word(), text: value().check(z.maxLength(MAX_ANCHOR_LENGTH)) });
export const ownScope = () => option(name(), "The fact's scope. Default: none.");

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
    candidate: z.nullish(z.boolean()),
    anchor: z.nullish(anchor()),
  });

export const filters = () => ({
  tier: option(tier(), "Only this tier."),
  kind: option(z.enum(KINDS), "Only this kind."),
  tags: option(tags(), "Only facts with all of these tags.", { commas: true }),
});

export const chainIds = () => ({ asset_id: z.optional(z.string()), txid: z.optional(z.string()) });

export const memory = () =>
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
    anchor: z.optional(z.object({ path: z.string(), text: z.string() })),
    candidate: z.optional(z.boolean()),
    stale: z.optional(z.boolean()),
    ...chainIds(),
  });

export type FactItem = z.output<ReturnType<typeof factItem>>;

/** `where` goes before an argument's name in a message. */
export function draftOf(item: FactItem, defaults: Partial<FactItem> = {}, where = ""): Draft {
  // An item that names a lasting tier does not take the others' ttl.
  const ttl = item.ttl ?? (item.tier && item.tier !== "ephemeral" ? undefined : defaults.ttl) ?? undefined;
  const tier = item.tier ?? defaults.tier ?? (ttl === undefined ? "durable" : "ephemeral");
  if (ttl !== undefined && tier !== "ephemeral") {
    throw invalidArguments(`${where}ttl is for the ephemeral tier: a ${tier} fact does not expire. Leave one out.`);
  }
  const candidate = item.candidate ?? defaults.candidate;
  if (candidate && tier !== "durable") {
    throw invalidArguments(
      `${where}candidate takes no tier or ttl: it lasts 30 days, and memory_promote gives it a tier.`,
    );
  }
  const anchor = item.anchor ?? defaults.anchor ?? undefined;
  if (anchor && !isLocal(tier))
    throw invalidArguments(`${where}anchor is for the local tiers, as its path is this machine's.`);
  return {
    value: item.value,
    key: item.key ?? undefined,
    tier,
    ttl,
    kind: item.kind ?? defaults.kind ?? undefined,
    tags: item.tags ?? defaults.tags ?? undefined,
    scope: item.scope ?? defaults.scope ?? undefined,
    source: item.source ?? defaults.source ?? undefined,
    private: item.private ?? defaults.private ?? undefined,
    candidate: candidate || undefined,
    anchor,
  };
}
