import * as z from "zod/mini";
import { contextSections, framed, type Section } from "../../facts/context.js";
import { GLOBAL_SCOPE } from "../../facts/fact.js";
import { factCorpus } from "../../facts/fact-corpus.js";
import { openFacts } from "../../facts/open.js";
import { operation } from "../operation.js";
import { atLeast, option } from "../schemas.js";
import { name, query } from "./fields.js";
import { bestFor, staleAmong } from "./finding.js";

const DEFAULT_MAX_BYTES = 4000;
/** More than any model reads at once. */
const MAX_BYTES = 10_000_000;
const MAX_MATCHES = 20;

export default operation({
  summary: "Get the notes to begin a session with: the handoff, preferences, lessons, and the best facts for a query.",
  effect: "read",
  faces: ["request", "mcp"],
  args: z.strictObject({
    query: option(query(), "What the session is about.", { phrase: true }),
    scope: option(name(), "This scope's facts, and the global ones that it does not override. Default: global only."),
    max_bytes: option(
      atLeast(1).check(z.maximum(MAX_BYTES)),
      "The text fits in so many bytes. Facts are left out, never cut. Default: 4000.",
    ),
  }),
  result: z.object({ text: z.string(), keys: z.array(z.string()) }),
  words: ["query"],
  examples: [{ scope: "shop", query: "checkout tests" }],

  async run({ query = "", scope = GLOBAL_SCOPE, max_bytes: maxBytes = DEFAULT_MAX_BYTES }, context) {
    const store = await openFacts(context);
    const matches = await bestFor(query, [factCorpus(store, { scope })], MAX_MATCHES, context);
    const sections = contextSections(
      store,
      scope,
      matches.map(({ item }) => item),
      maxBytes,
    );
    const stale = await staleAmong(
      sections.flatMap(([, facts]) => facts),
      context,
    );
    const fresh = sections.map(([title, facts]): Section => [title, facts.filter((fact) => !stale.has(fact))]);
    const { text, keys, leftOut } = framed(fresh, maxBytes);
    if (leftOut > 0)
      context.warn("TRUNCATED", "Some notes did not fit in max_bytes. memory_list and memory_recall have them.");
    return { text, keys };
  },

  print: ({ text }, terminal) => terminal.text(text || "There are no notes to begin with."),
});
