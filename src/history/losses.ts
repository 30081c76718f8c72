// A sentence is lost if the snapshot that removed it put nothing like it anywhere, and the newest memory lacks it too.
import { sha256Of } from "../crypto/hash.js";
import type { Warn } from "../errors.js";
import { type Documents, textsOf } from "../format/documents.js";
import type { Origin } from "../format/origin.js";
import { MB, sizeOf } from "../limits.js";
import { Text } from "../text/text.js";
import { stringsOf } from "../text/utf8.js";
import type { Step } from "./steps.js";
import { insertedBy, partsOf, plainText, removedBy, type TextChange } from "./text-change.js";
import {
  EXACT_RUN,
  resemblance,
  type Sentence,
  sentencesOf,
  shareKept,
  type Word,
  Wording,
  weightOf,
} from "./wording.js";

/** The share of a sentence that a rewording in another place keeps, in pairs of words. */
const KEPT_ELSEWHERE = 0.6;
/** The share that a sentence has in common with others of its pattern. */
const KEPT_IN_PATTERN = 0.4;
/** How much text is kept to tell patterns, and to tell what is reported already. */
const REMEMBERED_TEXT = 2_000_000;
/** The share that must stand in the newest memory, in long runs: a large memory has most short ones. */
const KEPT_ANYWHERE = 0.75;
const LONG_RUN = 7;
/** Fewer words than this stand elsewhere by chance, so only a rewording in their own place counts. */
const MIN_WORDS = 3;
/** Less than this weight of words is no loss worth reading. */
const MIN_WEIGHT = 8;
/** A passage goes on across this weight of words that happen to stand elsewhere, such as a common line of code. */
const MAX_BRIDGE = 32;
/** In a snapshot that replaces more than this, no rewordings are looked for. What stands in the newest memory is still no loss. */
const MAX_REWORDED_BYTES = 4 * MB;
/** What was removed waits for the newest memory. A whole memory fits; past that, the oldest is given up. */
const MAX_WAITING_BYTES = 72 * MB;
/** About what a passage takes beside its text. */
const PASSAGE_BYTES = 400;

export interface Loss {
  name: string;
  text: Text;
  /** The last snapshot that had it. */
  snapshot_id: string;
  removed_in: string;
  removed_at: string;
  /** Of the snapshot that removed it. */
  origin: Origin | null;
  /** Snapshots just before that one are gone, and any of them may have removed it. */
  at_or_before?: true;
}

interface Asked {
  limit: number;
  /** It may hold a file's later name. */
  wanted?: ReadonlySet<string> | undefined;
  warn: Warn;
}

export class Losses {
  /** Oldest first. */
  readonly #removed = new Set<Loss>();
  #waitingBytes = 0;
  #givenUp: Loss | undefined;
  readonly #earlier = new Wording(REMEMBERED_TEXT, MIN_WORDS);
  /** Every name that a file has had, and the name that it was given next. */
  readonly #nextName = new Map<string, string | undefined>();

