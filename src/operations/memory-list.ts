import { openFacts } from "../facts/open.js";
import { show } from "../facts/present.js";
import { listFacts } from "../facts/read.js";
import { refreshAll } from "../facts/tiers.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryList } from "./fact-table.js";
import { addVectors } from "./memory-vectors.js";

const DEFAULT_LIMIT = 100;

export async function run(
  args: ArgumentsOf<typeof memoryList>,
  context: Context,
): Promise<ResultOf<typeof memoryList>> {
  const { limit = DEFAULT_LIMIT, cursor, ...filter } = args;
  const store = await openFacts(context);
  if (!cursor && (await refreshAll(store, context.settings, filter))) await addVectors(store, context);
  const { facts, next } = listFacts(store, filter, limit, cursor);
  return { memories: facts.map(show), next_cursor: next };
}
