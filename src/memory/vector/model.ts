import { createHash } from "node:crypto";
import { closeSync, existsSync, fstatSync, openSync, readdirSync, readSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config.js";
import { ColonyMemoryError, systemCode } from "../../errors.js";
import { bestEffort } from "../../local/private-file.js";
import { isRunning } from "../../local/process.js";

export interface Model {
  /** Vectors of different models cannot be compared. */
  id: string;
  /** Of length 1. */
  embed(text: string): Promise<Float32Array>;
}

/** What we use of the optional peer, whose own types are not installed. */
interface Transformers {
  env: { logLevel: number; fetch: unknown };
  LogLevel: { NONE: number };
  pipeline(task: "feature-extraction", model: string, options: object): Promise<Extractor>;
}
type Extractor = (text: string, options: object) => Promise<{ data: Float32Array }>;

const PACKAGE = "@huggingface/transformers";
const MODEL = "Xenova/all-MiniLM-L6-v2";
const WEIGHTS = { q8: "onnx/model_quantized.onnx", fp32: "onnx/model.onnx" };
/** More than the 512 tokens that such a model reads. */
const MAX_CHARACTERS = 4000;
const SAMPLE_BYTES = 65_536;

/** A server answers many requests with one model. */
const loaded = new Map<string, Model>();

/** From the disk, never from the network. */
export async function loadModel(settings: Settings): Promise<Model> {
  const folder = modelFolder(settings);
  const advice = settings.facts.modelDir
    ? "COLONY_MEMORY_MODEL must name a folder with config.json, the tokenizer's files and onnx/model.onnx."
    : 'Run memory_enable with "download".';
  const [dtype, weights] = Object.entries(WEIGHTS).find(([, file]) => existsSync(join(folder, file))) ?? [];
  if (!weights) throw unusable(`There is no model in ${JSON.stringify(folder)}. ${advice}`);
  const { pipeline } = await library();
  try {
    const id = fingerprint(join(folder, weights));
    const known = loaded.get(id);
    if (known) return known;
    const extract = await pipeline("feature-extraction", folder, { dtype, local_files_only: true });
    // One text at a time: in a batch, a quantised model's answer depends on the other texts.
    const embed = async (text: string): Promise<Float32Array> =>
      (await extract(text.slice(0, MAX_CHARACTERS).toWellFormed(), { pooling: "mean", normalize: true })).data;
    await embed("trial");
    loaded.set(id, { id, embed });
    return { id, embed };
  } catch {
    throw unusable(`The model in ${JSON.stringify(folder)} is incomplete or damaged. ${advice}`);
  }
}

/** The only code that fetches anything. Whole files from an earlier attempt are kept, unless they do not load. */
export async function downloadModel(settings: Settings): Promise<Model> {
  if (settings.facts.modelDir) return loadModel(settings);
  const transformers = await library();
  const ready = await loadModel(settings).catch(() => undefined);
  if (ready) return ready;
  const folder = modelFolder(settings);
  removeAbandonedFiles(folder);
  const { httpsProxy, noProxy } = settings.network;
  if (httpsProxy) {
    const { EnvHttpProxyAgent, fetch } = await import("undici");
    const dispatcher = new EnvHttpProxyAgent({ httpsProxy, noProxy });
    transformers.env.fetch = (url: string, init: object) => fetch(url, { ...init, dispatcher });
  }
  const fetchAll = async (): Promise<Model> => {
    await transformers.pipeline("feature-extraction", MODEL, { dtype: "q8", cache_dir: modelsFolder(settings) });
    return loadModel(settings);
  };
  try {
    return await fetchAll().catch(() => {
      rmSync(folder, { recursive: true, force: true });
      return fetchAll();
    });
  } catch (error) {
    const cause = systemCode(error) ?? systemCode(error instanceof Error && error.cause) ?? "no usable answer";
    const problem = `${MODEL} could not be downloaded from Hugging Face (${cause}).`;
    const advice = "Try again, or set COLONY_MEMORY_MODEL to a folder that holds it.";
    throw new ColonyMemoryError("FILE_ERROR", `${problem} ${advice}`, { retryable: true });
  }
}

async function library(): Promise<Transformers> {
  try {
    const transformers: Transformers = await import(PACKAGE);
    // It would print to stdout, which belongs to the answer.
    transformers.env.logLevel = transformers.LogLevel.NONE;
    return transformers;
  } catch (error) {
    const problem = `The optional package ${PACKAGE} cannot be loaded (${systemCode(error) ?? "unknown cause"}).`;
    throw unusable(`${problem} Install it beside colony-memory: npm install ${PACKAGE}@4`);
  }
}

const modelsFolder = (settings: Settings): string => join(settings.cacheDir, "models");
const modelFolder = (settings: Settings): string => settings.facts.modelDir ?? join(modelsFolder(settings), MODEL);
const unusable = (message: string): ColonyMemoryError => new ColonyMemoryError("INVALID_CONFIG", message);

/** The library downloads to `<file>.tmp.<pid>.<random>`, and renames that when it is whole. */
function removeAbandonedFiles(folder: string): void {
  for (const name of bestEffort(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? []) {
    const owner = /\.tmp\.(\d+)\.[^.]+$/.exec(name)?.[1];
    if (owner && !isRunning(Number(owner))) rmSync(join(folder, name), { force: true });
  }
}

/** The size and a sample from the middle tell weights apart, wherever the folder is moved. */
function fingerprint(path: string): string {
  const descriptor = openSync(path, "r");
  try {
    const { size } = fstatSync(descriptor);
    const sample = Buffer.alloc(SAMPLE_BYTES);
    readSync(descriptor, sample, 0, SAMPLE_BYTES, Math.floor(size / 2));
    return `${size}-${createHash("sha256").update(sample).digest("hex").slice(0, 16)}`;
  } finally {
    closeSync(descriptor);
  }
}
