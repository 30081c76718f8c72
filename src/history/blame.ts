import type { Origin } from "../format/origin.js";
import type { Text } from "../text/text.js";
import { linesOf } from "../text/utf8.js";
import { Credits } from "./credits.js";
import { type Step, traceOf } from "./steps.js";

interface Author {
  snapshot_id: string;
  created_at: string;
  origin: Origin | null;
  /** Snapshots just before this one are gone, and any of them may have brought the line. */
  at_or_before?: true;
}

export interface BlamedLine extends Author {
  line: number;
  text: Text;
}

/** Who brought each line, as of the last step that was added. */
export class Authorship {
  readonly #credits = new Credits();
  readonly #authors: Author[] = [];

  add(step: Step): void {
    const { snapshot_id, created_at, origin = null } = step.info;
    if (step.parent !== undefined) this.#credits.apply(this.#authors.length, traceOf(step));
    this.#authors.push({ snapshot_id, created_at, origin, ...(step.afterGap && { at_or_before: true }) });
  }

  /** Of a file's plain text. Lines count from 1. */
  *linesOf(name: string, plain: Text): Generator<BlamedLine> {
    let line = 0;
    for (const text of linesOf(plain)) {
      const author = this.#authors[this.#credits.of(name, line++)];
      if (author) yield { line, text, ...author };
    }
  }
}
