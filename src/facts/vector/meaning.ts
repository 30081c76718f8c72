import type { Settings } from "../../config/settings.js";
import { asColonyMemoryError } from "../../errors.js";
import type { Scores } from "../scores.js";
import type { FactStore } from "../store.js";
import { readChoice } from "./consent.js";
import { loadModel, type Model } from "./model.js";
import { fillVectors, meaningScores } from "./vectors.js";

/** How long an ordinary action spends on facts that lack a vector. */
const CATCH_UP_MS = 10_000;

/** Whether the mode and the user's choice call for the model. A folder of one's own needs no consent. */
export function wantsModel(settings: Settings): boolean {
  if (settings.facts.mode !== "full") return false;
  const { consent, disabled } = readChoice(settings.dataDir);
  return !disabled && (consent === "granted" || settings.facts.modelDir !== undefined);
}

/** Gives new facts their vectors. They are stored already, so a failure is only a warning. */
export async function catchUp(store: FactStore, settings: Settings): Promise<void> {
  await withModel(store, settings, async () => undefined);
}

/** What `recall` takes as `meaning`, or nothing if words must do. */
export async function meaningOf(
  store: FactStore,
  settings: Settings,
  query: string,
): Promise<(() => Scores) | undefined> {
  const vector = await withModel(store, settings, (model) => model.embed(query));
  return vector && (() => meaningScores(store, vector));
}

async function withModel<T>(
  store: FactStore,
  settings: Settings,
  use: (model: Model) => Promise<T>,
): Promise<T | undefined> {
  try {
    if (!wantsModel(settings)) return offer(store, settings);
    const model = await loadModel(settings);
    const left = await fillVectors(store, model, CATCH_UP_MS);
    if (left > 0) {
      store.warn("VECTORS_PENDING", `${left} facts have no vector yet. memory_enable with "download" makes them all.`);
    }
    return await use(model);
  } catch (error) {
    store.warn("MODEL_UNAVAILABLE", `Recall goes by words alone. ${asColonyMemoryError(error).message}`);
    return undefined;
  }
}

function offer(store: FactStore, settings: Settings): undefined {
  const { consent, disabled } = readChoice(settings.dataDir);
  if (consent !== "unasked" || disabled) return;
  const choice = 'Ask the user, then run memory_enable with "download" (23 MB from Hugging Face) or "decline".';
  store.warn("CONSENT_NEEDED", `Recall goes by words alone until a model is downloaded. ${choice}`);
}
