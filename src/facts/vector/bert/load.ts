// Loads a BERT model from a folder. Laying its weights out takes a second, so the result is kept in the cache.

import { createHash } from "node:crypto";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { bestEffort } from "../../../errors.js";
import { writePrivateFile } from "../../../local/private-file.js";
import { embeddingOf } from "../embedding.js";
import type { Model } from "../loaded.js";
import { compiledKernel, Encoder } from "./encoder.js";
import { type BertConfig, checkRunnable, type Layout, layOut } from "./layers.js";
import { onnxTensorsIn, safetensorsIn } from "./tensors.js";
import { type PreparedTokenizer, prepareTokenizer, tokenizerOf } from "./tokenizer.js";

/** Raise it whenever `Prepared` changes. */
const VERSION = 2;

export interface ModelFiles {
  folder: string;
  /** The file of weights, within the folder. */
  weights: string;
  /** Changes whenever one of the files does. */
  stamp: string;
  /** Throws unless the files are the right ones. */
  check(): Promise<void>;
}

interface Prepared {
  id: string;
  layout: Layout;
  vocabulary: PreparedTokenizer;
  weights: Buffer;
}

const jsonIn = (folder: string, name: string) => JSON.parse(new TextDecoder().decode(readFileSync(join(folder, name))));

/** Throws if the kernel cannot run the model. */
export async function loadBert(files: ModelFiles, cachePath: string): Promise<Model> {
  const { folder, stamp } = files;
  const { id, layout, vocabulary, weights } =
    bestEffort(() => cached(cachePath, stamp)) ?? (await prepare(files, cachePath));
  const tokenizer = tokenizerOf(vocabulary);
  const kernel = await compiledKernel();
  const descriptor = openSync(join(folder, files.weights), "r");
  const encoder = new Encoder(kernel, layout, weights, descriptor);
  return {
    id,
    async embed(text) {
      const { tokens, ids } = tokenizer.encode(text);
      // The last one closes the text, so it stays.
      const fitting = <T>(all: T[]): T[] => all.toSpliced(layout.maxTokens - 1, all.length - layout.maxTokens);
      return embeddingOf(fitting(tokens), encoder.encode(fitting(ids)));
    },
    free: async () => closeSync(descriptor),
  };
}

/** The cache file is a checksum of the rest, a line of JSON, and the weights. */
function cached(path: string, stamp: string): Prepared | undefined {
  const file = readFileSync(path);
  if (file.readUInt32BE() !== crc32(file.subarray(4))) return undefined;
  const end = file.indexOf("\n", 4);
  const header = JSON.parse(file.toString("utf8", 4, end));
  return header.stamp === stamp && header.version === VERSION
    ? { ...header, weights: file.subarray(end + 1) }
    : undefined;
}

async function prepare({ folder, weights: name, stamp, check }: ModelFiles, cachePath: string): Promise<Prepared> {
  await check();
  const config: BertConfig = jsonIn(folder, "config.json");
  checkRunnable(config);
  const file = readFileSync(join(folder, name));
  const { layout, weights } = layOut(config, file, name.endsWith(".onnx") ? onnxTensorsIn(file) : safetensorsIn(file));
  const hash = createHash("sha256")
    .update(file)
    .update(readFileSync(join(folder, "tokenizer.json")));
  const id = `bert-${hash.digest("hex").slice(0, 32)}`;
  const vocabulary = prepareTokenizer(jsonIn(folder, "tokenizer.json"), jsonIn(folder, "tokenizer_config.json"));
  const content = Buffer.concat([
    Buffer.from(`0000${JSON.stringify({ version: VERSION, stamp, id, layout, vocabulary })}\n`),
    weights,
  ]);
  content.writeUInt32BE(crc32(content.subarray(4)));
  bestEffort(() => writePrivateFile(cachePath, content));
  return { id, layout, vocabulary, weights };
}
