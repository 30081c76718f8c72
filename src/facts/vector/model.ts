// Finds the model that the settings call for, on the disk and never on the network.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.js";
import { shortHash } from "../../crypto/hash.js";
import { ColonyMemoryError, quote } from "../../errors.js";
import { loadBert, type ModelFiles } from "./bert/load.js";
import { CATALOGUE, type Published } from "./catalogue.js";
import { readChoice } from "./consent.js";
import { type Loaded, usingModel } from "./loaded.js";
import { Nearness } from "./nearness.js";

const SMALL_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json"];
const WEIGHTS = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.safetensors"];

export function downloadFolder({ cacheDir }: Settings, { repository }: Published): string {
  return join(cacheDir, "models", repository);
}

export async function withModel<T>(settings: Settings, use: (loaded: Loaded) => Promise<T>): Promise<T> {
  const { modelDir } = settings.facts;
  const published = CATALOGUE[readChoice(settings.dataDir).model];
  const folder = modelDir ?? downloadFolder(settings, published);
  const unusable = (problem: string): ColonyMemoryError => {
    const own = `COLONY_MEMORY_MODEL must name a folder with ${SMALL_FILES.join(", ")}, and ${WEIGHTS.join(" or ")}.`;
    const advice = modelDir ? own : 'Run memory_enable with "download".';
    return new ColonyMemoryError("INVALID_CONFIG", `The model in ${JSON.stringify(folder)} ${problem}. ${advice}`);
  };
  const weights = WEIGHTS.find((name) => (modelDir || name in published.files) && existsSync(join(folder, name)));
  if (!weights || !SMALL_FILES.every((name) => existsSync(join(folder, name)))) throw unusable("is not all there");
  const stats = [weights, ...SMALL_FILES].map((name) => statSync(join(folder, name)));
  const stamp = stats.map(({ ino, size, ctimeMs }) => `${ino} ${size} ${ctimeMs}`).join();
  const files = { folder, weights, stamp, check: async () => (modelDir ? undefined : checkPins(folder, published)) };
  const load = (): Promise<Loaded> =>
    loadFrom(files, settings).catch((error) => {
      throw unusable(`does not load: ${error instanceof Error ? error.message : error}`);
    });
  return usingModel(folder, stamp, load, use);
}

async function loadFrom(files: ModelFiles, { cacheDir, facts }: Settings): Promise<Loaded> {
  const cachePath = join(cacheDir, "prepared-models", shortHash(files.folder));
  const model = await loadBert(files, cachePath).catch(async (error: Error) => {
    if (!facts.modelDir) throw error;
    return (await import("./transformers.js")).loadWithTransformers(files, error.message);
  });
  return { model, nearness: new Nearness(model.id) };
}

async function checkPins(folder: string, { files }: Published): Promise<void> {
  const { hasPinnedContent } = await import("./download.js");
  for (const [name, pin] of Object.entries(files)) {
    if (!(await hasPinnedContent(join(folder, name), pin)))
      throw new Error(`${quote(name)} does not have its pinned hash`);
  }
}
