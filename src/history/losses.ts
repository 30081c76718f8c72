// A sentence is lost if the snapshot that removed it put nothing like it anywhere, and the newest memory lacks it too.
import type { Documents } from "../format/documents.js";
import type { Origin } from "../format/origin.js";
import { detached, insertedBy, partsOf, removedBy, type TextChange } from "./change.js";
import { plainText, type Step } from "./steps.js";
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

export interface Loss {
  name: string;
  text: string;
  /** The last snapshot that had it. */
  snapshot_id: string;
  removed_in: string;
  removed_at: string;
  /** Of the snapshot that removed it. */
  origin: Origin | null;
  /** Snapshots just before that one are gone, and any of them may have removed it. */
  at_or_before?: true;
}

export class Losses {
  readonly #removed: Loss[] = [];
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
    for (const { name, text } of unreplaced(changes, this.#earlier))
      this.#removed.push({ name, text: detached(text), ...removal });
  }

  /** Largest first. What went more than once is reported where it went last. `wanted` may hold a file's later name. */
  against(newest: Documents, wanted?: ReadonlySet<string>): Loss[] {
    const isWanted = (name: string | undefined): boolean =>
      !wanted || (name !== undefined && (wanted.has(name) || isWanted(this.#nextName.get(name))));
    const lastByText = new Map<string, Loss>();
    for (const loss of this.#removed.toReversed()) {
      if (isWanted(loss.name) && !lastByText.has(loss.text)) lastByText.set(loss.text, loss);
    }
    if (lastByText.size === 0) return [];
    const known = Wording.common([...lastByText.keys()], [...newest.values()].map(plainText));
    const reported = new Wording(REMEMBERED_TEXT);
    const isGone = ({ words }: Sentence): boolean => !standsIn(known, words) && !reported.holds(words);
    const losses = [...lastByText.values()].flatMap((loss) => {
      const texts = passages(loss.text, isGone, { least: MIN_WEIGHT, bridge: MAX_BRIDGE });
      for (const text of texts) reported.add(text);
      return texts.map((text) => ({ ...loss, text }));
    });
    return losses.sort((left, right) => right.text.length - left.text.length);
  }
}

/**
 * The passages that one snapshot removed, less those that it moved, re-wrapped or reworded.
 * `earlier` has what the snapshots before it removed, and gains what this one did.
 */
function* unreplaced(changes: TextChange[], earlier: Wording): Generator<{ name: string; text: string }> {
  const edits = changes.flatMap((change) =>
    change.edits.map((edit) => ({
      old: removedBy(change, edit),
      now: insertedBy(change, edit),
      from: change.from,
      lineForLine: edit.before.lines === edit.after.lines,
    })),
  );
  if (edits.every(({ old }) => old === "")) return;
  const kept = Wording.common(partsOf(changes, removedBy), partsOf(changes, insertedBy));
  // Only what is new can be a rewording: a like line that merely moved is not. And one in place is not another's too.
  const isFresh = ({ words }: Sentence): boolean => !kept.holds(words);
  const elsewhere = Wording.of(
    edits.flatMap(({ old, now }) => {
      const rewords = resemblance(old);
      return passages(now, (sentence) => isFresh(sentence) && !rewords(sentence.words));
    }),
    2,
  );
  for (const { from, old, now, lineForLine } of edits) {
    if (from === null || old === "") continue;
    const rewordedInPlace = resemblance(lineForLine ? now : passages(unwrapped(now), isFresh).join("\n"));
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
  for (const { old } of edits) earlier.add(old);
}

/** The lines of a wrapped sentence are new together, although some of them are as they were. */
const unwrapped = (text: string): string => text.replace(/\n(?=\p{Ll})/gu, " ");

/** A sentence with a number of its own, or a word that the memory no longer has at all, is not its neighbour. */
function standsIn(memory: Wording, words: Word[]): boolean {
  // In a short one, each word counts: with another name, it is another fact.
  if (words.length <= EXACT_RUN) return memory.holds(words);
  const lacking = memory.lacks(words, LONG_RUN);
  const isItsOwn = (word: Word): boolean => word.hasDigit || !memory.holds([word]);
  return shareKept(words, lacking) >= KEPT_ANYWHERE && !lacking.some(isItsOwn);
}

/** The stretches of `text` whose sentences are picked, if those weigh at `least` so much. */
function passages(text: string, picks: (sentence: Sentence) => boolean, { least = 0, bridge = 0 } = {}): string[] {
  const found: string[] = [];
  let open: { start: number; end: number; weight: number } | undefined;
  let passed = 0;
  const close = (): void => {
    if (open && open.weight >= least) found.push(text.slice(open.start, open.end).trim());
    open = undefined;
  };
  for (const sentence of sentencesOf(text)) {
    const weight = weightOf(sentence.words);
    if (picks(sentence)) {
      open = { start: open?.start ?? sentence.start, end: sentence.end, weight: (open?.weight ?? 0) + weight };
      passed = 0;
    } else {
      passed += weight;
      if (passed > bridge) close();
    }
  }
  close();
  return found;
}
