import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { sha256Hex, shortHash } from "../../crypto/hash.js";
import { bestEffort } from "../../errors.js";
import { parseObject } from "../../format/json.js";
import type { Root } from "../../format/v2/root.js";
import { packsOf } from "../../format/v2/section.js";
import { MB } from "../../limits.js";
import { entriesOf, writePrivateFile } from "../../local/private-file.js";
import type { Usage } from "../../vault/port.js";
import { VERSION } from "../../version.js";
import type { Repository } from "../store.js";

/** For all vaults and labels together. */
const MAX_CACHE_BYTES = 256 * MB;
const ROOT = "root";
const LAST_WRITE = "last-write";
const STAMPS = "stamps";
/** No label holds a dot. */
const STRANDED = ".stranded";

export interface LastWrite {
  content: string;
  etag: string;
  usage: Usage | null;
}

type Place = Pick<Repository, "cacheDir" | "vault">;

const topFolder = ({ cacheDir }: Place): string => join(cacheDir, "packs");
const vaultFolder = (place: Place): string => join(topFolder(place), shortHash(place.vault.id));
const remove = (path: string): void => bestEffort(() => rmSync(path, { recursive: true, force: true }));

/** Another release may judge the same files otherwise, as secrets for one. */
const stampsKey = (root: string): string => `${VERSION} ${sha256Hex(root)}`;

export function cachedLabels(place: Place): string[] {
  return entriesOf(vaultFolder(place)).filter((name) => !name.endsWith(STRANDED));
}

/** One label's files exactly as the vault holds them, so as encrypted as they are there. Failures only cost speed. */
export class PackCache {
  readonly #folder: string;
  #grown = false;

  constructor(
    private readonly place: Place,
    private readonly label: string,
    private readonly maxBytes = MAX_CACHE_BYTES,
  ) {
    this.#folder = join(vaultFolder(place), label);
  }

  /** What the cache held when the vault turned out to have lost it. It waits for a repair. */
  get stranded(): PackCache {
    return new PackCache(this.place, this.label + STRANDED);
  }

  get(name: string): string | undefined {
    return bestEffort(() => readFileSync(join(this.#folder, name), "latin1"));
  }

  has(name: string): boolean {
    return existsSync(join(this.#folder, name));
  }

  put(name: string, content: string): void {
    bestEffort(() => writePrivateFile(join(this.#folder, name), content));
    this.#grown ||= name !== ROOT && content !== "";
  }

  /** The cached root, if this machine wrote it and learnt its tag. */
  lastWrite(): LastWrite | undefined {
    const { sha256, etag, quota, free } = parseObject(this.get(LAST_WRITE) ?? "") ?? {};
    const content = typeof etag === "string" ? this.root() : undefined;
    if (content === undefined || sha256 !== sha256Hex(content)) return undefined;
    const metered = typeof quota === "number" && typeof free === "number";
    const usage = metered
      ? { quota_bytes: quota, available_bytes: free, used_bytes: quota - free, file_count: 0 }
      : null;
    return { content, etag: String(etag), usage };
  }

  noteWrite({ content, etag, usage }: LastWrite): void {
    const note = { sha256: sha256Hex(content), etag, quota: usage?.quota_bytes, free: usage?.available_bytes };
    bestEffort(() => writePrivateFile(join(this.#folder, LAST_WRITE), JSON.stringify(note)));
  }

  /** The stamps of the files from which this root's newest snapshot was read, in the order of its names. */
  stamps(root: string): unknown[] {
    const { of, stamps } = parseObject(this.get(STAMPS) ?? "") ?? {};
    return of === stampsKey(root) && Array.isArray(stamps) ? stamps : [];
  }

  noteStamps(root: string, stamps: (string | undefined)[]): void {
    bestEffort(() => writePrivateFile(join(this.#folder, STAMPS), JSON.stringify({ of: stampsKey(root), stamps })));
  }

  /** The last root seen. */
  root(): string | undefined {
    return this.get(ROOT);
  }

  /** Keeps this root, and drops every pack that it does not name. False if something stale could not be removed. */
  follow(content: string, { epoch, sections, aside }: Root): boolean {
    const kept = new Set([ROOT, LAST_WRITE, epoch, ...packsOf(sections).map((pack) => pack.name), ...aside]);
    if (this.root() !== content) this.put(ROOT, content);
    if (this.root() !== content) kept.delete(ROOT);
    if (this.get(epoch) === undefined) this.put(epoch, "");
    for (const name of entriesOf(this.#folder)) if (!kept.has(name)) remove(join(this.#folder, name));
    this.evict();
    return entriesOf(this.#folder).every((name) => kept.has(name));
  }

  strand(): void {
    this.stranded.clear();
    bestEffort(() => renameSync(this.#folder, this.#folder + STRANDED));
  }

  clear(): void {
    remove(this.#folder);
  }

  /** Removes this label's stranded files, and its cache under another name of the same vault, such as an earlier API key. */
  clearOtherCopies({ epoch, replaces }: Root): boolean {
    const top = topFolder(this.place);
    const twins = entriesOf(top)
      .map((vault) => join(top, vault, this.label))
      .filter((folder) => [epoch, ...replaces].some((one) => existsSync(join(folder, one))));
    const doomed = [...twins, this.#folder]
      .flatMap((folder) => [folder, folder + STRANDED])
      .filter((folder) => folder !== this.#folder);
    doomed.forEach(remove);
    return !doomed.some(existsSync);
  }

  /** Drops the oldest packs of any label until the cache is within its bound. */
  evict(): void {
    if (!this.#grown) return;
    this.#grown = false;
    bestEffort(() => {
      const top = topFolder(this.place);
      const files = readdirSync(top, { recursive: true, encoding: "utf8" }).flatMap((name) => {
        const stats = statSync(join(top, name), { throwIfNoEntry: false });
        if (!stats?.isFile() || stats.size === 0) return [];
        // Roots go last, since one may be the only copy of a tail.
        return [{ name, size: stats.size, age: name.endsWith(ROOT) ? -Infinity : -stats.mtimeMs }];
      });
      let total = 0;
      for (const { name, size } of files.sort((left, right) => left.age - right.age || 0)) {
        total += size;
        if (total > this.maxBytes) remove(join(top, name));
      }
    });
  }
}
