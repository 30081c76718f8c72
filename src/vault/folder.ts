import { readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { sha256Hex } from "../crypto/hash.js";
import { bestEffort, ColonyMemoryError, fileError, ifPresent, invalidArguments, quote, systemCode } from "../errors.js";
import { MAX_FILE_BYTES } from "../limits.js";
import { flushFolder, makePrivateFolder } from "../local/private-file.js";
import { sweepStaging, withStagedFile } from "./folder-lock.js";
import { FolderPresence } from "./folder-presence.js";
import { type Condition, type ListedFile, type StoredFile, type Usage, unmeteredUsage, type Vault } from "./port.js";

/** One plain file per vault file, so that `cp` and `rsync` copy a vault. */
export class FolderVault implements Vault {
  readonly id: string;
  readonly metered = false;
  readonly #presence: FolderPresence | undefined;
  #prepared = false;

  /** With `dataDir`, it refuses to stand in for a folder that this machine has used, and that is gone. */
  constructor(
    readonly location: string,
    { dataDir, acceptLoss = false }: { dataDir?: string; acceptLoss?: boolean } = {},
  ) {
    this.id = `folder:${location}`;
    this.#presence = dataDir ? new FolderPresence(location, this.id, dataDir) : undefined;
    if (acceptLoss) this.#presence?.accept();
  }

  async get(name: string): Promise<StoredFile | null> {
    const bytes = this.#read(name);
    this.#presence?.check();
    return bytes && { content: bytes.toString(), etag: sha256Hex(bytes) };
  }

  async put(name: string, content: string, condition?: Condition, onTag?: (etag: string) => void): Promise<boolean> {
    const stored = await this.#change(name, content, (staged, path) => {
      if (condition) {
        const current = this.#read(name);
        const holds = "ifMatch" in condition ? current && sha256Hex(current) === condition.ifMatch : !current;
        if (!holds) return false;
      }
      renameSync(staged, path);
      return true;
    });
    if (stored) onTag?.(sha256Hex(content));
    return stored;
  }

  async remove(name: string): Promise<void> {
    // An empty staged file needs no free block, so a full disk can still be pruned.
    await this.#change(name, "", (_, path) => rmSync(path, { force: true }));
  }

  async list(prefix: string): Promise<ListedFile[]> {
    const files = ifPresent("list the vault folder", this.location, () =>
      readdirSync(this.location)
        .filter((name) => name.startsWith(prefix) && !name.startsWith("."))
        .flatMap((name) => {
          const stats = statSync(join(this.location, name), { throwIfNoEntry: false });
          return stats?.isFile() ? [{ name, size: stats.size, modifiedAt: stats.mtimeMs }] : [];
        }),
    );
    this.#presence?.check();
    return files ?? [];
  }

  async usage(): Promise<Usage> {
    return unmeteredUsage(await this.list(""));
  }

  #path(name: string): string {
    // Wider than our own names, as a file syncer adds spaces and brackets to them.
    if (/^\w[^/\\\0]*$/.test(name)) return join(this.location, name);
    throw invalidArguments(`${quote(name)} cannot name a file in a folder vault.`);
  }

  #read(name: string): Buffer | null {
    const path = this.#path(name);
    try {
      if (statSync(path).size <= 16 * MAX_FILE_BYTES) return readFileSync(path);
    } catch (error) {
      if (systemCode(error) === "ENOENT") return null;
      const failure = fileError("read", path, error);
      if (systemCode(error) !== "EACCES" || bestEffort(() => statSync(path).uid) !== 0) throw failure;
      throw failure.retold(`${failure.message} It belongs to root: take the folder back with sudo chown -R.`);
    }
    throw new ColonyMemoryError(
      "INTEGRITY_FAILED",
      `${quote(name)} is far larger than any file of ours. Move it away.`,
    );
  }

  async #change<T>(name: string, content: string, commit: (staged: string, path: string) => T): Promise<T> {
    const path = this.#path(name);
    this.#presence?.check();
    try {
      if (!this.#prepared) {
        makePrivateFolder(this.location);
        // The parent may not be ours to open.
        bestEffort(() => flushFolder(dirname(this.location)));
        sweepStaging(this.location);
        this.#prepared = true;
      }
      const result = await withStagedFile(this.location, content, (staged) => commit(staged, path));
      flushFolder(this.location);
      this.#presence?.accept();
      return result;
    } catch (error) {
      throw fileError("write", path, error);
    }
  }
}
