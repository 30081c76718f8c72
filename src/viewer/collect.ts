import { shortId } from "../format/names.js";
import { detached, removedBy, type TracedChange } from "../history/change.js";
import { Losses } from "../history/losses.js";
import { plainText, type Step, traceOf } from "../history/steps.js";
import { MB } from "../limits.js";
import type { PageData, PageSnapshot } from "./data.js";

/** Beside the newest files, which it always holds, a page has room for so much history. */
const MAX_HISTORY_BYTES = 16 * MB;
const MAX_SNAPSHOTS = 5000;
const MAX_LOSSES = 200;
const MAX_LOSS_LENGTH = 4000;
/** About what a change, an edit or a move takes in the page, without its text. */
const ENTRY_BYTES = 120;

type History = Omit<PageData, "label" | "writtenAt" | "health">;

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
      changes: (tooLarge ? [] : changes).map((change) => ({
        ...withoutText(change),
        edits: change.edits.map((edit) => ({ ...edit, removed: detached(removedBy(change, edit)) })),
      })),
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
  history(newest: Step): History {
    const losses = this.#losses.against(newest.documents);
    const limits = `${MAX_HISTORY_BYTES / MB} MB of changes and ${MAX_SNAPSHOTS.toLocaleString("en")} snapshots`;
    return {
      files: Array.from(newest.documents, ([name, document]) => [name, plainText(document)]),
      snapshots: this.#kept.map(({ snapshot }) => snapshot),
      omitted: this.#omitted,
      cutTo: this.#omitted > 0 ? limits : null,
      losses: losses.slice(0, MAX_LOSSES).map(({ name, text, removed_in }) => ({
        name,
        text: text.length > MAX_LOSS_LENGTH ? `${text.slice(0, MAX_LOSS_LENGTH).toWellFormed()}…` : text,
        removedIn: removed_in,
      })),
      moreLosses: Math.max(0, losses.length - MAX_LOSSES),
    };
  }
}

function withoutText({ before: _, after: __, ...change }: TracedChange & { before: string; after: string }) {
  return change;
}

function bytesFor(changes: readonly TracedChange[]): number {
  let bytes = 0;
  for (const { edits, moves } of changes) {
    bytes += ENTRY_BYTES * (1 + edits.length + moves.length);
    for (const { before } of edits) bytes += before.end - before.start;
  }
  return bytes;
}
