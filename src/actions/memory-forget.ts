import { forget, scrub } from "../memory/erase.js";
import { GLOBAL_SCOPE } from "../memory/fact.js";
import { openFacts } from "../memory/open.js";
import { requireRow } from "../memory/read.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryForget } from "./fact-table.js";

export async function run(
  args: ArgumentsOf<typeof memoryForget>,
  context: Context,
): Promise<ResultOf<typeof memoryForget>> {
  const { key, scope = GLOBAL_SCOPE, tier } = args;
  const store = await openFacts(context);
  // An earlier call may have been killed between forgetting and scrubbing.
  scrub(store);
  const row = store.database.writing(() => {
    const found = requireRow(store, { key, scope }, { tier });
    forget(store, { key, scope }, found);
    return found;
  });
  scrub(store);
  return { key, tier: row.tier, erased: true };
}
