import { quote } from "../errors.js";
import { GLOBAL_SCOPE, TIERS } from "../memory/fact.js";
import { openFacts } from "../memory/open.js";
import { factOf, requireRow } from "../memory/read.js";
import { writeFact } from "../memory/write.js";
import { invalidArguments } from "./arguments.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryPromote } from "./fact-table.js";

export async function run(
  args: ArgumentsOf<typeof memoryPromote>,
  context: Context,
): Promise<ResultOf<typeof memoryPromote>> {
  const { key, scope = GLOBAL_SCOPE, tier: to = "durable" } = args;
  const store = await openFacts(context);
  return store.database.writing(() => {
    const fact = factOf(requireRow(store, { key, scope }), key);
    const from = fact.tier;
    if (TIERS.indexOf(to) < TIERS.indexOf(from)) {
      throw invalidArguments(`tier is below ${from}, where ${quote(key)} is. memory_write can put it lower.`);
    }
    if (to !== from) writeFact(store, { ...fact, tier: to, updatedAt: store.now() }, fact.place);
    return { key, from, to };
  });
}
