import { checkEnabled, openFacts } from "../facts/open.js";
import { jsonBytes, packet, show, showSuperseded } from "../facts/present.js";
import { factOf, resolveRow } from "../facts/read.js";
import { recall } from "../facts/recall.js";
import { refreshKey } from "../facts/tiers.js";
import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryRecall } from "./fact-table.js";

type Arguments = ArgumentsOf<typeof memoryRecall>;
type Result = ResultOf<typeof memoryRecall>;

const DEFAULT_LIMIT = 10;
/** How far past `limit` a packet looks for facts that fit. */
const SPARE_CANDIDATES = 50;

export async function run(args: Arguments, context: Context): Promise<Result> {
  checkEnabled(context.settings);
  const { key, query } = args;
  if (key !== undefined && query) throw invalidArguments("Give key or query, not both.");
  if (key !== undefined) return byKey(key, args, context);
  if (query === undefined) throw invalidArguments("query is required, or key. memory_list shows all facts.");
  if (args.history) throw invalidArguments("history needs key.");
  return byQuery(query, args, context);
}

async function byQuery(query: string, args: Arguments, context: Context): Promise<Result> {
  const { limit = DEFAULT_LIMIT, max_bytes: maxBytes } = args;
  const store = await openFacts(context);
  const meaning =
    context.settings.facts.mode === "full" && query.trim() !== ""
      ? await (await import("../facts/vector/meaning.js")).meaningOf(store, context.settings, query)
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
