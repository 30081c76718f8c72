import * as z from "zod/mini";
import { GLOBAL_SCOPE, TIERS } from "../../facts/fact.js";
import { openFacts } from "../../facts/open.js";
import { forgetFact } from "../../facts/tiers.js";
import { operation } from "../operation.js";
import { described, option } from "../schemas.js";
import { key, ownScope, tier } from "./fields.js";

export default operation({
  summary: "Erase a fact and its history.",
  effect: "destroy",
  faces: ["request", "mcp"],
  args: z.strictObject({
    key: described(key(), "Which fact."),
    scope: ownScope(),
    tier: option(tier(), "Only if it is in this tier. Name permanent to hide such a fact with a tombstone."),
  }),
  result: z.object({ key: z.string(), tier: z.enum(TIERS), erased: z.boolean(), txid: z.optional(z.string()) }),
  words: ["key"],
  examples: [{ key: "user.units" }],

  async run(args, context) {
    const { key, scope = GLOBAL_SCOPE, tier } = args;
    return forgetFact(await openFacts(context), context.settings, { key, scope }, tier);
  },
});
