import { bestEffort, hasCode, ignoreBadData, isOutOfMemory, quote } from "../../errors.js";
import { unseal } from "../../format/v2/envelope.js";
import { damaged } from "../../format/v2/framing.js";
import { allInFormat2, implyRoot, newEpoch, rootName } from "../../format/v2/names.js";
import { decodeRoot, emptyRoot, rootSubject } from "../../format/v2/root.js";
import { packsOf } from "../../format/v2/section.js";
import { sizeOf } from "../../limits.js";
import { whileWaiting } from "../../local/waiting.js";
import { freeBytesOf, type ListedFile, type StoredFile, type Usage } from "../../vault/port.js";
import { listLabel } from "../listing.js";
import { type LastWrite, PackCache } from "../local/pack-cache.js";
import { continues, succeeds, VaultNotes } from "../local/vault-notes.js";
import { type Repository, tooManyWriters } from "../store.js";
import { HeldRuns } from "./held-runs.js";
import { History, isFalseSignature, type Kept, type Reading, rootless } from "./history.js";
import type { Prepared } from "./plan.js";
import { Outdated } from "./read-run.js";

const MAX_READS = 8;

/** One action's dealings with one label: its root as last read or written, checked for trust and for rollback. */
export class Session {
  readonly cache: PackCache;
  readonly notes: VaultNotes;
  /** The user's word that an unsigned or foreign root is theirs. */
  readonly adopting: boolean;
  readonly #kept: Kept;
  #listing: Promise<ListedFile[]> | undefined;
  #history: Promise<History> | undefined;
  #usage: Promise<Usage | null> | undefined;
  /** The cached root, decoded. Most readings find the same one, and its work carries over. */
  #cached: { content: string; history: Promise<History | undefined> } | undefined;

  /** `listing`, if the caller is making one anyway, saves a request. */
  constructor(
    readonly repository: Repository,
    readonly label: string,
    { listing, adopting = false }: { listing?: Promise<ListedFile[]> | undefined; adopting?: boolean } = {},
  ) {
    this.cache = new PackCache(repository, label);
    this.#kept = { runs: new HeldRuns(), cache: this.cache };
    this.notes = new VaultNotes(repository);
    this.adopting = adopting;
    this.#listing = listing;
  }

  /** Whoever signed it. */
  unchecked(): Promise<History> {
    this.#history ??= this.#read();
    return this.#history;
  }

  async history(): Promise<History> {
    const history = await this.unchecked();
    const { file, trusted, claim } = history.reading;
    const { keys, warn } = this.repository;
    if (isFalseSignature(trusted)) throw trusted;
    if (file && !trusted && keys.enforced && !this.adopting) await keys.check(claim, warn);
    return history;
  }

