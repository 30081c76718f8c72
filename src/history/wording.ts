// Whether a sentence is in a text, whatever its wrapping, case or punctuation.

import { sizeOf } from "../limits.js";
import { release } from "../release.js";
import { Text } from "../text/text.js";
import { stringsOf } from "../text/utf8.js";

/** A line or a sentence, whichever ends first. Longer ones are taken in pieces, and hosts of tiny lines together. */
const SENTENCE =
  /(?:[^\n]{0,3}\n){20,200}|[^\n]{1,600}?(?:[.!?]["')\]*_]*(?= )|[。！？]|$)|[^\n]{1,600}(?= )|[^\n]{1,600}/gmu;
const LETTER = /[\p{L}\p{N}\p{M}]/u;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{Cs}]/u;
/** Runs of up to so many words are known exactly. With shorter ones, facts of one pattern would stand in for each other. */
export const EXACT_RUN = 12;
/** The share of a sentence's words that a rewording keeps. */
const KEPT_IN_REWORDING = 0.5;
/** A long text has most words by chance, so it is judged in overlapping windows. A very long one is no one place. */
const STRIDE = 240;
const MAX_WINDOWS = 40;

export interface Word {
  hash: number;
  /** Long words say more than short ones. */
  weight: number;
  hasDigit: boolean;
}

export interface Sentence {
  /** In bytes, and without the white space around it. */
  start: number;
  end: number;
  words: Word[];
}

/** Those that have a word. */
export function* sentencesOf(text: Text): Generator<Sentence> {
  let offset = 0;
  for (const piece of stringsOf(text)) {
    let passed = 0;
    const offsetOf = (index: number): number => {
      offset += Buffer.byteLength(piece.slice(passed, index));
      passed = index;
      return offset;
    };
    for (const { 0: sentence, index } of piece.matchAll(SENTENCE)) {
      const words: Word[] = [];
      eachWord(sentence, (hash, length, hasDigit) => words.push({ hash, weight: Math.min(length, 8), hasDigit }));
      if (words.length === 0) continue;
      const start = offsetOf(index + sentence.length - sentence.trimStart().length);
      yield { start, end: offsetOf(index + sentence.trimEnd().length), words };
    }
    offsetOf(piece.length);
  }
}

export const weightOf = (words: Word[]): number => words.reduce((sum, word) => sum + word.weight, 0);

/** Tells whether most of a sentence's words, in any order, stand close together in the text that these parts make. */
export function resemblance(parts: Iterable<string>): (words: Word[]) => boolean {
  let text = "";
  for (const part of parts) {
    text += text === "" ? part : `\n${part}`;
    if (text.length > MAX_WINDOWS * STRIDE) return () => false;
  }
  const windows = Array.from({ length: Math.ceil(text.length / STRIDE) }, (_, index) =>
    Wording.of([new Text(text.slice(index * STRIDE, (index + 2) * STRIDE))], 1),
  );
  return (words) => windows.some((window) => shareKept(words, window.lacks(words, 1)) >= KEPT_IN_REWORDING);
}

export const shareKept = (words: Word[], lacking: Word[]): number => 1 - weightOf(lacking) / weightOf(words);

const [OTHER, PART, DIGIT, WHOLE] = [1, 2, 3, 4];
/** What each UTF-16 unit is to a word, filled in as they are met. */
const kinds = new Uint8Array(1 << 16);

function kindOf(code: number): number {
  const unit = String.fromCharCode(code);
  kinds[code] = UNSPACED.test(unit) ? WHOLE : /\d/.test(unit) ? DIGIT : LETTER.test(unit) ? PART : OTHER;
  return kinds[code];
}

/** Hashes in place: a string for each word of a whole memory would cost more than all the rest. */
function eachWord(text: string, visit: (hash: number, length: number, hasDigit: boolean) => void): void {
  const lower = text.toLowerCase();
  let [hash, length, hasDigit] = [0, 0, false];
  for (let at = 0; at <= lower.length; at++) {
    const code = at < lower.length ? lower.charCodeAt(at) : 0;
    const kind = kinds[code] || kindOf(code);
    if (kind === PART || kind === DIGIT) {
      hash = Math.imul(hash ^ code, 0x01000193);
      hasDigit ||= kind === DIGIT;
      length++;
      continue;
    }
    if (length > 0) visit(hash, length, hasDigit);
    if (kind === WHOLE) visit(code, 3, false);
    hash = 0;
    length = 0;
    hasDigit = false;
  }
}

function joined(phrase: number, word: number): number {
  const mixed = Math.imul(phrase, 0x9e3779b1) ^ word;
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) ^ 0x27d4eb2f;
}

