import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import { jsonBytes, packet, show, showSuperseded } from "../../facts/present.js";
import { factOf, resolveRow } from "../../facts/read.js";
import { recall } from "../../facts/recall.js";
import { refreshKey } from "../../facts/tiers.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { atLeast, option } from "../schemas.js";
import { filters, key, memory, name } from "./fields.js";

const DEFAULT_LIMIT = 10;
/** How far past `limit` a packet looks for facts that fit. */
const SPARE_CANDIDATES = 50;

const earlier = () =>
  z.extend(z.pick(memory(), { value: true, tier: true, source: true, private: true, updated_at: true }), {
    superseded_at: z.string(),
  });

const args = z.strictObject({
  query: option(z.string(), "Any text, such as a question.", { phrase: true }),
  key: option(key(), "One fact's name, instead of query."),
  history: option(z.boolean(), "With key: also its earlier values, newest first."),
  limit: option(atLeast(1), "At most so many facts (default: 10) or earlier values (default: all)."),
  max_bytes: option(atLeast(2), "The result, as JSON, fits in so many bytes. Facts are left out, never cut."),
  ...filters(),
  scope: option(name(), "This scope's facts, and the global ones that it does not override."),
});

const result = z.union([
  z.extend(memory(), { history: z.optional(z.array(earlier())) }),
  z.array(z.extend(memory(), { score: z.number() })),
]);

type Arguments = z.output<typeof args>;
type Result = z.output<typeof result>;

export default operation({
  summary: "Get one fact by its key, or the best facts for a query.",
  effect: "read",
  faces: ["request", "mcp", "hermes"],
  args,
  result,
  words: ["query"],
  examples: [{ query: "Which units does the user prefer?" }],

  async run(args, context) {
    checkEnabled(context.settings);
    const { key, query } = args;
    if (key !== undefined && query) throw invalidArguments("Give key or query, not both.");
    if (key !== undefined) return byKey(key, args, context);
    if (query === undefined) throw invalidArguments("query is required, or key. memory_list shows all facts.");
    if (args.history) throw invalidArguments("history needs key.");
    return byQuery(query, args, context);
  },
});

async function byQuery(query: string, args: Arguments, context: Context): Promise<Result> {
  const { limit = DEFAULT_LIMIT, max_bytes: maxBytes } = args;
  const store = await openFacts(context);
  const meaning =
    context.settings.facts.mode === "full" && query.trim() !== ""
      ? await (await import("../../facts/vector/meaning.js")).meaningOf(store, context.settings, query)
      : undefined;
  const found = recall(store, query, args, limit + (maxBytes ? SPARE_CANDIDATES : 0), meaning);
  const ranked = found.map(({ fact, score }) => ({ ...show(fact), score: Number(score.toPrecision(3)) }));
  if (!maxBytes) return ranked;
  const chosen = new Set(packet(ranked, maxBytes, limit));
  const left = ranked.slice(0, limit).filter((fact) => !chosen.has(fact)).length;
  if (left > 0) context.warn("TRUNCATED", `${left} of the best facts did not fit in max_bytes.`);
  return [...chosen];
}

async function byKey(key: string, args: Arguments, context: Context): Promise<Result> {
  const { limit, max_bytes: maxBytes = Number.POSITIVE_INFINITY } = args;
  const store = await openFacts(context);
  await refreshKey(store, context.settings, key, args);
  const { fact, earlier } = store.database.reading(() => {
    const row = resolveRow(store, key, args);
    return {
      fact: show(factOf(row, key)),
      earlier: args.history ? store.history(row.slot).slice(0, limit) : undefined,
    };
  });
  const bare = earlier ? { ...fact, history: [] } : fact;
  const spare = maxBytes - jsonBytes(bare);
  if (spare < 0) throw invalidArguments(`The fact takes ${jsonBytes(bare)} bytes, and is never cut. Raise max_bytes.`);
  if (!earlier) return fact;
  const history = packet(earlier.map(showSuperseded), spare + jsonBytes([]), earlier.length);
  const left = earlier.length - history.length;
  if (left > 0) context.warn("TRUNCATED", `${left} earlier values did not fit in max_bytes.`);
  return { ...fact, history };
}
