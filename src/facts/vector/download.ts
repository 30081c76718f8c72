import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.js";
import { ColonyMemoryError, fileError, systemCode } from "../../errors.js";
import { bestEffort, writePrivateFile } from "../../local/private-file.js";
import { library, loadModel, MODEL, type Model, modelFolder, SMALL_FILES, WEIGHTS } from "./model.js";

const HUB = "https://huggingface.co";
const FILES = [...SMALL_FILES, WEIGHTS.q8];

/** The only code that fetches the model. A file appears whole or not at all, so a later attempt goes on from there. */
export async function downloadModel(settings: Settings): Promise<Model> {
  if (settings.facts.modelDir) return loadModel(settings);
  await library();
  const folder = modelFolder(settings);
  const missing = FILES.filter((file) => !existsSync(join(folder, file)));
  await fetchFiles(missing, folder, settings);
  // What a killed attempt was writing.
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (name.endsWith(".tmp")) bestEffort(() => rmSync(join(folder, name)));
  }
  try {
    return await loadModel(settings);
  } catch (error) {
    if (missing.length === FILES.length) throw error;
    await fetchFiles(FILES, folder, settings);
    return loadModel(settings);
  }
}

async function fetchFiles(files: string[], folder: string, settings: Settings): Promise<void> {
  for (const file of files) {
    const bytes = await fetchFile(file, settings);
    try {
      writePrivateFile(join(folder, file), bytes);
    } catch (error) {
      throw fileError("write", join(folder, file), error);
    }
  }
}

async function fetchFile(file: string, { network: { httpsProxy, noProxy } }: Settings): Promise<Buffer> {
  const { Agent, EnvHttpProxyAgent, fetch } = await import("undici");
  let cause: string;
  try {
    const proxy = httpsProxy && (httpsProxy.includes("://") ? httpsProxy : `http://${httpsProxy}`);
    const dispatcher = proxy ? new EnvHttpProxyAgent({ httpProxy: "", httpsProxy: proxy, noProxy }) : new Agent();
    try {
      const response = await fetch(`${HUB}/${MODEL}/resolve/main/${file}`, { dispatcher });
      if (response.ok) return Buffer.from(await response.arrayBuffer());
      cause = `status ${response.status}`;
    } finally {
      await dispatcher.destroy();
    }
  } catch (error) {
    cause = systemCode(error instanceof Error && error.cause) ?? systemCode(error) ?? "network fault";
  }
  const problem = `${file} of ${MODEL} could not be downloaded from Hugging Face (${cause}).`;
  const advice = "Try again, or set COLONY_MEMORY_MODEL to a folder that holds the model.";
  throw new ColonyMemoryError("FILE_ERROR", `${problem} ${advice}`, { retryable: true });
}
