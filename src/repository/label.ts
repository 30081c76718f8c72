import { join } from "node:path";
import { sha256Hex, shortHash } from "../crypto/hash.js";
import { hasCode, invalidArguments, quote } from "../errors.js";
import { textsOf } from "../format/documents.js";
import type { Redaction } from "../format/redact.js";
import { hasV1Files, parseV1Name } from "../format/v1/names.js";
import { rootName } from "../format/v2/names.js";
import { withCourtesyLock } from "../local/courtesy-lock.js";
import { headStart } from "../local/waiting.js";
import { adviceOnSize } from "../text/largest-parts.js";
import type { KnownText } from "../text/text.js";
import type { ListedFile } from "../vault/port.js";
import type { Retention } from "./retention.js";
import {
  type BackupRequest,
  type BackupResult,
  ConditionsIgnored,
  type Head,
  type Info,
  joinedReports,
  type LabelSummary,
  type Listed,
  type ListOptions,
  type Migration,
  needsEncrypting,
  needsFormat2,
  type Position,
  type ReadOptions,
  type Repository,
  type Snapshot,
  type SnapshotStore,
  type VerifyReport,
  type Visit,
} from "./store.js";
import { Session } from "./v2/session.js";
import { V2Store } from "./v2/store.js";

/**
 * The one place that opens a label, in whichever format it is.
 * A label stays in format 1 until it is migrated, for the Python library's sake.
 */
export class LabelStore implements SnapshotStore {
  readonly #session: Session;
  #opened: Promise<SnapshotStore> | undefined;
  #isReadAhead = false;

  constructor(
    private readonly repository: Repository,
    readonly label: string,
    listing?: Promise<ListedFile[]>,
  ) {
    this.#session = new Session(repository, label, { listing });
  }

  /** Throws if the label's root cannot be read or is not trusted. */
  async open(): Promise<void> {
    await this.#session.history();
  }

  list(options?: ListOptions): Promise<Listed[]> {
    return this.#reading((store) => store.list(options));
  }

