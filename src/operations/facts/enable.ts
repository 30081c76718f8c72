import * as z from "zod/mini";
import { asColonyMemoryError, invalidArguments } from "../../errors.js";
import { erasureCount } from "../../facts/erase.js";
import { factCorpus } from "../../facts/fact-corpus.js";
import { openFacts } from "../../facts/open.js";
import { indexedPassages } from "../../facts/passages/open.js";
import type { FactStore } from "../../facts/store.js";
import { CATALOGUE, MODEL_NAMES, type ModelName } from "../../facts/vector/catalogue.js";
import { modeOf, readChoice, wantsModel, writeChoice } from "../../facts/vector/consent.js";
import { downloadModel } from "../../facts/vector/download.js";
import { fillVectors } from "../../facts/vector/fill.js";
import { downloadFolder, withModel } from "../../facts/vector/model.js";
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
    model: option(
      z.enum(MODEL_NAMES),
      "With download: english (24 MB) or multilingual (480 MB). Default: the last one, else english.",
    ),
  }),
  result: z.object({
    mode: z.enum(["off", "light", "full"]),
    consent: z.enum(["unasked", "granted", "declined"]),
    vector: z.boolean(),
    facts: z.int(),
    forgotten: z.int(),
  }),
  words: ["operation", "model"],
  examples: [{}, { operation: "download", model: "multilingual" }],

  async run(args, context) {
    const { settings } = context;
    const { dataDir } = settings;
    const store = await openFacts(context);
    if (args.model && (args.operation !== "download" || settings.facts.modelDir)) {
      throw invalidArguments("model is for download, and only while COLONY_MEMORY_MODEL names no folder.");
    }
    if (args.operation === "decline") writeChoice(dataDir, { ...readChoice(dataDir), consent: "declined" });
    if (args.operation === "disable") writeChoice(dataDir, { ...readChoice(dataDir), disabled: true });
    if (args.operation === "download") await download(store, args.model, context);
    const vector = wantsModel(settings) && (await loads(context));
    const { consent } = readChoice(dataDir);
    return { mode: modeOf(settings), consent, vector, facts: store.count(), forgotten: erasureCount(store) };
  },
});

async function download(
  store: FactStore,
  chosen: ModelName | undefined,
  { settings, progress, warn }: Context,
): Promise<void> {
  const before = readChoice(settings.dataDir);
  const choice = { consent: "granted", disabled: false, model: chosen ?? before.model } as const;
  // A model that works stays in use until the other one is whole.
  writeChoice(settings.dataDir, before.consent === "granted" ? { ...choice, model: before.model } : choice);
  const published = CATALOGUE[choice.model];
  if (!settings.facts.modelDir) await downloadModel(published, downloadFolder(settings, published), settings, progress);
  writeChoice(settings.dataDir, choice);
  progress("Preparing the model");
  await withModel(settings, async ({ model }) => {
    for (const corpus of [factCorpus(store), ...indexedPassages(settings.cacheDir, store.sealer)]) {
      await fillVectors(corpus, model, Number.POSITIVE_INFINITY, (left) =>
        progress(`${left} ${corpus.table} still need a vector`),
      );
    }
  });
  if (modeOf(settings) !== "full")
    warn("MODE_LIGHT", "The model is ready. Recall uses it once COLONY_MEMORY_MODE is full, or unset.");
}

async function loads({ settings, warn }: Context): Promise<boolean> {
  try {
    return await withModel(settings, async () => true);
  } catch (error) {
    warn("MODEL_UNAVAILABLE", asColonyMemoryError(error).message);
    return false;
  }
}
