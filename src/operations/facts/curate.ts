import * as z from "zod/mini";
import { carryOut, planCuration } from "../../facts/curate.js";
import type { Address } from "../../facts/fact.js";
import { openUnswept } from "../../facts/open.js";
import { operation } from "../operation.js";
import { option, strings } from "../schemas.js";
import { staleAmong } from "./finding.js";

const address = () => z.object({ key: z.string(), scope: z.optional(z.string()) });
const addressOf = ({ key, scope }: Address) => ({ key, ...(scope && { scope }) });

export default operation({
  summary: "Merge facts that say the same, drop expired ones, and list those that are stale or contradict each other.",
  effect: "write",
  faces: ["request"],
  args: z.strictObject({ dry_run: option(z.boolean(), "Only tell.") }),
  result: z.object({
    merged: z.array(z.extend(address(), { into: z.string() })),
    expired: z.array(address()),
    stale: z.array(z.extend(address(), { path: z.string() })),
    contradictions: z.array(z.object({ keys: strings(), values: strings(), scope: z.optional(z.string()) })),
  }),
  examples: [{ dry_run: true }],

  async run(args, context) {
    const store = await openUnswept(context);
    const plan = planCuration(store);
    const stale = await staleAmong(plan.anchored, context);
    if (!args.dry_run) carryOut(store, plan);
    return {
      merged: plan.merges.flatMap(({ kept, twins }) => twins.map((twin) => ({ ...addressOf(twin), into: kept.key }))),
      expired: plan.expired.map(addressOf),
      stale: [...stale].map((fact) => ({ ...addressOf(fact), path: fact.anchor?.path ?? "" })),
      contradictions: plan.contradictions.map((sides) => {
        const scope = sides[0]?.scope;
        return { keys: sides.map(({ key }) => key), values: sides.map(({ value }) => value), ...(scope && { scope }) };
      }),
    };
  },
});
