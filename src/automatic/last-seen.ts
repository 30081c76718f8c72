import { join } from "node:path";
import { expandPath } from "../config/paths.js";
import { shortHash } from "../crypto/hash.js";
import { bestEffort } from "../errors.js";
import { realLocation } from "../files/paths.js";
import { objectIn, writePrivateFile } from "../local/private-file.js";
import type { Repository } from "../repository/store.js";

interface Note {
  snapshotId: string | undefined;
  /** The snapshots that automatic backups of the folder have pinned. */
  pins: string[];
}

/**
 * The last snapshot of a label that a folder was backed up as, restored from or synced with. Losing the note costs one needless
 * warning and pin, so a failure to keep it stops nothing.
 */
export class LastSeen {
  readonly #path: string;

  /** Without a folder: what this machine last stored as documents. */
  constructor({ vault, dataDir }: Pick<Repository, "vault" | "dataDir">, label: string, folder?: string) {
    const place = folder && bestEffort(() => realLocation(expandPath(folder)));
    const key = shortHash([vault.id, label, place ?? ""].join("\n"));
    this.#path = join(dataDir, "seen", `${key}.json`);
  }

  read(): Note {
    const { snapshot_id: id, pins } = objectIn(this.#path);
    return {
      snapshotId: typeof id === "string" ? id : undefined,
      pins: Array.isArray(pins) ? pins.filter((pin) => typeof pin === "string") : [],
    };
  }

  note(change: Partial<Note>): void {
    const before = this.read();
    const { snapshotId, pins } = { ...before, ...change };
    if (snapshotId === before.snapshotId && pins === before.pins) return;
    bestEffort(() => writePrivateFile(this.#path, JSON.stringify({ snapshot_id: snapshotId, pins })));
  }
}
