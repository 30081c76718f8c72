// Runs a BERT model. A general runtime takes over a second to start and 70 ms a query, which a recall cannot spend.
import { readSync } from "node:fs";
import { KERNEL } from "./kernel.js";
import type { Layout } from "./layers.js";
import { bytesPerValue, valuesOf } from "./tensors.js";

/** See kernel.as. */
type Kernel = Record<"project" | "attend" | "activate" | "addAndNormalise", (...addresses: number[]) => void>;

/** Node's types leave WebAssembly out. */
declare const WebAssembly: {
  compile(code: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number }) => { buffer: ArrayBuffer };
  Instance: new (kernel: object, imports: object) => { exports: Kernel };
};

/** The first page is the kernel's own. */
const PAGE_BYTES = 65_536;
const WEIGHTS = PAGE_BYTES;

/** Not by `new WebAssembly.Module`, which the executable keeps from the optimiser: the kernel would take four times as long. */
export const compiledKernel = (): Promise<object> => WebAssembly.compile(Buffer.from(KERNEL, "base64"));

export class Encoder {
  readonly #kernel: Kernel;
  readonly #floats: Float32Array;
  /** Addresses of working space, each with room for the widest row of every token. */
  readonly #spaces: Record<"state" | "wide" | "mixed" | "scratch", number>;

  /** `descriptor` is the model's file, open. */
  constructor(
    kernel: object,
    private readonly layout: Layout,
    weights: Uint8Array,
    private readonly descriptor: number,
  ) {
    const { hidden_size, intermediate_size } = layout.config;
    const spaceBytes = (layout.maxTokens + 2) * Math.max(3 * hidden_size, intermediate_size) * 4;
    const space = (index: number): number => WEIGHTS + weights.length + index * spaceBytes;
    const memory = new WebAssembly.Memory({ initial: Math.ceil(space(4) / PAGE_BYTES) });
    new Uint8Array(memory.buffer).set(weights, WEIGHTS);
    this.#kernel = new WebAssembly.Instance(kernel, { env: { memory } }).exports;
    this.#floats = new Float32Array(memory.buffer);
    this.#spaces = { state: space(0), wide: space(1), mixed: space(2), scratch: space(3) };
  }

  /** A row of final state for each of at most `maxTokens` tokens. The next call overwrites it. */
  encode(tokens: number[]): Float32Array {
    const { config, positions, inputNorm, layers } = this.layout;
    const { hidden_size: width, intermediate_size: inner, num_attention_heads: heads } = config;
    const { project, attend, activate, addAndNormalise } = this.#kernel;
    const { state, wide, mixed, scratch } = this.#spaces;
    const count = tokens.length;
    for (const [place, token] of tokens.entries()) this.#floats.set(this.#word(token), state / 4 + place * width);
    addAndNormalise(state, WEIGHTS + positions, count, width, WEIGHTS + inputNorm);
    for (const layer of layers) {
      project(state, count, width, WEIGHTS + layer.attention, 3 * width, wide, scratch);
      attend(wide, count, width, heads, mixed, scratch);
      project(mixed, count, width, WEIGHTS + layer.attended, width, wide, scratch);
      addAndNormalise(state, wide, count, width, WEIGHTS + layer.attendedNorm);
      project(state, count, width, WEIGHTS + layer.widen, inner, wide, scratch);
      activate(wide, count * inner);
      project(wide, count, inner, WEIGHTS + layer.narrow, width, mixed, scratch);
      addAndNormalise(state, mixed, count, width, WEIGHTS + layer.narrowNorm);
    }
    return this.#floats.subarray(state / 4, state / 4 + count * width);
  }

  #word(token: number): Float32Array {
    const { words, config } = this.layout;
    const row = Buffer.alloc(config.hidden_size * bytesPerValue(words));
    readSync(this.descriptor, row, 0, row.length, words.offset + token * row.length);
    return valuesOf(words, row);
  }
}
