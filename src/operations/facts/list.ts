import * as z from "zod/mini";
import { openFacts } from "../../facts/open.js";
import { show } from "../../facts/present.js";
import { listFacts } from "../../facts/read.js";
import { refreshAll } from "../../facts/tiers.js";
import { operation } from "../operation.js";
import { atLeast, option } from "../schemas.js";
import { addVectors, filters, memory, name } from "./fields.js";

const DEFAULT_LIMIT = 100;

export default operation({
  summary: "List facts, last written first.",
  effect: "read",
  faces: ["request", "mcp"],
  args: z.strictObject({
    ...filters(),
    scope: option(name(), "Only this scope."),
    limit: option(atLeast(1), "How many on a page. Default: 100."),
    cursor: option(z.string(), "The next_cursor of the page before."),
  }),
  result: z.object({ memories: z.array(memory()), next_cursor: z.nullable(z.string()) }),
  examples: [{ kind: "preference" }],

  async run(args, context) {
    const { limit = DEFAULT_LIMIT, cursor, ...filter } = args;
    const store = await openFacts(context);
    if (!cursor && (await refreshAll(store, context.settings, filter))) await addVectors(store, context);
    const { facts, next } = listFacts(store, filter, limit, cursor);
    return { memories: facts.map(show), next_cursor: next };
  },
});
