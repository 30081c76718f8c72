import type { Warn } from "../errors.js";
import { textsOf } from "../format/documents.js";
import { shortId } from "../format/names.js";
import type { TracedChange } from "../history/change.js";
import { Losses } from "../history/losses.js";
import type { Traced } from "../history/moves.js";
import { type Step, traceOf, type Version } from "../history/steps.js";
import { plainPart, plainText, removedBy } from "../history/text-change.js";
import { MB } from "../limits.js";
import type { Span } from "../text/edits.js";
import type { Text } from "../text/text.js";
import { startOf, stringLength } from "../text/utf8.js";
import type { PageChange, PageData, PageSnapshot } from "./data.js";

/** Beside the newest files, which it always holds, a page has room for so much history. */
const MAX_HISTORY_BYTES = 16 * MB;
const MAX_SNAPSHOTS = 5000;
const MAX_LOSSES = 200;
const MAX_LOSS_BYTES = 4000;
/** About what a change, an edit or a move takes in the page, without its text. */
const ENTRY_BYTES = 120;

/** A page's data with its files undecoded, since as strings they could take twice as much again. */
export type Collected = Omit<PageData, "files"> & { files: [name: string, text: Text][] };

type History = Omit<Collected, "label" | "writtenAt" | "health">;

/** Gathers a page's history from the oldest snapshot on, and lets the oldest go when it is full. */
export class Collector {
  readonly #kept: { snapshot: PageSnapshot; bytes: number }[] = [];
  readonly #losses = new Losses();
  #bytes = 0;
  #omitted = 0;

  add(step: Step): void {
    const { info } = step;
    const { changes, side, merged } = traceOf(step);
    const bytes = bytesFor(changes) + bytesFor(merged ?? []);
    const tooLarge = bytes > MAX_HISTORY_BYTES;
    const snapshot: PageSnapshot = {
      id: info.snapshot_id,
      shortId: shortId(info.snapshot_id),
      time: info.created_at,
      origin: info.origin ?? {},
      message: info.message,
      pinned: info.pinned,
      pinReason: info.pin_reason ?? null,
      afterGap: step.afterGap,
      bytes: info.byte_size,
      side,
      tooLarge,
      changes: tooLarge ? [] : changes.map(pageChangeOf),
      merged: tooLarge ? undefined : merged?.map(withoutText),
    };
    // There is no stepping back past changes that were left out.
    while (this.#kept.length >= MAX_SNAPSHOTS || (this.#kept.length > 0 && this.#bytes + bytes > MAX_HISTORY_BYTES)) {
      this.#bytes -= this.#kept.shift()?.bytes ?? 0;
      this.#omitted++;
    }
    this.#kept.push({ snapshot, bytes: tooLarge ? 0 : bytes });
    this.#bytes += tooLarge ? 0 : bytes;
    this.#losses.add(step);
  }

  /** `newest` is the last step that was added. */
  history(newest: Version, warn: Warn): History {
    const { losses, count } = this.#losses.against(newest.documents, { limit: MAX_LOSSES, warn });
    const limits = `${MAX_HISTORY_BYTES / MB} MB of changes and ${MAX_SNAPSHOTS.toLocaleString("en")} snapshots`;
    return {
      files: Array.from(textsOf(newest.documents), ([name, text]) => [name, plainText(text)]),
      snapshots: this.#kept.map(({ snapshot }) => snapshot),
      omitted: this.#omitted,
      cutTo: this.#omitted > 0 ? limits : null,
      losses: losses.map(({ name, text, removed_in }) => ({
        name,
        text: startOf(text, MAX_LOSS_BYTES),
        removedIn: removed_in,
      })),
      moreLosses: count - losses.length,
    };
  }
}

function withoutText({ before: _, after: __, ...change }: Traced): TracedChange {
  return change;
}

function pageChangeOf(change: Traced): PageChange {
  const [inBefore, inAfter] = [spansInString(change.before), spansInString(change.after)];
  const edits = change.edits.map((edit) => ({
    before: inBefore(edit.before),
    after: inAfter(edit.after),
    removed: removedBy(change, edit).toString(),
  }));
  return { ...withoutText(change), edits };
}

/** The page holds each text as a string. This gives the spans of its bytes, in order, as spans of that. */
function spansInString(text: Text): (span: Span) => Span {
  let [bytes, units] = [0, 0];
  const offsetOf = (at: number): number => {
    for (const piece of plainPart(text, bytes, at).pieces) units += stringLength(piece);
    bytes = at;
    return units;
  };
  return (span) => ({ ...span, start: offsetOf(span.start), end: offsetOf(span.end) });
}

function bytesFor(changes: readonly TracedChange[]): number {
  let bytes = 0;
  for (const { edits, moves } of changes) {
    bytes += ENTRY_BYTES * (1 + edits.length + moves.length);
    for (const { before } of edits) bytes += before.end - before.start;
  }
  return bytes;
}
