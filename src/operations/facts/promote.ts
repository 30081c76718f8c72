import * as z from "zod/mini";
import { GLOBAL_SCOPE, TIERS } from "../../facts/fact.js";
import { openFacts } from "../../facts/open.js";
import { promoteFact } from "../../facts/tiers.js";
import { operation } from "../operation.js";
import { described, option } from "../schemas.js";
import { chainIds, key, ownScope, tier } from "./fields.js";

export default operation({
  summary: "Move a fact to a tier that lasts longer, or make a fact of a candidate.",
  effect: "write",
  faces: ["request"],
  args: z.strictObject({
    key: described(key(), "Which fact."),
    tier: option(tier(), "Where to. Default: durable. mutable and permanent cost a fee, and can never be erased."),
    scope: ownScope(),
  }),
  result: z.object({ key: z.string(), from: z.enum(TIERS), to: z.enum(TIERS), ...chainIds() }),
  words: ["key", "tier"],
  examples: [{ key: "user.units", tier: "durable" }],

  async run(args, context) {
    const { key, scope = GLOBAL_SCOPE, tier = "durable" } = args;
    return promoteFact(await openFacts(context), context.settings, { key, scope }, tier);
  },
});