  get names(): string[] {
    return [...this.#nextName.keys()];
  }

  /** Takes every step. What it removed is passed over unless it `counts`. */
  add({ info, parent, changes, afterGap }: Step, { counts = true } = {}): void {
    for (const { from, to } of changes) {
      if (to === null) continue;
      if (from !== null) this.#nextName.set(from, to);
      this.#nextName.set(to, undefined);
    }
    if (parent === undefined || !counts) return;
    const removal = {
      snapshot_id: parent,
      removed_in: info.snapshot_id,
      removed_at: info.created_at,
      origin: info.origin ?? null,
      ...(afterGap && { at_or_before: true as const }),
    };
    for (const { name, text } of unreplaced(changes, this.#earlier)) {
      this.#makeRoom(text.size + PASSAGE_BYTES);
      // A copy, or it would keep the whole version alive.
      this.#removed.add({ name, text: text.copy(), ...removal });
    }
  }

  #makeRoom(bytes: number): void {
    this.#waitingBytes += bytes;
    for (const oldest of this.#removed) {
      if (this.#waitingBytes <= MAX_WAITING_BYTES) return;
      this.#removed.delete(oldest);
      this.#waitingBytes -= oldest.text.size + PASSAGE_BYTES;
      this.#givenUp = oldest;
    }
  }

  /** The largest so many, and how many there are. What went more than once is reported where it went last. */
  against(newest: Documents, { limit, wanted, warn }: Asked): { losses: Loss[]; count: number } {
    if (this.#givenUp) {
      const problem = `More than ${MAX_WAITING_BYTES / MB} MB was removed in all, so losses up to ${this.#givenUp.removed_in} may be missing.`;
      warn("TRUNCATED", `${problem} diff shows what a snapshot removed.`);
    }
    const isWanted = (name: string | undefined): boolean =>
      !wanted || (name !== undefined && (wanted.has(name) || isWanted(this.#nextName.get(name))));
    const lastByText = new Map<string, Loss>();
    for (const loss of [...this.#removed].reverse()) {
      const key = sha256Of(loss.text.pieces);
      if (isWanted(loss.name) && !lastByText.has(key)) lastByText.set(key, loss);
    }
    const removed = [...lastByText.values()];
    if (removed.length === 0) return { losses: [], count: 0 };
    const texts = removed.map(({ text }) => text);
    const known = Wording.common(texts, [...textsOf(newest).values()].map(plainText));
    const reported = new Wording(REMEMBERED_TEXT);
    const isGone = ({ words }: Sentence): boolean => !standsIn(known, words) && !reported.holds(words);
    const largest = (all: Loss[]): Loss[] =>
      all.sort((left, right) => right.text.size - left.text.size).slice(0, limit);
    let [losses, count]: [Loss[], number] = [[], 0];
    for (const loss of removed) {
      for (const text of [...passages(loss.text, isGone, { least: MIN_WEIGHT, bridge: MAX_BRIDGE })]) {
        reported.add(text);
        count++;
        if (losses.push({ ...loss, text }) > 2 * limit) losses = largest(losses);
      }
    }
    return { losses: largest(losses), count };
  }
}

/**
 * The passages that one snapshot removed, less those that it moved, re-wrapped or reworded.
 * `earlier` has what the snapshots before it removed, and gains what this one did.
 */
function* unreplaced(changes: TextChange[], earlier: Wording): Generator<{ name: string; text: Text }> {
  const [removed, inserted] = [partsOf(changes, removedBy), partsOf(changes, insertedBy)];
  if (sizeOf(removed) === 0) return;
  if (Math.min(sizeOf(removed), sizeOf(inserted)) > MAX_REWORDED_BYTES) {
    for (const { from, old } of editsOf(changes)) if (from !== null && old.size > 0) yield { name: from, text: old };
    return;
  }
  const kept = Wording.common(removed, inserted);
  // Only what is new can be a rewording: a like line that merely moved is not. And one in place is not another's too.
  const isFresh = ({ words }: Sentence): boolean => !kept.holds(words);
  const fresh: Text[] = [];
  for (const { old, now } of editsOf(changes)) {
    const rewords = resemblance(stringsOf(old));
    for (const text of passages(now, (sentence) => isFresh(sentence) && !rewords(sentence.words))) fresh.push(text);
  }
  const elsewhere = Wording.of(fresh.splice(0), 2);
  for (const { from, old, now, lineForLine } of editsOf(changes)) {
    if (from === null || old.size === 0) continue;
    const rewordedInPlace = resemblance(lineForLine ? stringsOf(now) : unwrappedPassages(now, isFresh));
    const isGone = ({ words }: Sentence): boolean => {
      if (words.length < MIN_WORDS) return !rewordedInPlace(words);
      if (kept.holds(words) || rewordedInPlace(words)) return false;
      // Among facts of one pattern, a like one in another place is another fact.
      if (shareKept(words, earlier.lacks(words, MIN_WORDS)) >= KEPT_IN_PATTERN) return true;
      const lacking = elsewhere.lacks(words, 2);
      return shareKept(words, lacking) < KEPT_ELSEWHERE || lacking.some((word) => word.hasDigit && !kept.holds([word]));
    };
    for (const text of passages(old, isGone, { least: MIN_WEIGHT })) yield { name: from, text };
  }
  for (const old of removed) earlier.add(old);
}

function* editsOf(
  changes: TextChange[],
): Generator<{ from: string | null; old: Text; now: Text; lineForLine: boolean }> {
  for (const change of changes) {
    for (const edit of change.edits) {
      const lineForLine = edit.before.lines === edit.after.lines;
      yield { from: change.from, old: removedBy(change, edit), now: insertedBy(change, edit), lineForLine };
    }
  }
}

/** The lines of a wrapped sentence are new together, although some of them are as they were. */
function* unwrappedPassages(text: Text, picks: (sentence: Sentence) => boolean): Generator<string> {
  for (const piece of stringsOf(text)) {
    for (const passage of passages(new Text(piece.replace(/\n(?=\p{Ll})/gu, " ")), picks)) yield passage.toString();
  }
}

/** A sentence with a number of its own, or a word that the memory no longer has at all, is not its neighbour. */
function standsIn(memory: Wording, words: Word[]): boolean {
  // In a short one, each word counts: with another name, it is another fact.
  if (words.length <= EXACT_RUN) return memory.holds(words);
  const lacking = memory.lacks(words, LONG_RUN);
  const isItsOwn = (word: Word): boolean => word.hasDigit || !memory.holds([word]);
  return shareKept(words, lacking) >= KEPT_ANYWHERE && !lacking.some(isItsOwn);
}

/** The stretches of `text` whose sentences are picked, if those weigh at `least` so much. */
function* passages(
  text: Text,
  picks: (sentence: Sentence) => boolean,
  { least = 0, bridge = 0 } = {},
): Generator<Text> {
  let open: { start: number; end: number; weight: number } | undefined;
  let passed = 0;
  const closed = (): Text[] => (open && open.weight >= least ? [text.part(open.start, open.end)] : []);
  for (const sentence of sentencesOf(text)) {
    const weight = weightOf(sentence.words);
    if (picks(sentence)) {
      open = { start: open?.start ?? sentence.start, end: sentence.end, weight: (open?.weight ?? 0) + weight };
      passed = 0;
      continue;
    }
    passed += weight;
    if (!open || passed <= bridge) continue;
    yield* closed();
    open = undefined;
  }
  yield* closed();
}
