import { join } from "node:path";
import * as z from "zod/mini";
import { shortHash } from "../../crypto/hash.js";
import { fileError } from "../../errors.js";
import { objectIn, writePrivateFile } from "../../local/private-file.js";
import type { Vault } from "../../vault/port.js";
import type { Repository } from "../store.js";

const entrySchema = z.object({
  /** The root that was put there, by its hash. It need not be decrypted again, which a new secret could not do. */
  root: z.optional(
    z.object({ sha256: z.string(), epoch: z.string(), generation: z.int(), commit: z.optional(z.string()) }),
  ),
  /** The format 1 snapshots that both vaults held. */
  ids: z.array(z.string()),
});

export type Entry = z.output<typeof entrySchema>;

/** What this machine last copied of one label between two vaults. Without it a copy is more cautious, never less. */
export class Ledger {
  readonly #path: string;

  constructor(
    private readonly source: Repository,
    destination: Vault,
    label: string,
  ) {
    const name = shortHash(JSON.stringify([source.vault.id, destination.id, label]));
    this.#path = join(source.dataDir, "copies", name);
  }

  read(): Entry {
    return entrySchema.safeParse(objectIn(this.#path)).data ?? { ids: [] };
  }

  write(entry: Entry): void {
    try {
      writePrivateFile(this.#path, JSON.stringify(entry));
    } catch (error) {
      this.source.warn(
        "COPY_NOT_NOTED",
        `${fileError("write", this.#path, error).message} The next copy may be refused.`,
      );
    }
  }
}
