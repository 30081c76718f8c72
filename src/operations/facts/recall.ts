import * as z from "zod/mini";
import { invalidArguments } from "../../errors.js";
import { candidateAt } from "../../facts/candidates.js";
import { type Fact, GLOBAL_SCOPE } from "../../facts/fact.js";
import { factCorpus } from "../../facts/fact-corpus.js";
import { historyOf } from "../../facts/ledger.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import type { FilePassage } from "../../facts/passages/corpus.js";
import { jsonBytes, packet, show, showSuperseded } from "../../facts/present.js";
import type { Corpus } from "../../facts/ranking/corpus.js";
import { factOf, resolveRow, rowInForce } from "../../facts/read.js";
import { refreshKey } from "../../facts/tiers.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { atLeast, label, option } from "../schemas.js";
import { filters, key, memory, name, query } from "./fields.js";
import { bestFor, staleAmong, withFiles } from "./finding.js";

const DEFAULT_LIMIT = 10;
/** How far past `limit` a packet looks for facts that fit. */
const SPARE_CANDIDATES = 50;

const earlier = () =>
  z.extend(z.pick(memory(), { value: true, tier: true, source: true, private: true, updated_at: true }), {
    superseded_at: z.string(),
  });

const args = z.strictObject({
  query: option(query(), "Any text, such as a question.", { phrase: true }),
  key: option(key(), "One fact's name, instead of query."),
  files: option(z.boolean(), "With query: also search the backed-up files, and rank their passages among the facts."),
  label: label("With files: which memory. Default: COLONY_MEMORY_LABEL, else default."),
  history: option(z.boolean(), "With key: also its earlier values, newest first."),
  limit: option(atLeast(1), "At most so many facts (default: 10) or earlier values (default: all)."),
  max_bytes: option(atLeast(2), "The result, as JSON, fits in so many bytes. Facts are left out, never cut."),
  ...filters(),
  scope: option(name(), "This scope's facts, and the global ones that it does not override."),
});

const result = z.union([
  z.extend(memory(), { history: z.optional(z.array(earlier())) }),
  z.array(
    z.union([
      z.extend(memory(), { score: z.number() }),
      z.object({ name: z.string(), line: z.int(), value: z.string(), score: z.number() }),
    ]),
  ),
]);

type Arguments = z.output<typeof args>;
type Result = z.output<typeof result>;

export default operation({
  summary:
    "Get one fact by its key, or the best facts for a query, and with files the best passages of your files too.",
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
    if (args.files && key !== undefined) throw invalidArguments("files needs query.");
    if (args.label !== undefined && !args.files) throw invalidArguments("label needs files. Facts have a scope.");
    if (key !== undefined) return byKey(key, args, context);
    if (query === undefined) throw invalidArguments("query is required, or key. memory_list shows all facts.");
    if (args.history) throw invalidArguments("history needs key.");
    return byQuery(query, args, context);
  },
});

async function byQuery(query: string, args: Arguments, context: Context): Promise<Result> {
  const { limit = DEFAULT_LIMIT, max_bytes: maxBytes } = args;
  const store = await openFacts(context);
  const search = (passages?: Corpus<FilePassage>) => {
    const corpora: Corpus<Fact | FilePassage>[] = [factCorpus(store, args), ...(passages ? [passages] : [])];
    return bestFor(query, corpora, limit + (maxBytes ? SPARE_CANDIDATES : 0), context);
  };
  const found = await (args.files ? withFiles(store, args.label, context, search) : search());
  const stale = await staleAmong(
    found.flatMap(({ item }) => ("key" in item ? item : [])),
    context,
  );
  const ranked = found.map(({ item, score }) => ({
    ...("key" in item ? show(item, stale.has(item)) : { name: item.name, line: item.line, value: item.value }),
    score: Number(score.toPrecision(3)),
  }));
  if (!maxBytes) return ranked;
  const chosen = new Set(packet(ranked, maxBytes, limit));
  const left = ranked.slice(0, limit).filter((fact) => !chosen.has(fact)).length;
  if (left > 0) context.warn("TRUNCATED", `${left} of the best matches did not fit in max_bytes.`);
  return [...chosen];
}

async function byKey(key: string, args: Arguments, context: Context): Promise<Result> {
  const { limit, max_bytes: maxBytes = Number.POSITIVE_INFINITY } = args;
  const store = await openFacts(context);
  await refreshKey(store, context.settings, key, args);
  const { found, earlier } = store.index.reading(() => {
    const address = { key, scope: args.scope ?? GLOBAL_SCOPE };
    const guess = !rowInForce(store, address) && candidateAt(store, address);
    if (guess) return { found: guess, earlier: args.history ? [] : undefined };
    const row = resolveRow(store, key, args);
    return { found: factOf(row, key), earlier: args.history ? [...historyOf(store, row.slot, limit)] : undefined };
  });
  const fact = show(found, (await staleAmong([found], context)).has(found));
  const bare = earlier ? { ...fact, history: [] } : fact;
  const spare = maxBytes - jsonBytes(bare);
  if (spare < 0) throw invalidArguments(`The fact takes ${jsonBytes(bare)} bytes, and is never cut. Raise max_bytes.`);
  if (!earlier) return fact;
  const history = packet(earlier.map(showSuperseded), spare + jsonBytes([]), earlier.length);
  const left = earlier.length - history.length;
  if (left > 0) context.warn("TRUNCATED", `${left} earlier values did not fit in max_bytes.`);
  return { ...fact, history };
}
