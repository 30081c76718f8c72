import * as z from "zod/mini";
import { ColonyMemoryError } from "../../errors.js";
import { checkEnabled, openFacts } from "../../facts/open.js";
import { syncFacts } from "../../facts/sync/sync.js";
import { operation } from "../operation.js";
import { repositoryOf } from "../stores.js";
import { addVectors } from "./finding.js";

export default operation({
  summary: "Merge durable facts with the vault, both ways. Needs the secret.",
  effect: "destroy",
  faces: ["request"],
  args: z.strictObject({}),
  result: z.object({ pushed: z.int(), pulled: z.int() }),
  examples: [{}],

  async run(_, context) {
    checkEnabled(context.settings);
    if (!context.settings.secret) {
      const advice = "Make one with `colony-memory keygen`, and set COLONY_MEMORY_SECRET to it on every machine.";
      throw new ColonyMemoryError("MISSING_SECRET", `Facts go to the vault only encrypted for a secret. ${advice}`);
    }
    const store = await openFacts(context);
    const counts = await syncFacts(store, await repositoryOf(context));
    if (counts.pulled > 0) await addVectors(store, context);
    return counts;
  },
});
