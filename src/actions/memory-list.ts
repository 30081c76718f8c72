import { openFacts } from "../memory/open.js";
import { show } from "../memory/present.js";
import { listFacts } from "../memory/read.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryList } from "./fact-table.js";

const DEFAULT_LIMIT = 100;

export async function run(
  args: ArgumentsOf<typeof memoryList>,
  context: Context,
): Promise<ResultOf<typeof memoryList>> {
  const { limit = DEFAULT_LIMIT, cursor, ...filter } = args;
  const { facts, next } = listFacts(await openFacts(context), filter, limit, cursor);
  return { memories: facts.map(show), next_cursor: next };
}
