import { asColonyMemoryError } from "../errors.js";
import { erasureCount } from "../facts/erase.js";
import { openFacts } from "../facts/open.js";
import { readChoice, writeChoice } from "../facts/vector/consent.js";
import { downloadModel } from "../facts/vector/download.js";
import { wantsModel } from "../facts/vector/meaning.js";
import { loadModel } from "../facts/vector/model.js";
import { fillVectors } from "../facts/vector/vectors.js";
import type { Context } from "./context.js";
import type { ArgumentsOf, ResultOf } from "./define.js";
import type { memoryEnable } from "./fact-table.js";

export async function run(
  args: ArgumentsOf<typeof memoryEnable>,
  context: Context,
): Promise<ResultOf<typeof memoryEnable>> {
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
}

async function loads({ settings, warn }: Context): Promise<boolean> {
  try {
    await loadModel(settings);
    return true;
  } catch (error) {
    warn("MODEL_UNAVAILABLE", asColonyMemoryError(error).message);
    return false;
  }
}
