// gzip looks back only 32 KB, so a base is some 2% smaller if texts that share phrases stand together.
import { MB, sizeOf } from "../../limits.js";
import type { Text } from "../../text/text.js";

/** A larger base is past what a free Colony vault carries, and the work grows with the square of the count. */
const [MAX_BYTES, MAX_TEXTS] = [4 * MB, 2000];
const HASH_BITS = 20;
/** A phrase in more texts than this is within gzip's reach in any order. */
const MAX_HOLDERS = 32;
/** What a text shares counts half after so many more bytes. */
const HALF_LIFE_BYTES = 16_000;

/** Each next is the one that shares most, for its size, with those just before it. */
export function byLikeness<Entry extends readonly [string, Text]>(entries: readonly Entry[]): readonly Entry[] {
  const texts = entries.map(([, text]) => text);
  if (texts.length < 3 || texts.length > MAX_TEXTS || sizeOf(texts) > MAX_BYTES) return entries;
  const phrases = new Phrases(texts);
  const weights = Float64Array.from(texts, (_, index) => (phrases.countIn(index) + 1) ** -0.75);
  const shares = new Float64Array(texts.length);
  const ordered: Entry[] = [];
  for (let next = 0, entry = entries[0]; entry; entry = entries[next]) {
    ordered.push(entry);
    shares[next] = -Infinity;
    phrases.credit(next, shares);
    next = bestOf(shares, weights, 0.5 ** (entry[1].size / HALF_LIFE_BYTES));
  }
  return ordered;
}

/** -1 if none is left. Lets every share fade. */
function bestOf(shares: Float64Array, weights: Float64Array, fading: number): number {
  let [best, highest] = [-1, -1];
  for (let index = 0; index < shares.length; index++) {
    const share = shares[index] ?? 0;
    const score = share * (weights[index] ?? 0);
    if (score > highest) [best, highest] = [index, score];
    shares[index] = share * fading;
  }
  return best;
}

/** Which texts hold the six bytes at each start of a word, as linked lists in typed arrays. Place 0 ends a list. */
class Phrases {
  readonly #last = new Int32Array(1 << HASH_BITS);
  readonly #holders = new Uint16Array(1 << HASH_BITS);
  readonly #before: Int32Array;
  readonly #hash: Int32Array;
  readonly #text: Uint16Array;
  /** Where the places of each text start, and then where the last ends. */
  readonly #starts = [1];

  constructor(texts: Text[]) {
    const places = Math.ceil(sizeOf(texts) / 3) + 1;
    [this.#before, this.#hash, this.#text] = [new Int32Array(places), new Int32Array(places), new Uint16Array(places)];
    for (const [index, text] of texts.entries()) this.#starts.push(this.#add(index, text.bytes()));
  }

  countIn(text: number): number {
    return (this.#starts[text + 1] ?? 0) - (this.#starts[text] ?? 0);
  }

  /** Adds to the share of each text that has a phrase of this one, the more the rarer it is. */
  credit(text: number, shares: Float64Array): void {
    for (let place = this.#starts[text] ?? 0; place < (this.#starts[text + 1] ?? 0); place++) {
      const hash = this.#hash[place] ?? 0;
      const holders = this.#holders[hash] ?? 0;
      if (holders < 2 || holders > MAX_HOLDERS) continue;
      const worth = 1 / Math.sqrt(holders);
      for (let other = this.#last[hash] ?? 0; other > 0; other = this.#before[other] ?? 0) {
        const holder = this.#text[other] ?? 0;
        shares[holder] = (shares[holder] ?? 0) + worth;
      }
    }
  }

  #add(text: number, bytes: Buffer): number {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const start = this.#starts[text] ?? 0;
    let place = start;
    for (let at = 1; at + 6 <= bytes.length; at++) {
      // Spaces and most punctuation come before the digits.
      if (view.getUint8(at - 1) >= 0x30 || view.getUint8(at) < 0x30) continue;
      const mixed = Math.imul(view.getInt32(at, true), 0x9e3779b1) ^ view.getUint16(at + 4, true);
      const hash = Math.imul(mixed, 0x85ebca6b) >>> (32 - HASH_BITS);
      const last = this.#last[hash] ?? 0;
      at += 2;
      if (last >= start) continue;
      this.#before[place] = last;
      this.#hash[place] = hash;
      this.#text[place] = text;
      this.#holders[hash] = (this.#holders[hash] ?? 0) + 1;
      this.#last[hash] = place++;
    }
    return place;
  }
}
