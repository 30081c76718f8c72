import { createHash } from "node:crypto";
import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.js";
import { ColonyMemoryError, systemCode } from "../../errors.js";

export interface Model {
  /** Vectors of different models cannot be compared. */
  id: string;
  /** Of length 1. */
  embed(text: string): Promise<Float32Array>;
}

/** What we use of the optional peer, whose own types are not installed. */
interface Transformers {
  env: { logLevel: number };
  LogLevel: { NONE: number };
  pipeline(task: "feature-extraction", model: string, options: object): Promise<Extractor>;
}
type Extractor = (text: string, options: object) => Promise<{ data: Float32Array }>;

const PACKAGE = "@huggingface/transformers";
export const MODEL = "Xenova/all-MiniLM-L6-v2";
export const SMALL_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json"];
export const WEIGHTS = { q8: "onnx/model_quantized.onnx", fp32: "onnx/model.onnx" };
/** More than the 512 tokens that such a model reads. */
const MAX_CHARACTERS = 4000;
const SAMPLE_BYTES = 65_536;

/** A server answers many requests with one model. */
const loaded = new Map<string, Model>();

/** From the disk, never from the network. */
export async function loadModel(settings: Settings): Promise<Model> {
  const folder = modelFolder(settings);
  const advice = settings.facts.modelDir
    ? `COLONY_MEMORY_MODEL must name a folder with ${SMALL_FILES.join(", ")} and ${WEIGHTS.fp32}.`
    : 'Run memory_enable with "download".';
  const [dtype, weights] = Object.entries(WEIGHTS).find(([, file]) => existsSync(join(folder, file))) ?? [];
  // Checked here, since the library remembers for the rest of the process that a file was missing.
  const whole = weights && SMALL_FILES.every((file) => existsSync(join(folder, file)));
  if (!whole) throw unusable(`There is no whole model in ${JSON.stringify(folder)}. ${advice}`);
  const { pipeline } = await library();
  try {
    const id = fingerprint(join(folder, weights));
    const known = loaded.get(id);
    if (known) return known;
    // One thread: on a busy machine several spend their time waiting for each other.
    const options = { dtype, local_files_only: true, session_options: { intraOpNumThreads: 1 } };
    const extract = await pipeline("feature-extraction", folder, options);
    // One text at a time: in a batch, a quantised model's answer depends on the other texts.
    const embed = async (text: string): Promise<Float32Array> =>
      (await extract(text.slice(0, MAX_CHARACTERS).toWellFormed(), { pooling: "mean", normalize: true })).data;
    await embed("trial");
    loaded.set(id, { id, embed });
    return { id, embed };
  } catch {
    throw unusable(`The model in ${JSON.stringify(folder)} does not load. ${advice}`);
  }
}

export async function library(): Promise<Transformers> {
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

export function modelFolder({ facts, cacheDir }: Settings): string {
  return facts.modelDir ?? join(cacheDir, "models", MODEL);
}

const unusable = (message: string): ColonyMemoryError => new ColonyMemoryError("INVALID_CONFIG", message);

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
