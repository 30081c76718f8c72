// Lays a BERT model's weights out as the kernel reads them, a byte to a weight.
import { bytesOf, type Tensor, valuesOf } from "./tensors.js";

/** Sentence models are trained on no more. */
const MAX_TOKENS = 256;
/** The kernel's sums over a wider row could pass 32 bits. */
const MAX_WIDTH = 4096;

/** What config.json says. */
export interface BertConfig {
  model_type: string;
  hidden_act?: string;
  position_embedding_type?: string;
  hidden_size: number;
  intermediate_size: number;
  num_attention_heads: number;
  num_hidden_layers: number;
}

/** Addresses within the weights. */
export interface Layer {
  attention: number;
  attended: number;
  attendedNorm: number;
  widen: number;
  narrow: number;
  narrowNorm: number;
}

export interface Layout {
  config: BertConfig;
  /** Most of a model, of which a text needs a few rows. So it stays in the model's own file. */
  words: Tensor;
  positions: number;
  maxTokens: number;
  inputNorm: number;
  layers: Layer[];
}

/** The kernel checks nothing itself, and would give any other model wrong vectors. */
export function checkRunnable(config: BertConfig): void {
  const { model_type, hidden_act = "gelu", position_embedding_type = "absolute" } = config;
  if (model_type !== "bert" || hidden_act !== "gelu" || position_embedding_type !== "absolute") {
    throw new Error("it is no plain BERT model");
  }
  const rowsFit = [config.hidden_size, config.intermediate_size].every(
    (width) => width % 8 === 0 && width <= MAX_WIDTH,
  );
  const headsFit = (config.hidden_size / config.num_attention_heads) % 4 === 0;
  if (!rowsFit || !headsFit) throw new Error("its layers have an unusual width");
}

export function layOut(
  config: BertConfig,
  file: Buffer,
  tensors: Map<string, Tensor>,
): { layout: Layout; weights: Buffer } {
  const parts: Uint8Array[] = [];
  let length = 0;
  const tensor = (name: string): Tensor => {
    const found = tensors.get(name);
    // ONNX may keep a tensor's bytes in another file, and it then has no place in this one.
    if (!found?.offset) throw new Error(`it lacks ${name}`);
    return found;
  };
  const values = (name: string): Float32Array => valuesOf(tensor(name), bytesOf(file, tensor(name)));
  const append = (arrays: (Float32Array | Int8Array)[]): number => {
    const address = length;
    for (const { buffer, byteOffset, byteLength } of arrays) {
      parts.push(new Uint8Array(buffer, byteOffset, byteLength));
      length += byteLength;
    }
    return address;
  };
  const norm = (name: string): number => append(["weight", "bias"].map((part) => values(`${name}.LayerNorm.${part}`)));
  const dense = (...names: string[]): number => {
    const matrices = names.map((name) => quantised(tensor(`${name}.weight`), values(`${name}.weight`)));
    const biases = names.map((name) => values(`${name}.bias`));
    return append([...matrices.map(({ scales }) => scales), ...biases, ...matrices.map(({ rows }) => rows)]);
  };

  const width = config.hidden_size;
  const firstSegment = values("embeddings.token_type_embeddings.weight");
  const positions = values("embeddings.position_embeddings.weight")
    .subarray(0, MAX_TOKENS * width)
    .map((value, at) => value + (firstSegment[at % width] ?? 0));
  const layout: Layout = {
    config,
    words: tensor("embeddings.word_embeddings.weight"),
    positions: append([positions]),
    maxTokens: positions.length / width,
    inputNorm: norm("embeddings"),
    layers: Array.from({ length: config.num_hidden_layers }, (_, index) => `encoder.layer.${index}`).map((layer) => ({
      attention: dense(...["query", "key", "value"].map((part) => `${layer}.attention.self.${part}`)),
      attended: dense(`${layer}.attention.output.dense`),
      attendedNorm: norm(`${layer}.attention.output`),
      widen: dense(`${layer}.intermediate.dense`),
      narrow: dense(`${layer}.output.dense`),
      narrowNorm: norm(`${layer}.output`),
    })),
  };
  return { layout, weights: Buffer.concat(parts) };
}

/** A row of bytes for each output, and what one of them is worth. */
function quantised({ shape, transposed }: Tensor, values: Float32Array): { scales: Float32Array; rows: Int8Array } {
  const [outputs = 0, width = 0] = transposed ? shape.toReversed() : shape;
  const [rowStep, step] = transposed ? [1, outputs] : [width, 1];
  const scales = new Float32Array(outputs);
  const rows = new Int8Array(outputs * width);
  for (let row = 0; row < outputs; row++) {
    let largest = 1e-9;
    for (let at = 0; at < width; at++) largest = Math.max(largest, Math.abs(values[row * rowStep + at * step] ?? 0));
    scales[row] = largest / 127;
    for (let at = 0; at < width; at++) {
      rows[row * width + at] = Math.round(((values[row * rowStep + at * step] ?? 0) * 127) / largest);
    }
  }
  return { scales, rows };
}