  /** Runs `work` again, on a new reading, if a commit took its packs away. */
  async retrying<T>(work: () => Promise<T>): Promise<T> {
    for (let attempt = 0; attempt < MAX_READS; attempt++) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Outdated)) throw error;
        this.forget();
      }
    }
    throw tooManyWriters(this.label);
  }

  /** The next call reads the label again, with this listing if there is one. */
  forget(listing?: ListedFile[]): void {
    this.#history = undefined;
    if (!listing) this.#usage = undefined;
    this.#listing = listing && Promise.resolve(listing.filter(({ name }) => name !== rootName(this.label)));
  }

  /** Null where there is no quota. Advice only, so a failure to get it stops nothing. */
  usage(): Promise<Usage | null> {
    const { vault } = this.repository;
    this.#usage ??= vault.metered ? vault.usage().catch(() => null) : Promise.resolve(null);
    return this.#usage;
  }

  async freeBytes(): Promise<number> {
    return freeBytesOf(await this.usage());
  }

  list(): Promise<ListedFile[]> {
    return listLabel(this.repository.vault, this.label);
  }

  /** This machine's last write, if the label is unread and the vault will check that write's tag. */
  lastWrite(): LastWrite | undefined {
    return !this.#history && this.notes.conditionsProven ? this.cache.lastWrite() : undefined;
  }

  /** The label as the cache has it. Only the vault can tell whether that still holds. */
  async presume(): Promise<History | undefined> {
    const content = this.cache.root();
    const cached = content === undefined ? undefined : await this.#fromCache(content);
    if (!cached || !this.#accepts(cached.reading)) return undefined;
    const seen = this.notes.seen(this.label);
    if (seen && !succeeds(cached.root, seen)) return undefined;
    const listing = packsOf(cached.root.sections).map(({ name, size }) => ({ name, size, modifiedAt: Number.NaN }));
    return new History(this.repository, { ...cached.reading, listing }, this.#kept, cached);
  }

  /** Our own commit has landed. Without its tag, a further commit reads the root again. */
  async advance(prepared: Prepared, listing: ListedFile[], etag: string | undefined): Promise<void> {
    const { root, content, packs, signature, signedText, tailShare } = prepared;
    const { signer, cipher } = this.repository.keys;
    const reading: Reading = {
      root,
      file: { content, etag: etag ?? null },
      listing,
      encrypted: cipher !== undefined,
      claim: { subject: rootSubject(this.label), signature, text: signedText },
      trusted: signer !== undefined,
      tailBytes: Math.round(content.length * tailShare),
    };
    if (signer) this.notes.remember(root);
    for (const pack of packs) bestEffort(() => this.cache.put(pack.name, pack.read()));
    this.followInCache(reading);
    this.#replace(reading, prepared.growth);
    if (etag && allInFormat2(listing)) this.cache.noteWrite({ content, etag, usage: (await this.#usage) ?? null });
  }

  async noteRemoved(files: ListedFile[]): Promise<void> {
    const { reading } = await this.unchecked();
    const names = new Set(files.map(({ name }) => name));
    this.#replace({ ...reading, listing: reading.listing.filter((file) => !names.has(file.name)) }, -sizeOf(files));
  }

  /** False if the cache still holds something that this root has dropped. */
  followInCache({ root, file }: Reading): boolean {
    return !file || this.cache.follow(file.content, root);
  }

  /** `growth` is what we added to the vault, so that its status need not be asked for again. */
  #replace(reading: Reading, growth: number): void {
    this.#history = Promise.resolve(new History(this.repository, reading, this.#kept));
    this.#usage = this.#usage?.then((usage) => usage && { ...usage, available_bytes: freeBytesOf(usage) - growth });
  }

  #accepts({ trusted }: Reading): boolean {
    return trusted === true || (trusted === false && (this.adopting || !this.repository.keys.enforced));
  }

  /** Decodes a root, and finds out who signed it. */
  async decode(file: StoredFile, listing: ListedFile[]): Promise<Reading> {
    const { keys } = this.repository;
    const subject = rootSubject(this.label);
    const { bytes, encrypted } = await unseal(file.content, subject, keys.cipher);
    const { root, signature, signedText, tailShare } = decodeRoot(bytes, this.label);
    const claim = { subject, signature, text: signedText };
    const trusted = await keys.isTrusted(claim).catch((error: unknown) => {
      if (hasCode(error, "SIGNATURE_INVALID")) return error;
      throw error;
    });
    return { root, file, listing, encrypted, claim, trusted, tailBytes: Math.round(file.content.length * tailShare) };
  }

  /** A root from elsewhere than its place, if it has snapshots and is readable and trusted. */
  async otherRoot(content: string | undefined): Promise<Reading | undefined> {
    if (content === undefined) return undefined;
    const reading = await this.decode({ content, etag: null }, []).catch((error: unknown) => {
      if (isOutOfMemory(error)) throw error;
    });
    return reading && this.#accepts(reading) && reading.root.live.length > 0 ? reading : undefined;
  }

  cachedRoot(cache = this.cache): Promise<Reading | undefined> {
    return this.otherRoot(cache.root());
  }

  async #read(): Promise<History> {
    const { vault, keys } = this.repository;
    const name = rootName(this.label);
    const seen = this.notes.seen(this.label);
    const cachedBefore = this.cache.root();
    const listed = this.#listing ?? this.list();
    this.#listing = undefined;
    // The vault's root is usually the cached one, so the wait for it is spent on reading that one's newest snapshot.
    const [answers] = await whileWaiting(Promise.all([vault.get(name), listed]), async () =>
      cachedBefore === undefined ? undefined : this.#fromCache(cachedBefore),
    );
    let [file, listing] = answers;
    const hasPacks = implyRoot(listing);
    const listedSize = listing.find((entry) => entry.name === name)?.size;
    // A commit fell between the two requests. The root must not be the older, or what it lacks would look absent.
    if (file ? listedSize !== undefined && listedSize !== Buffer.byteLength(file.content) : hasPacks || listedSize) {
      file = await vault.get(name);
    }
    if (!file) {
      this.notes.checkRollback(this.label, seen, undefined);
      if (hasPacks) throw damaged(rootSubject(this.label), "it is missing, though other files of it are there");
      if (allInFormat2(listing) && (await this.cachedRoot())) this.#warnOfLoss();
      const empty = rootless(emptyRoot(this.label, newEpoch()), listing, keys.cipher !== undefined);
      return new History(this.repository, empty, this.#kept);
    }
    const twin = this.#cached?.content === file.content ? await this.#cached.history : undefined;
    const reading = twin ? { ...twin.reading, file, listing } : await this.decode(file, listing);
    const history = new History(this.repository, reading, this.#kept, twin);
    // Its newest snapshot may be all that keeps a chain in memory.
    if (!twin) this.#cached = undefined;
    // An untrusted root is refused for that, which says more.
    if (!this.#accepts(reading)) return history;
    this.notes.checkRollback(this.label, seen, reading.root);
    if (reading.trusted) this.notes.remember(reading.root);
    // If another process has moved the cache on meanwhile, its root is no older than ours.
    if (cachedBefore !== file.content && cachedBefore === this.cache.root()) {
      if (await this.#knowsMoreThan(history)) {
        this.cache.strand();
        this.#warnOfLoss();
      }
      this.followInCache(reading);
    }
    return history;
  }

  #fromCache(content: string): Promise<History | undefined> {
    if (this.#cached?.content !== content) {
      this.#cached = { content, history: this.#withNewest(content).catch(() => undefined) };
    }
    return this.#cached.history;
  }

  async #withNewest(content: string): Promise<History> {
    const history = new History(this.repository, await this.decode({ content, etag: null }, []), this.#kept);
    const { newest } = history;
    if (newest !== undefined && packsOf(history.sectionsFor(newest)).every(({ name }) => this.cache.has(name))) {
      await history.at(newest);
    }
    return history;
  }

  /** Whether the cache may be the only copy of snapshots that the vault has lost. */
  async #knowsMoreThan(history: History): Promise<boolean> {
    const cached = (await this.cachedRoot())?.root;
    if (
      !cached ||
      (cached.epoch === history.root.epoch && continues(history.root, cached.generation, cached.commits.at(-1)))
    )
      return false;
    const uncached = history.uncached();
    return (await uncached.find(cached.last_id ?? "").catch(ignoreBadData)) === undefined;
  }

  #warnOfLoss(): void {
    const problem = `The vault lacks snapshots of ${quote(this.label)} that this machine has seen there.`;
    this.repository.warn(
      "HISTORY_MISSING",
      `${problem} If that is not intended, verify with repair brings them back from the cache.`,
    );
  }
}
