import { ColonyMemoryError } from "../errors.js";
import { checkEnabled, openFacts } from "../facts/open.js";
import { syncFacts } from "../facts/sync/sync.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memorySync } from "./fact-table.js";
import { addVectors } from "./memory-vectors.js";
import { repositoryOf } from "./stores.js";

export async function run(_: ArgumentsOf<typeof memorySync>, context: Context): Promise<ResultOf<typeof memorySync>> {
  checkEnabled(context.settings);
  if (!context.settings.secret) {
    const advice = "Make one with `colony-memory keygen`, and set COLONY_MEMORY_SECRET to it on every machine.";
    throw new ColonyMemoryError("MISSING_SECRET", `Facts go to the vault only encrypted for a secret. ${advice}`);
  }
  const store = await openFacts(context);
  const counts = await syncFacts(store, await repositoryOf(context));
  if (counts.pulled > 0) await addVectors(store, context);
  return counts;
}