  /** Differs whenever the newest snapshot does, and mostly needs no pack. Null if there is no snapshot. */
  version(): Promise<string | null> {
    return this.#reading(async (store) => {
      const { reading, newest } = await this.#session.history();
      if (reading.file && !hasV1Files(reading.listing))
        return newest === undefined ? null : sha256Hex(reading.file.content);
      const info = await store.latest();
      // A purge changes a snapshot and keeps its id.
      return info && `${info.snapshot_id} ${info.plaintext_sha256}`;
    });
  }

  latest(): Promise<Info | null> {
    return this.#reading((store) => store.latest());
  }

  read(snapshotId: string | undefined, options: ReadOptions): Promise<Snapshot> {
    return this.#reading((store) => store.read(snapshotId, options));
  }

  async *walk(): AsyncGenerator<Visit> {
    yield* (await this.#store()).walk();
  }

  summary(): Promise<LabelSummary> {
    return this.#reading((store) => store.summary());
  }

  /** Whether a snapshot is under the root. */
  has(snapshotId: string): Promise<boolean> {
    return this.#session.retrying(async () => (await this.#session.history()).has(snapshotId));
  }

  /**
   * The newest snapshot, verified, and where the label stands. Refuses a label in format 1.
   * With `cached` it may answer as of this machine's last write, with no request: only a commit with `expectAt`
   * shows that this still holds. `forWrite` asks at the same time for what a backup will need.
   */
  async head({ cached = false, forWrite = false } = {}): Promise<Head> {
    const presumed = cached && this.#session.lastWrite() ? await this.#session.presume() : undefined;
    const head = await presumed?.head().catch(() => undefined);
    if (head) return head;
    if (forWrite) void this.#session.usage();
    return this.#reading((store) =>
      store instanceof V2Store ? store.head() : Promise.reject(needsFormat2(this.label)),
    );
  }

  /** Whether the label has only moved on from there: no older root was put back, and the newest was not deleted. */
  follows(position: Position): Promise<boolean> {
    return this.#session.retrying(async () => (await this.#session.history()).follows(position));
  }

  /** Whether nothing at all was committed since. One request. */
  async isAt({ sha256 }: Position): Promise<boolean> {
    const file = await this.repository.vault.get(rootName(this.label));
    return file !== null && sha256Hex(file.content) === sha256;
  }

  /** Before a folder is read for a backup. Gives the text of each file that the last one read, if its stamp is the same. */
  async expectBackup(): Promise<KnownText> {
    // This is before our turn to write, so the answer may grow old. Only a commit to a root would find that out.
    if (this.#session.cache.root() !== undefined) await this.#readAhead();
    const history = await this.#session.presume();
    const stamps = this.#session.cache.stamps(history?.reading.file?.content ?? "");
    const step = stamps.length > 0 ? await history?.at(history.newest ?? 0).catch(() => undefined) : undefined;
    const stampOf = new Map(step?.replay.names().map((name, index) => [name, stamps[index]]));
    return (name, stamp) => (stampOf.get(name) === stamp ? step?.replay.text(name) : undefined);
  }

  async backup(request: BackupRequest): Promise<BackupResult> {
    this.repository.keys.checkCanWrite();
    try {
      return await this.#writing(async () => {
        await this.#readAhead();
        const mayPresume = !request.dryRun && request.format !== 1;
        const result = mayPresume ? await new V2Store(this.#session).backupFromCache(request) : undefined;
        return result ?? this.#openAndBackup(request);
      });
    } catch (error) {
      if (!hasCode(error, "QuotaExceeded")) throw error;
      const sizes = [...textsOf(request.documents)].map(([name, { size }]) => ({ name, size }));
      throw error.retold(`${error.message} ${adviceOnSize(sizes)}`);
    }
  }

  prune(retention: Retention, options?: { dryRun?: boolean }): Promise<number> {
    return this.#writing(async () => (await this.#store()).prune(retention, options));
  }

  remove(snapshotId: string): Promise<void> {
    return this.#writing(async () => (await this.#store()).remove(snapshotId));
  }

  pin(snapshotId: string | undefined, pinned: boolean, reason?: string): Promise<Info> {
    return this.#writing(async () => (await this.#store()).pin(snapshotId, pinned, reason));
  }

  async verify({ repair }: { repair: boolean }): Promise<VerifyReport> {
    const { verifyRoot } = await import("./v2/repair/verify.js");
    this.#forget();
    return this.#writing(async () => {
      const root = await verifyRoot(this.#session, repair);
      return root.problems.length > 0 ? root : joinedReports([root, await (await this.#store()).verify({ repair })]);
    });
  }

  /** Returns how many snapshots changed, or would. */
  purge(redaction: Redaction, { dryRun = false } = {}): Promise<number> {
    return this.#writing(async () => (await this.#format2()).purge(redaction, dryRun));
  }

  /** `adopt` takes unsigned and foreign history as the user's own, and signs it. */
  async migrate({ adopt = false } = {}): Promise<Migration> {
    const { migrate } = await import("./migration/migrate.js");
    const session = new Session(this.repository, this.label, { adopting: adopt });
    return this.#writing(() => session.retrying(() => migrate(session)));
  }

  /** Encrypts the history anew, for what `change` makes of its recipients. Null if the label is not encrypted. */
  async rekey(change: (recipients: string[]) => string[]): Promise<number | null> {
    const { rekey } = await import("./v2/repack.js");
    return this.#writing(() => rekey(this.#session, change));
  }

  /** Sends the requests that a backup will wait for, so that its own work fills the wait. */
  async #readAhead(): Promise<void> {
    if (this.#isReadAhead || this.#session.lastWrite()) return;
    this.#isReadAhead = true;
    await headStart(Promise.all([this.#session.unchecked(), this.#session.usage()]));
  }

  async #openAndBackup(request: BackupRequest): Promise<BackupResult> {
    const { keys, warn } = this.repository;
    void this.#session.usage();
    const { reading } = await this.#session.unchecked();
    const { file, listing } = reading;
    if (request.format === 1 && (file || keys.cipher)) {
      const reason = file ? `${quote(this.label)} is in format 2` : "a secret is set, and format 1 cannot be encrypted";
      const advice = "Leave out format and COLONY_MEMORY_FORMAT, and migrate older labels.";
      throw invalidArguments(`format 1 was asked for, but ${reason}. ${advice}`);
    }
    if (!file && listing.some(({ name }) => ["manifest", "pointer"].includes(parseV1Name(name)?.kind ?? ""))) {
      if (keys.cipher) throw needsEncrypting(this.label);
      if (request.format === 2) warn("FORMAT_1", `${quote(this.label)} stays in format 1 until you migrate it.`);
    } else if (request.format !== 1) {
      try {
        return await (await this.#format2()).backup(request);
      } catch (error) {
        const mayFallBack = error instanceof ConditionsIgnored && !keys.cipher;
        if (!mayFallBack || (await this.#session.unchecked()).reading.file) throw error;
        warn("FORMAT_1", "This vault ignores conditional writes, so the label is kept in format 1.");
      }
    }
    return (await this.#format1()).backup(request);
  }

  #store(): Promise<SnapshotStore> {
    this.#opened ??= this.#session
      .unchecked()
      .then<SnapshotStore>(({ reading }) =>
        !reading.file && hasV1Files(reading.listing) ? this.#format1() : this.#format2(),
      );
    return this.#opened;
  }

  async #format1(): Promise<SnapshotStore> {
    const [{ V1Store }, { reading }] = await Promise.all([import("./v1/store.js"), this.#session.unchecked()]);
    return new V1Store(this.repository, this.label, reading.listing, () => this.#session.usage());
  }

  async #format2(): Promise<V2Store> {
    if (!hasV1Files((await this.#session.unchecked()).reading.listing)) return new V2Store(this.#session);
    return new (await import("./migration/mixed-store.js")).MixedStore(this.#session);
  }

  /** A migration beside us may take format 1 files away as we read them, and that is not absence. */
  #reading<T>(read: (store: SnapshotStore) => Promise<T>): Promise<T> {
    return this.#session.retrying(async () => {
      const store = await this.#store();
      if (!hasV1Files((await this.#session.unchecked()).reading.listing)) return read(store);
      try {
        const result = await read(store);
        if (result !== null && !(Array.isArray(result) && result.length === 0)) return result;
      } catch (error) {
        if (!hasCode(error, "SnapshotNotFound")) throw error;
      }
      this.#forget();
      return read(await this.#store());
    });
  }

  async #writing<T>(write: () => Promise<T>): Promise<T> {
    const { cacheDir, vault } = this.repository;
    const lock = join(cacheDir, "locks", shortHash(`${vault.id}\n${this.label}`));
    try {
      return await withCourtesyLock(lock, () => this.#session.retrying(write));
    } finally {
      this.#forget();
    }
  }

  #forget(): void {
    this.#session.forget();
    this.#opened = undefined;
    this.#isReadAhead = false;
  }
}
