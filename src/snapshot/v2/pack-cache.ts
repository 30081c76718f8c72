import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { sha256Hex } from "../../crypto/hash.js";
import { MB } from "../../limits.js";
import { bestEffort, writePrivateFile } from "../../local/private-file.js";
import type { Repository } from "../store.js";

/** For all vaults and labels together. */
const MAX_CACHE_BYTES = 256 * MB;
const ROOT = "root";

/** One label's files exactly as the vault holds them, so as encrypted as they are there. Failures only cost speed. */
export class PackCache {
  readonly #folder: string;
  #grown = false;

  constructor(
    { cacheDir, vault }: Pick<Repository, "cacheDir" | "vault">,
    label: string,
    private readonly maxBytes = MAX_CACHE_BYTES,
  ) {
    this.#folder = join(cacheDir, "packs", sha256Hex(`${vault.id}\n${label}`).slice(0, 32));
  }

  names(): string[] {
    return bestEffort(() => readdirSync(this.#folder)) ?? [];
  }

  get(name: string): string | undefined {
    return bestEffort(() => readFileSync(join(this.#folder, name), "latin1"));
  }

  put(name: string, content: string): void {
    bestEffort(() => writePrivateFile(join(this.#folder, name), content));
    this.#grown ||= name !== ROOT;
  }

  /** The last root seen. Only a repair reads it. */
  root(): string | undefined {
    return this.get(ROOT);
  }

  /** Keeps this root, and drops every pack but `packs`. False if something stale could not be removed. */
  follow(root: string, packs: string[]): boolean {
    const kept = new Set([ROOT, ...packs]);
    if (this.root() !== root) this.put(ROOT, root);
    if (this.root() !== root) kept.delete(ROOT);
    for (const name of this.names()) if (!kept.has(name)) bestEffort(() => rmSync(join(this.#folder, name)));
    this.trim();
    return this.names().every((name) => kept.has(name));
  }

  /** Drops the oldest packs of any label until the cache is within its bound. */
  trim(): void {
    if (!this.#grown) return;
    this.#grown = false;
    bestEffort(() => {
      const top = dirname(this.#folder);
      const files = readdirSync(top, { recursive: true, encoding: "utf8" }).flatMap((name) => {
        const stats = statSync(join(top, name), { throwIfNoEntry: false });
        // Roots go last, since one may be the only copy of a tail.
        return stats?.isFile()
          ? [{ name, size: stats.size, age: name.endsWith(ROOT) ? 0 : Date.now() - stats.mtimeMs + 1 }]
          : [];
      });
      let total = 0;
      for (const { name, size } of files.sort((left, right) => left.age - right.age)) {
        total += size;
        if (total > this.maxBytes) rmSync(join(top, name), { force: true });
      }
    });
  }
}