/** The runs of words in some texts, as a Bloom filter: it errs about once in 1,000 times when it is full. */
export class Wording {
  readonly #bits: Int32Array;

  /** It has `room` for so many bytes, and keeps their runs of up to `longest` words. */
  constructor(
    private room: number,
    private readonly longest = EXACT_RUN,
  ) {
    this.#bits = new Int32Array(2 ** Math.min(Math.ceil(Math.log2(16 + (room * longest) / 9)), 24));
  }

  static of(texts: Text[], longest?: number): Wording {
    const wording = new Wording(sizeOf(texts), longest);
    for (const text of texts) wording.add(text);
    return wording;
  }

  /** The runs that both sides have. To store a run costs far more than to pass it over, so the shorter side leads. */
  static common(left: Text[], right: Text[]): Wording {
    const [shorter, longer] = sizeOf(left) < sizeOf(right) ? [left, right] : [right, left];
    const candidates = Wording.of(shorter);
    const common = new Wording(sizeOf(shorter));
    for (const text of longer) common.#addRuns(text, candidates);
    release(candidates.#bits);
    return common;
  }

  /** As much as it has room for. With more, it would come to hold everything. */
  add(text: Text): void {
    this.#addRuns(text.part(0, this.room));
    this.room = Math.max(0, this.room - text.size);
  }

  #addRuns(text: Text, among?: Wording): void {
    // By size, the hashes of the runs that end with the last word.
    const runs = new Int32Array(this.longest + 1);
    let reach = 0;
    const addWord = (hash: number): void => {
      const most = Math.min(reach + 1, this.longest);
      let shorter = 0;
      for (reach = 0; reach < most; reach++) {
        const run = joined(shorter, hash);
        if (among && !among.#has(run)) break;
        this.#set(run);
        shorter = runs[reach + 1] ?? 0;
        runs[reach + 1] = run;
      }
    };
    for (const piece of stringsOf(text)) eachWord(piece, addWord);
  }

  holds(words: Word[]): boolean {
    return this.#hasRun(words, 0, words.length);
  }

  /** The words that are in no run of `size` that it has. */
  lacks(words: Word[], size: number): Word[] {
    const run = Math.min(size, words.length);
    let coveredTo = 0;
    return words.filter((_, start) => {
      if (start + run <= words.length && this.#hasRun(words, start, run)) coveredTo = start + run;
      return start >= coveredTo;
    });
  }

  /** A run that is longer than those it keeps is there if each phrase in it is. */
  #hasRun(words: Word[], start: number, size: number): boolean {
    const phrase = Math.min(size, this.longest);
    for (let at = start; at + phrase <= start + size; at++) if (!this.#hasPhrase(words, at, phrase)) return false;
    return true;
  }

  #hasPhrase(words: Word[], start: number, size: number): boolean {
    let hash = 0;
    for (let at = start; at < start + size; at++) hash = joined(hash, words[at]?.hash ?? 0);
    return this.#has(hash);
  }

  #has(hash: number): boolean {
    const mask = maskOf(hash);
    return ((this.#bits[this.#slotOf(hash)] ?? 0) & mask) === mask;
  }

  #set(hash: number): void {
    const slot = this.#slotOf(hash);
    this.#bits[slot] = (this.#bits[slot] ?? 0) | maskOf(hash);
  }

  #slotOf(hash: number): number {
    return (hash ^ (hash >>> 13)) & (this.#bits.length - 1);
  }
}

function maskOf(hash: number): number {
  const bits = Math.imul(hash ^ (hash >>> 16), 0x7feb352d);
  return (1 << (bits >>> 27)) | (1 << (bits >>> 22)) | (1 << (bits >>> 17)) | (1 << (bits >>> 12));
}
