import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { KINDS } from "../../facts/fact.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import { show } from "../../facts/present.js";
import { saveFacts } from "../../facts/tiers.js";
import type { Draft } from "../../facts/write.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";
import { addVectors, draftOf, factItem, key, memory, name, tags, tier, ttl, value } from "./fields.js";

const receipt = () =>
  z.extend(z.omit(memory(), { value: true }), { outcome: z.enum(["created", "superseded", "unchanged"]) });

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
  items: option(
    z.array(factItem()).check(z.minLength(1)),
    "Many facts instead of value and key, all or nothing. The other arguments are their defaults.",
  ),
});

type Arguments = z.output<typeof args>;

export default operation({
  summary: "Remember a fact. Writing a key again supersedes its value.",
  effect: "write",
  faces: ["request", "mcp", "hermes"],
  args,
  result: z.union([receipt(), z.array(receipt())]),
  words: ["value"],
  examples: [{ key: "user.units", value: "Prefers metric units.", kind: "preference" }],

  async run(args, context) {
    checkEnabled(context.settings);
    const drafts = draftsOf(args);
    const store = await openFacts(context);
    const receipts = (await saveFacts(store, context.settings, drafts)).map(({ fact, outcome }) => {
      const { value: _, ...receipt } = show(fact);
      return { ...receipt, outcome };
    });
    await addVectors(store, context);
    return args.items ? receipts : (receipts[0] ?? receipts);
  },
});

function draftsOf({ items, value, key, ...rest }: Arguments): Draft[] {
  if (items && (value ?? key) !== undefined) throw invalidArguments("With items, value and key go in each item.");
  if (items) return items.map((item, index) => draftOf(item, rest, `items.${index}.`));
  if (value === undefined) throw invalidArguments("value is required, or items.");
  return [draftOf({ value, key, ...rest })];
}
