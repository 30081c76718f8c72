import { existsSync, opendirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bestEffort, ColonyMemoryError, ifPresent } from "../errors.js";
import { COMMON_PREFIX } from "../format/names.js";
import { writePrivateFile } from "../local/private-file.js";
import { notesFolder } from "./port.js";

/** The second is what release 0.2.0 noted of a vault that it had written to. */
const NOTES = ["held-files", "honours-conditions"] as const;

/**
 * A folder on a disk that is not mounted is missing, or is a bare mount point. It looks like a vault that is yet to
 * be begun, so this machine notes which folders have held our files.
 */
export class FolderPresence {
  readonly #notes: string;

  constructor(
    private readonly folder: string,
    vaultId: string,
    dataDir: string,
  ) {
    this.#notes = notesFolder(dataDir, vaultId);
  }

  /** Throws if the folder has held our files, and holds none. */
  check(): void {
    // Read first, as another process writes its note only after its file.
    const noted = this.#isNoted();
    const present = this.#holdsOurs();
    if (present && !noted) this.#note();
    if (present || !noted) return;
    const state = existsSync(this.folder) ? "holds no backup" : "does not exist";
    throw new ColonyMemoryError(
      "VAULT_UNAVAILABLE",
      `The vault folder ${JSON.stringify(this.folder)} ${state}, though this machine has seen backups there. ` +
        "Plug in or mount its disk. To begin a new vault in its place, run a command with --accept-rollback.",
    );
  }

  /** Takes the folder as it is now: after a change of our own, or when the user accepts its loss. */
  accept(): void {
    if (!this.#holdsOurs()) for (const name of NOTES) bestEffort(() => rmSync(join(this.#notes, name)));
    else if (!this.#isNoted()) this.#note();
  }

  #isNoted(): boolean {
    return NOTES.some((name) => existsSync(join(this.#notes, name)));
  }

  #note(): void {
    bestEffort(() => writePrivateFile(join(this.#notes, NOTES[0]), ""));
  }

  #holdsOurs(): boolean {
    const holds = ifPresent("list the vault folder", this.folder, () => {
      const entries = opendirSync(this.folder);
      try {
        for (let entry = entries.readSync(); entry; entry = entries.readSync()) {
          if (entry.name.startsWith(COMMON_PREFIX)) return true;
        }
        return false;
      } finally {
        entries.closeSync();
      }
    });
    return holds ?? false;
  }
}
