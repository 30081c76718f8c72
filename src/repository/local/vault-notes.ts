import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bestEffort, ColonyMemoryError, fileError, quote, systemCode } from "../../errors.js";
import { parseObject } from "../../format/json.js";
import type { Root } from "../../format/v2/root.js";
import { entriesOf, writePrivateFile } from "../../local/private-file.js";
import { notesFolder } from "../../vault/port.js";
import type { Repository } from "../store.js";

export interface SeenRoot {
  epoch: string;
  generation: number;
  commit: string;
}

const SEEN = ".seen";
const PROVEN = "honours-conditions";

/** What this machine knows of one vault: the newest trusted root of each label, and that conditions work. */
export class VaultNotes {
  readonly #folder: string;

  constructor(private readonly repository: Repository) {
    this.#folder = notesFolder(repository.dataDir, repository.vault.id);
  }

  get conditionsProven(): boolean {
    return existsSync(join(this.#folder, PROVEN));
  }

  /** Once per vault: writes a file again under a false condition, which must be refused. */
  async proveConditions(name: string, content: string): Promise<boolean> {
    if (this.conditionsProven) return true;
    if (await this.repository.vault.put(name, content, { ifMatch: '"never-a-tag"' })) return false;
    bestEffort(() => writePrivateFile(join(this.#folder, PROVEN), ""));
    return true;
  }

  seenLabels(): string[] {
    const names = entriesOf(this.#folder).filter((name) => name.endsWith(SEEN));
    return names.map((name) => name.slice(0, -SEEN.length));
  }

  seen(label: string): SeenRoot | undefined {
    try {
      const { epoch, generation, commit } = parseObject(readFileSync(this.#path(label), "utf8")) ?? {};
      if (typeof epoch === "string" && typeof generation === "number" && typeof commit === "string") {
        return { epoch, generation, commit };
      }
    } catch (error) {
      if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return undefined;
    }
    this.#warn(`${quote(this.#path(label))} cannot be read.`);
    return undefined;
  }

  remember({ label, epoch, generation, commits }: Root): void {
    const commit = commits.at(-1);
    const seen = this.seen(label);
    if (commit === undefined || (seen?.epoch === epoch && seen.generation >= generation)) return;
    try {
      // Synced only when it is new: losing an update to a power cut leaves the older note.
      writePrivateFile(this.#path(label), JSON.stringify({ epoch, generation, commit }), { durable: !seen });
    } catch (error) {
      this.#warn(fileError("write", this.#path(label), error).message);
    }
  }

  /** Throws if `root` is older than `seen`, unless the user accepts that. `seen` must be read before the root is. */
  checkRollback(label: string, seen: SeenRoot | undefined, root: Root | undefined): void {
    if (!seen || (root && succeeds(root, seen))) return;
    if (this.repository.acceptRollback) {
      rmSync(this.#path(label), { force: true });
      return;
    }
    const state = root ? "is not the one that this machine saw last, nor a later one" : "has vanished";
    throw new ColonyMemoryError(
      "ROLLBACK_DETECTED",
      `The root of ${quote(label)} ${state} (it saw generation ${seen.generation}). ` +
        `${root ? "" : "Run verify with repair to rebuild it. "}If that is intended, run a command with --accept-rollback.`,
    );
  }

  #path(label: string): string {
    return join(this.#folder, label + SEEN);
  }

  #warn(problem: string): void {
    this.repository.warn("ROLLBACK_UNCHECKED", `${problem} A rollback of the vault may go unnoticed.`);
  }
}

export function succeeds(root: Root, seen: SeenRoot): boolean {
  return root.epoch === seen.epoch ? continues(root, seen.generation, seen.commit) : root.replaces.includes(seen.epoch);
}

/** Whether a root follows from that commit of its epoch, as far as it remembers. */
export function continues(root: Root, generation: number, commit: string | undefined): boolean {
  return root.generation >= generation && (commitAt(root, generation) ?? commit) === commit;
}

/** The id of the commit that made that generation, if the root still lists it. */
export function commitAt({ commits, generation }: Root, wanted: number): string | undefined {
  return commits[commits.length - 1 - (generation - wanted)];
}
