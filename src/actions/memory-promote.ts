import { GLOBAL_SCOPE } from "../memory/fact.js";
import { openFacts } from "../memory/open.js";
import { promoteFact } from "../memory/tiers.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryPromote } from "./fact-table.js";

export async function run(
  args: ArgumentsOf<typeof memoryPromote>,
  context: Context,
): Promise<ResultOf<typeof memoryPromote>> {
  const { key, scope = GLOBAL_SCOPE, tier = "durable" } = args;
  return promoteFact(await openFacts(context), context.settings, { key, scope }, tier);
}
