// Which of a sync's writes were done, for the sync after a kill. A file's content cannot tell: the agent may since have
// removed just what arrived.

import { appendFileSync, existsSync, statSync, truncateSync } from "node:fs";
import { bestEffort } from "../errors.js";
import { type Stamp, statsIfAny, versionOf } from "../files/fingerprint.js";
import { textIn } from "../local/private-file.js";

export interface Replacement {
  name: string;
  path: string;
  /** What is renamed to `path`. A deletion has none. */
  staged?: string | undefined;
}

type Entry = Replacement & { was: Stamp };

/** A line for each write: begun before it, and ended after. Where one is missing, only the content is left to go by. */
export class Journal {
  constructor(private readonly path: string) {}

  record(replacement: Replacement, write: () => void): void {
    const size = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    const entry: Entry = { ...replacement, was: versionOf(statsIfAny(replacement.path)) };
    try {
      this.#append(JSON.stringify(entry));
      write();
    } catch (error) {
      bestEffort(() => truncateSync(this.path, size));
      throw error;
    }
    bestEffort(() => this.#append("\n"));
  }

  /** The names that were surely written. */
  written(): string[] {
    const lines = (textIn(this.path) ?? "").split("\n");
    return lines.flatMap((line, index) => {
      const entry: Entry | undefined = bestEffort(() => JSON.parse(line));
      if (!entry || (entry.staged && existsSync(entry.staged))) return [];
      const hasEnded = index < lines.length - 1;
      return hasEnded || (entry.staged && versionOf(statsIfAny(entry.path)) !== entry.was) ? entry.name : [];
    });
  }

  #append(text: string): void {
    appendFileSync(this.path, text, { mode: 0o600 });
  }
}
