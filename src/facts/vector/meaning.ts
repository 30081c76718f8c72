// What the operations ask of the model. Without `full`, none of the model's code is loaded.
import { asColonyMemoryError } from "../../errors.js";
import { DamagedDatabase } from "../database.js";
import type { Host } from "../open.js";
import type { Corpus } from "../ranking/corpus.js";
import type { Meaning } from "../ranking/meaning-scores.js";
import { modeOf, readChoice, wantsModel } from "./consent.js";

/** How long an ordinary action spends on entries that lack a vector. */
const CATCH_UP_MS = { facts: 10_000, passages: 2000 };
const MAX_QUERY_LENGTH = 2000;

/**
 * Gives new entries their vectors, and answers a way to learn each text's meaning, or none if words must do.
 * Facts are stored and found without the model, so its failure is only a warning.
 */
export async function meaningsOf(host: Host, corpora: Corpus[], texts: string[] = []): Promise<(() => Meaning)[]> {
  const { settings, warn } = host;
  if (!wantsModel(settings)) return offer(host);
  const [{ withModel }, { fillVectors }] = await Promise.all([import("./model.js"), import("./fill.js")]);
  try {
    return await withModel(settings, async ({ model, nearness }) => {
      for (const corpus of corpora) {
        const left = await fillVectors(corpus, model, CATCH_UP_MS[corpus.table]);
        const advice = 'memory_enable with "download" makes them all.';
        if (left > 0) warn("VECTORS_PENDING", `${left} ${corpus.table} have no vector yet. ${advice}`);
      }
      const vectors = await Promise.all(texts.map((text) => model.embed(text.slice(0, MAX_QUERY_LENGTH))));
      return vectors.map((vector) => () => nearness.of(corpora, vector, warn));
    });
  } catch (error) {
    if (error instanceof DamagedDatabase) throw error;
    warn("MODEL_UNAVAILABLE", `Recall goes by words alone. ${asColonyMemoryError(error).message}`);
    return [];
  }
}

function offer({ settings, warn }: Host): [] {
  if (modeOf(settings) !== "full") return [];
  const { consent, disabled } = readChoice(settings.dataDir);
  const choice = 'Ask the user, then run memory_enable with "download" (24 MB from Hugging Face) or "decline".';
  if (consent === "unasked" && !disabled)
    warn("CONSENT_NEEDED", `Recall goes by words alone until a model is downloaded. ${choice}`);
  return [];
}
