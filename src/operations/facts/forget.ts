import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { GLOBAL_SCOPE, TIERS } from "../../facts/fact.js";
import { forgetSource } from "../../facts/forget-source.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import { forgetFact, wouldForget } from "../../facts/tiers.js";
import { operation } from "../operation.js";
import { option, strings } from "../schemas.js";
import { key, name, tier } from "./fields.js";

export default operation({
  summary: "Erase a fact and its history, or all that came from one source.",
  effect: "destroy",
  faces: ["request", "mcp"],
  args: z.strictObject({
    key: option(key(), "Which fact."),
    source: option(
      name().check(z.minLength(1)),
      "Instead of key: every fact, candidate and earlier value from this source.",
    ),
    scope: option(name(), "The fact's scope. Default: none, and with source every scope."),
    tier: option(tier(), "Only if it is in this tier. Name permanent to hide such a fact with a tombstone."),
    dry_run: option(z.boolean(), "Only tell what would go."),
  }),
  result: z.union([
    z.object({ key: z.string(), tier: z.enum(TIERS), erased: z.boolean(), txid: z.optional(z.string()) }),
    z.object({ source: z.string(), keys: strings(), erased: z.boolean() }),
  ]),
  words: ["key"],
  examples: [{ key: "user.units" }, { source: "https://example.com/page", dry_run: true }],

  async run({ key, source, scope, tier, dry_run: dryRun = false }, context) {
    checkEnabled(context.settings);
    if (source !== undefined) {
      if (key ?? tier) throw invalidArguments("source takes no key or tier.");
      return forgetSource(await openFacts(context), source, scope, dryRun);
    }
    if (key === undefined) throw invalidArguments("key is required, or source.");
    const [store, address] = [await openFacts(context), { key, scope: scope ?? GLOBAL_SCOPE }];
    return dryRun ? wouldForget(store, address, tier) : forgetFact(store, context.settings, address, tier);
  },
});
