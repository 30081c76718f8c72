import { join } from "node:path";
import { sha256Hex } from "../crypto/hash.js";
import { ColonyMemoryError, hasCode, quote } from "../errors.js";
import type { Redaction } from "../format/redact.js";
import { hasV1Files, parseV1Name } from "../format/v1/names.js";
import { rootName } from "../format/v2/names.js";
import { withCourtesyLock } from "../local/courtesy-lock.js";
import type { ListedFile } from "../vault/port.js";
import type { Retention } from "./retention.js";
import type {
  BackupRequest,
  BackupResult,
  Head,
  Info,
  LabelSummary,
  Listed,
  Migration,
  Position,
  ReadOptions,
  Repository,
  Snapshot,
  SnapshotStore,
  VerifyReport,
} from "./store.js";
import { follows, headOf } from "./v2/position.js";
import { ConditionsIgnored, needsEncrypting, needsFormat2 } from "./v2/refusals.js";
import { Session } from "./v2/session.js";
import { V2Store } from "./v2/store.js";

type FormatStore = Omit<SnapshotStore, "verify">;

/** One label, in whichever format it is. It stays in format 1 until it is migrated, for the Python library's sake. */
export class LabelStore implements SnapshotStore {
  readonly #session: Session;
  readonly #v2: V2Store;
  #v1: Promise<SnapshotStore> | undefined;

  constructor(
    private readonly repository: Repository,
    readonly label: string,
    listing?: Promise<ListedFile[]>,
  ) {
    this.#session = new Session(repository, label, listing);
    this.#v2 = new V2Store(this.#session);
  }

  /** Throws if the label's root cannot be read or is not trusted. */
  async open(): Promise<void> {
    await this.#session.history();
  }

  list(options?: { limit?: number; exact?: boolean }): Promise<Listed[]> {
    return this.#reading((store) => store.list(options));
  }

  latest(): Promise<Info | null> {
    return this.#reading((store) => store.latest());
  }

  read(snapshotId: string | undefined, options: ReadOptions): Promise<Snapshot> {
    return this.#reading((store) => store.read(snapshotId, options));
  }

  async *walk(): AsyncGenerator<Snapshot> {
    yield* (await this.#store()).walk();
  }

  summary(): Promise<LabelSummary> {
    return this.#reading((store) => store.summary());
  }

  /** The newest snapshot, verified, and where the label stands. Refuses a label that is not wholly in format 2. */
  head(): Promise<Head> {
    return this.#session.retrying(async () => {
      if ((await this.#store()) !== this.#v2) throw needsFormat2(this.label);
      await this.#v2.importNewer();
      return headOf(await this.#session.history());
    });
  }

  /** Whether the label has only moved on from there: no older root was put back, and the newest was not deleted. */
  follows(position: Position): Promise<boolean> {
    return this.#session.retrying(async () => follows(await this.#session.history(), position));
  }

  /** Whether nothing at all was committed since. One request. */
  async isAt({ sha256 }: Position): Promise<boolean> {
    const file = await this.repository.vault.get(rootName(this.label));
    return file !== null && sha256Hex(file.content) === sha256;
  }

  backup(request: BackupRequest): Promise<BackupResult> {
    const { keys, warn } = this.repository;
    return this.#writing(async () => {
      keys.checkCanWrite();
      void this.#session.usage();
      this.#session.meanwhile = async () => {
        const [{ digestOnce }] = await Promise.all([import("./draft.js"), import("./v2/backup.js")]);
        if (!request.merge && !request.skipUnchanged) digestOnce(request.documents);
      };
      const { file, listing } = (await this.#session.unchecked()).reading;
      const holdsFormat1 = listing.some(({ name }) => ["manifest", "pointer"].includes(parseV1Name(name)?.kind ?? ""));
      if (request.format === 1 && (file || keys.cipher)) {
        const reason = file
          ? `${quote(this.label)} is in format 2`
          : "a secret is set, and format 1 cannot be encrypted";
        throw new ColonyMemoryError(
          "INVALID_ARGS",
          `format 1 was asked for, but ${reason}. Leave out format and COLONY_MEMORY_FORMAT, and migrate older labels.`,
        );
      }
      if (!file && holdsFormat1) {
        if (keys.cipher) throw needsEncrypting(this.label);
        if (request.format === 2) warn("FORMAT_1", `${quote(this.label)} stays in format 1 until you migrate it.`);
      } else if (request.format !== 1) {
        try {
          return await this.#v2.backup(request);
        } catch (error) {
          if (!(error instanceof ConditionsIgnored) || keys.cipher || (await this.#session.unchecked()).reading.file)
            throw error;
          warn("FORMAT_1", "This vault ignores conditional writes, so the label is kept in format 1.");
        }
      }
      if (request.earlier?.length || request.mark) throw needsFormat2(this.label);
      return (await this.#format1()).backup(request);
    });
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
    const { verifyV2 } = await import("./v2/repair/verify.js");
    this.#session.forget();
    return this.#writing(
      async () => (await verifyV2(this.#session, repair)) ?? (await this.#format1()).verify({ repair }),
    );
  }

  /** Returns how many snapshots changed, or would. */
  async purge(redaction: Redaction, { dryRun = false } = {}): Promise<number> {
    const { purgeV2 } = await import("./v2/garbage/purge.js");
    return this.#writing(async () => {
      if (!dryRun && (await this.#store()) === this.#v2) await this.#v2.importNewer();
      return purgeV2(this.#session, redaction, dryRun);
    });
  }

  /** `adopt` takes unsigned and foreign history as the user's own, and signs it. */
  async migrate({ adopt = false } = {}): Promise<Migration> {
    const { migrate } = await import("./migration/migrate.js");
    this.#session.adopting = adopt;
    return this.#writing(() => migrate(this.#session));
  }

  /** Encrypts the history anew, for what `change` makes of its recipients. Null if the label is not encrypted. */
  async rekey(change: (recipients: string[]) => string[]): Promise<number | null> {
    const [{ repack }, { collectEverything }] = await Promise.all([
      import("./v2/repack.js"),
      import("./v2/garbage/collect.js"),
    ]);
    return this.#writing(async () => {
      const { file, encrypted } = (await this.#session.unchecked()).reading;
      if (!file || !encrypted) return null;
      const count = await repack(this.#session, ({ root }) => change(root.recipients));
      await collectEverything(this.#session);
      return count;
    });
  }

  async #store(): Promise<FormatStore> {
    const { file, listing } = (await this.#session.unchecked()).reading;
    return !file && hasV1Files(listing) ? this.#format1() : this.#v2;
  }

  #format1(): Promise<SnapshotStore> {
    this.#v1 ??= Promise.all([import("./v1/store.js"), this.#session.unchecked()]).then(
      ([{ V1Store }, { reading }]) => new V1Store(this.repository, this.label, reading.listing),
    );
    return this.#v1;
  }

  /** A migration beside us may take format 1 files away as we read them, and that is not absence. */
  #reading<T>(read: (store: FormatStore) => Promise<T>): Promise<T> {
    return this.#session.retrying(async () => {
      const store = await this.#store();
      const { listing } = (await this.#session.unchecked()).reading;
      if (!hasV1Files(listing)) return read(store);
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
    const lock = join(cacheDir, "locks", sha256Hex(`${vault.id}\n${this.label}`).slice(0, 32));
    try {
      return await withCourtesyLock(lock, () => this.#session.retrying(write));
    } finally {
      this.#forget();
    }
  }

  #forget(): void {
    this.#session.forget();
    this.#v1 = undefined;
  }
}
