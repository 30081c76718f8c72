import * as z from "zod/mini";
import { asColonyMemoryError } from "../../errors.js";
import { erasureCount } from "../../facts/erase.js";
import { openFacts } from "../../facts/open.js";
import { readChoice, writeChoice } from "../../facts/vector/consent.js";
import { downloadModel } from "../../facts/vector/download.js";
import { wantsModel } from "../../facts/vector/meaning.js";
import { loadModel } from "../../facts/vector/model.js";
import { fillVectors } from "../../facts/vector/vectors.js";
import type { Context } from "../context.js";
import { operation } from "../operation.js";
import { option } from "../schemas.js";

export default operation({
  summary: "Show or change whether recall uses an embedding model. Ask the user before download.",
  alsoCalledAction: "operation",
  effect: "write",
  faces: ["request", "mcp"],
  args: z.strictObject({
    operation: option(
      z.enum(["status", "download", "decline", "disable"]),
      "download consents and fetches the model, decline ends the offers, disable keeps it unused. Default: status.",
    ),
  }),
  result: z.object({
    mode: z.enum(["off", "light", "full"]),
    consent: z.enum(["unasked", "granted", "declined"]),
    vector: z.boolean(),
    facts: z.int(),
    forgotten: z.int(),
  }),
  words: ["operation"],
  examples: [{}],

  async run(args, context) {
    const { settings } = context;
    const {
      dataDir,
      facts: { mode },
    } = settings;
    const store = await openFacts(context);
    if (args.operation === "decline") writeChoice(dataDir, { ...readChoice(dataDir), consent: "declined" });
    if (args.operation === "disable") writeChoice(dataDir, { ...readChoice(dataDir), disabled: true });
    if (args.operation === "download") {
      writeChoice(dataDir, { consent: "granted", disabled: false });
      context.progress("Preparing the model");
      const model = await downloadModel(settings);
      context.progress("Giving facts their vectors");
      await fillVectors(store, model, Number.POSITIVE_INFINITY);
      if (mode !== "full")
        context.warn("MODE_LIGHT", "The model is ready. Recall uses it once COLONY_MEMORY_MODE is full.");
    }
    const vector = wantsModel(settings) && (await loads(context));
    return { mode, consent: readChoice(dataDir).consent, vector, facts: store.count(), forgotten: erasureCount(store) };
  },
});

async function loads({ settings, warn }: Context): Promise<boolean> {
  try {
    await loadModel(settings);
    return true;
  } catch (error) {
    warn("MODEL_UNAVAILABLE", asColonyMemoryError(error).message);
    return false;
  }
}
