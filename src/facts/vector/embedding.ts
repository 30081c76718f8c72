// What is kept of a model's reading of a text: one vector for the whole, and a rough one for each telling token.
import { STOP_WORDS } from "../../text/english.js";

const WORD_BITS = 32;
/** Unigram tokenizers mark a word's start, and special tokens stand in brackets. */
const TELLING = /^▁?((?:##)?[\p{L}\p{N}][\p{L}\p{N}\p{M}]*)$/u;

export interface Embedding {
  /** The mean of the tokens' states, a byte to a dimension. Its scale is lost, which a cosine ignores. */
  vector: Int8Array;
  /** Token after token, the sign of each dimension as one bit. */
  signs: Int32Array;
}

/** `states` has a row for each token. */
export function embeddingOf(tokens: string[], states: Float32Array): Embedding {
  const width = states.length / tokens.length;
  const sum = new Float32Array(width);
  const signs: number[] = [];
  for (const [place, token] of tokens.entries()) {
    const state = states.subarray(place * width, (place + 1) * width);
    for (let at = 0; at < width; at++) sum[at] = (sum[at] ?? 0) + (state[at] ?? 0);
    const word = TELLING.exec(token)?.[1];
    if (word && !STOP_WORDS.has(word.toLowerCase())) signs.push(...signsOf(state));
  }
  const largest = Math.max(Number.MIN_VALUE, ...sum.map(Math.abs));
  return { vector: Int8Array.from(sum, (part) => Math.round((part / largest) * 127)), signs: Int32Array.from(signs) };
}

function signsOf(state: Float32Array): number[] {
  const words = new Array<number>(wordsPerToken(state)).fill(0);
  for (let at = 0; at < state.length; at++) {
    if ((state[at] ?? 0) > 0) words[at >> 5] = (words[at >> 5] ?? 0) | (1 << at);
  }
  return words;
}

const wordsPerToken = (vector: ArrayLike<number>): number => Math.ceil(vector.length / WORD_BITS);

/** Four dimensions to a step, in whole numbers: this is most of a recall among many entries. */
export function product(one: Int8Array, other: Int8Array): number {
  let sum = 0;
  for (let at = 0, end = one.length; at < end; at += 4) {
    const first = Math.imul(one[at] ?? 0, other[at] ?? 0) + Math.imul(one[at + 1] ?? 0, other[at + 1] ?? 0);
    const second = Math.imul(one[at + 2] ?? 0, other[at + 2] ?? 0) + Math.imul(one[at + 3] ?? 0, other[at + 3] ?? 0);
    sum = (sum + first + second) | 0;
  }
  return sum;
}

export const lengthOf = (vector: Int8Array): number => Math.sqrt(product(vector, vector)) || 1;

/** For each of the query's tokens, how alike the entry's nearest token is: 0 by chance, and 1 for the same. */
export function tokenMatches(query: Embedding, entry: Embedding): number[] {
  const size = wordsPerToken(query.vector);
  const matches: number[] = [];
  for (let asked = 0; asked < query.signs.length; asked += size) {
    let fewest = query.vector.length / 2;
    for (let held = 0; held < entry.signs.length; held += size) {
      let differing = 0;
      for (let at = 0; at < size; at++)
        differing += bitsSet((query.signs[asked + at] ?? 0) ^ (entry.signs[held + at] ?? 0));
      if (differing < fewest) fewest = differing;
    }
    matches.push(1 - (2 * fewest) / query.vector.length);
  }
  return matches;
}

/** Adds neighbouring bits, then pairs, and then all four bytes at once. */
function bitsSet(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** The vector's width, the signs, and the vector. */
export function toBytes({ vector, signs }: Embedding): Buffer {
  const parts = [Int32Array.of(vector.length), signs, vector];
  return Buffer.concat(
    parts.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength)),
  );
}

/** `bytes` must begin at a multiple of 4. */
export function fromBytes(bytes: Buffer): Embedding {
  const { buffer, byteOffset } = bytes;
  const width = bytes.readInt32LE();
  const end = bytes.length - width;
  return {
    vector: new Int8Array(buffer, byteOffset + end, width),
    signs: new Int32Array(buffer, byteOffset + 4, end / 4 - 1),
  };
}
