import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { checkCount } from "../../facts/budget.js";
import { KINDS } from "../../facts/fact.js";
import { factCorpus } from "../../facts/fact-corpus.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import { show } from "../../facts/present.js";
import { similarFacts } from "../../facts/similar.js";
import { saveFacts } from "../../facts/tiers.js";
import { meaningsOf } from "../../facts/vector/meaning.js";
import type { Draft } from "../../facts/write.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";
import { anchor, draftOf, factItem, key, memory, name, tags, tier, ttl, value } from "./fields.js";
import { anchorsOf } from "./finding.js";

/** Looking for them costs far more than a write, and nobody reads so many. */
const MAX_ITEMS_WITH_SIMILAR = 20;

const receipt = () =>
  z.extend(z.omit(memory(), { value: true }), {
    outcome: z.enum(["created", "superseded", "unchanged"]),
    similar: z.optional(z.array(z.object({ key: z.string(), value: z.string() }))),
  });

const args = z.strictObject({
  value: option(value(), "The fact, in words that make sense on their own.", { stdin: true }),
  key: option(key(), "Its name: 1 to 256 of a-z A-Z 0-9 _ - . : Default: derived from the value."),
  tier: option(
    tier(),
    "Default: durable, or ephemeral if ttl is given. mutable and permanent go on the Algorand chain: they cost a fee, show their key in public, and can never be erased.",
  ),
  ttl: option(ttl(), "Hours until an ephemeral fact expires. Default: 168."),
  kind: option(z.enum(KINDS), "Default: what the key had, else fact."),
  tags: option(tags(), "Words to filter by. Default: what the key had.", { commas: true }),
  scope: option(name(), "Where it holds, such as a project. Default: everywhere."),
  source: option(name(), "The conversation or file it came from. Facts of one source help to find each other."),
  private: option(z.boolean(), "Never let it leave this machine. Default: what the key had, else false."),
  candidate: option(
    z.boolean(),
    "It is a guess: kept out of recall until it is promoted, or comes from another source too.",
  ),
  anchor: option(
    anchor(),
    "{path, text}: a passage of a file that the fact depends on. Once that is gone, the fact is stale.",
  ),
  items: option(
    z.array(factItem()).check(z.minLength(1)),
    "Many facts instead of value and key, all or nothing. The other arguments are their defaults.",
  ),
});

type Arguments = z.output<typeof args>;

export default operation({
  summary: "Remember a fact. Writing a key again supersedes its value. Tells which facts it may repeat or contradict.",
  // A ttl on a durable fact's key ends it, with its history.
  effect: "destroy",
  faces: ["request", "mcp", "hermes"],
  args,
  result: z.union([receipt(), z.array(receipt())]),
  words: ["value"],
  examples: [{ key: "user.units", value: "Prefers metric units.", kind: "preference" }],

  async admit({ items }, { settings }) {
    if (!Array.isArray(items)) return;
    checkEnabled(settings);
    await checkCount(settings.facts, items.length);
  },

  async run(args, context) {
    checkEnabled(context.settings);
    const drafts = await withAnchorsTied(draftsOf(args), context);
    const store = await openFacts(context);
    const written = await saveFacts(store, context.settings, drafts);
    const compared = written.length <= MAX_ITEMS_WITH_SIMILAR ? written : [];
    const corpus = factCorpus(store);
    const meanings = await meaningsOf(
      context,
      [corpus],
      compared.map(({ fact }) => fact.value),
    );
    const receipts = written.map(({ fact, outcome }, place) => {
      const { value: _, ...receipt } = show(fact);
      if (!compared[place]) return { ...receipt, outcome };
      const similar = similarFacts(store, fact, meanings[place]?.().whole);
      return { ...receipt, outcome, similar: similar.map(({ key, value }) => ({ key, value })) };
    });
    return args.items ? receipts : (receipts[0] ?? receipts);
  },
});

function draftsOf({ items, value, key, ...rest }: Arguments): Draft[] {
  if (items && (value ?? key) !== undefined) throw invalidArguments("With items, value and key go in each item.");
  if (items) return items.map((item, index) => draftOf(item, rest, `items.${index}.`));
  if (value === undefined) throw invalidArguments("value is required, or items.");
  return [draftOf({ value, key, ...rest })];
}

async function withAnchorsTied(drafts: Draft[], context: Context): Promise<Draft[]> {
  if (!drafts.some(({ anchor }) => anchor)) return drafts;
  const anchors = await anchorsOf(context);
  const tied: Draft[] = [];
  for (const draft of drafts) tied.push({ ...draft, anchor: draft.anchor && (await anchors.tied(draft.anchor)) });
  return tied;
}
