import { GLOBAL_SCOPE } from "../facts/fact.js";
import { openFacts } from "../facts/open.js";
import { forgetFact } from "../facts/tiers.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryForget } from "./fact-table.js";

export async function run(
  args: ArgumentsOf<typeof memoryForget>,
  context: Context,
): Promise<ResultOf<typeof memoryForget>> {
  const { key, scope = GLOBAL_SCOPE, tier } = args;
  return forgetFact(await openFacts(context), context.settings, { key, scope }, tier);
}
