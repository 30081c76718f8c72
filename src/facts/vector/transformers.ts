// A model of one's own that the kernel cannot run goes through the optional package, which is large and slow to start.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256Hex } from "../../crypto/hash.js";
import type { ModelFiles } from "./bert/load.js";
import { embeddingOf } from "./embedding.js";
import type { Model } from "./loaded.js";

/** What we use of the optional peer, whose own types are not installed. */
interface Transformers {
  env: { logLevel: number };
  LogLevel: { NONE: number };
  pipeline(task: "feature-extraction", model: string, options: object): Promise<Extractor>;
}
interface Extractor {
  (text: string, options: object): Promise<{ data: Float32Array; dims: number[] }>;
  tokenizer: { tokenize(text: string, options: object): string[] };
  dispose(): Promise<void>;
}

const PACKAGE = "@huggingface/transformers";

/** `obstacle` is why the kernel could not. */
export async function loadWithTransformers({ folder, weights }: ModelFiles, obstacle: string): Promise<Model> {
  const transformers: Transformers = await import(PACKAGE).catch(() => {
    throw new Error(`${obstacle}. If it is whole, it needs a package beside colony-memory: npm install ${PACKAGE}@4`);
  });
  // It would print to stdout, which belongs to the answer.
  transformers.env.logLevel = transformers.LogLevel.NONE;
  const extract = await transformers.pipeline("feature-extraction", folder, {
    dtype: weights.includes("quantized") ? "q8" : "fp32",
    local_files_only: true,
    // On a busy machine several threads spend their time waiting for each other.
    session_options: { intraOpNumThreads: 1 },
  });
  return {
    id: sha256Hex(readFileSync(join(folder, weights))),
    async embed(text) {
      const { data, dims } = await extract(text.toWellFormed(), { pooling: "none" });
      const tokens = extract.tokenizer.tokenize(text.toWellFormed(), { add_special_tokens: true });
      return embeddingOf(tokens.slice(0, dims[1]), data);
    },
    free: () => extract.dispose(),
  };
}
