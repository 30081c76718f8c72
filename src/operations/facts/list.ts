import * as z from "zod/mini";
import { openFacts } from "../../facts/open.js";
import { show } from "../../facts/present.js";
import { listCandidates, listFacts } from "../../facts/read.js";
import { refreshAll } from "../../facts/tiers.js";
import { operation } from "../operation.js";
import { atLeast, option } from "../schemas.js";
import { filters, memory, name } from "./fields.js";
import { addVectors, staleAmong } from "./finding.js";

const DEFAULT_LIMIT = 100;

export default operation({
  summary: "List facts, last written first.",
  effect: "read",
  faces: ["request", "mcp"],
  args: z.strictObject({
    ...filters(),
    scope: option(name(), "Only this scope."),
    candidates: option(z.boolean(), "List the candidates, and not the facts."),
    limit: option(atLeast(1), "How many on a page. Default: 100."),
    cursor: option(z.string(), "The next_cursor of the page before."),
  }),
  result: z.object({ memories: z.array(memory()), next_cursor: z.nullable(z.string()) }),
  examples: [{ kind: "preference" }],

  async run(args, context) {
    const { limit = DEFAULT_LIMIT, cursor, candidates, ...filter } = args;
    const store = await openFacts(context);
    if (!cursor && !candidates && (await refreshAll(store, context.settings, filter))) await addVectors(store, context);
    const { facts, next } = (candidates ? listCandidates : listFacts)(store, filter, limit, cursor);
    const stale = await staleAmong(facts, context);
    return { memories: facts.map((fact) => show(fact, stale.has(fact))), next_cursor: next };
  },
});
