import { hasCode, invalidArguments, quote } from "../../errors.js";
import type { Redaction } from "../../format/redact.js";
import type { Text } from "../../text/text.js";
import { expired, type Retention } from "../retention.js";
import {
  type BackupRequest,
  type BackupResult,
  type Head,
  type Info,
  joinedReports,
  type LabelSummary,
  type Listed,
  type ListOptions,
  type ReadOptions,
  type Snapshot,
  type VerifyReport,
  type Visit,
} from "../store.js";
import { backupV1 } from "../v1/backup.js";
import { listV1, walkV1 } from "../v1/list.js";
import { carryOut } from "../v1/prune.js";
import { verifyV1 } from "../v1/verify.js";
import { deletesPerBackup, removeFiles } from "../v2/garbage/collect.js";
import { erase } from "../v2/garbage/erase.js";
import { candidatesIn } from "../v2/garbage/prune.js";
import type { History } from "../v2/history.js";
import { V2Store } from "../v2/store.js";
import { importFormat1 } from "./import.js";
import { adoptionUnfinished, Format1Files, type Unmigrated } from "./unmigrated.js";

/** A root with format 1 files beside it: a migration under way, or a writer that still uses the Python library. */
export class MixedStore extends V2Store {
  readonly #files = new Format1Files(this.session);

  override async list(options: ListOptions = {}): Promise<Listed[]> {
    const [own, { view, newer, passed }] = await Promise.all([super.list(options), this.#unmigrated()]);
    const [above, below] = await Promise.all([listV1(view, newer, options), listV1(view, passed, options)]);
    return [...above, ...own, ...below].slice(0, options.limit);
  }

  override async latest(): Promise<Info | null> {
    const { view, newer } = await this.#unmigrated({ needsNewest: true });
    if (newer[0] === undefined) return super.latest();
    const manifest = await view.manifest(newer[0]);
    return manifest && view.info(newer[0], manifest);
  }

  override async read(snapshotId: string | undefined, options: ReadOptions): Promise<Snapshot> {
    if (options.verify) await this.session.history();
    const { view, newer, passed } = await this.#unmigrated({ needsNewest: snapshotId === undefined });
    const id = snapshotId === undefined ? newer[0] : [...newer, ...passed].find((other) => other === snapshotId);
    return id === undefined ? super.read(snapshotId, options) : view.snapshot(id, options);
  }

  override async head(): Promise<Head> {
    await this.#importNewer();
    return super.head();
  }

  override async *walk(): AsyncGenerator<Visit> {
    await this.session.history();
    const { view, newer, passed } = await this.#unmigrated();
    const texts = new Map<string, Text>();
    yield* walkV1(view, passed, texts);
    yield* super.walk(texts);
    yield* walkV1(view, newer, texts);
  }

  override async summary(): Promise<LabelSummary> {
    const own = await super.summary();
    const { newer, passed } = await this.#files.read();
    return { ...own, snapshots: own.snapshots + newer.length + passed.length };
  }

  override async backup(request: BackupRequest): Promise<BackupResult> {
    const { vault, warn } = this.session.repository;
    const waiting = request.dryRun ? await this.#files.read() : undefined;
    if (waiting?.newer.length) return backupV1(waiting.view, request, null);
    await this.#importNewer();
    // Imported files go before any history does.
    const result = await super.backup({ ...request, retention: undefined }).catch(async (error: unknown) => {
      if (!hasCode(error, "QuotaExceeded")) throw error;
      await this.#files.collect();
      return super.backup(request);
    });
    if (request.dryRun || result.unchanged) return result;
    await this.#files.collect(deletesPerBackup(vault)).catch(() => {
      warn("PRUNE_INCOMPLETE", "The backup is stored, but some format 1 files remain. Run migrate.");
    });
    return result;
  }

  override async prune(retention: Retention, { dryRun = false } = {}): Promise<number> {
    // A prune is what frees the bytes for an import that does not fit.
    if (!dryRun) await this.#importNewer().catch((error) => hasCode(error, "QuotaExceeded") || Promise.reject(error));
    const history = await this.session.history();
    if (!dryRun) await this.#files.collect();
    const { view, newer } = await this.#files.read();
    if (newer.length === 0) return super.prune(retention, { dryRun });
    const due = await this.#planPrune(history, retention);
    if (dryRun) return due.length;
    const gone = await carryOut(view, { ids: due.filter((place) => typeof place === "string").reverse(), orphans: [] });
    this.session.forget();
    const choose = async (current: History): Promise<number[]> =>
      (await this.#planPrune(current, retention)).filter((place) => typeof place === "number");
    return gone + (await erase(this.session, { choose })).removed;
  }

  override async remove(snapshotId: string): Promise<void> {
    await this.session.history();
    const { view } = await this.#files.read();
    // Beside a root the pointer only orders what is still to be imported, and moving it would write plain text.
    if (view.pointedId === snapshotId) await view.movePointer(view.repository.keys.cipher ? undefined : view.ids[1]);
    await removeFiles(this.session, view.files.get(snapshotId) ?? [], 1);
    this.session.forget();
    await this.#files.collect();
    await super.remove(snapshotId);
  }

  override async purge(redaction: Redaction, dryRun: boolean): Promise<number> {
    const { file } = (await this.session.history()).reading;
    if (file && !dryRun) await this.#importNewer();
    const { newer, passed } = await this.#files.read();
    const count = newer.length + passed.length;
    if (count > 0) {
      const problem = `${count} snapshots of ${quote(this.label)} are still in format 1, which cannot be purged.`;
      throw invalidArguments(`${problem} Run migrate, or remove them with delete_snapshot.`);
    }
    if (!dryRun) await this.#files.collectWithOrphans();
    return super.purge(redaction, dryRun);
  }

  override async pin(snapshotId: string | undefined, pinned: boolean, reason?: string): Promise<Info> {
    await this.#importNewer();
    return super.pin(snapshotId, pinned, reason);
  }

  override async verify({ repair }: { repair: boolean }): Promise<VerifyReport> {
    const own = await super.verify({ repair });
    const { view, newer, passed } = await this.#files.read();
    return joinedReports([own, await verifyV1(view, [...newer, ...passed], repair)]);
  }

  /** Each is a `seq`, or the id of a format 1 snapshot that is still to be imported. */
  async #planPrune(history: History, retention: Retention): Promise<(number | string)[]> {
    const { view, newer } = await this.#files.read();
    const candidates = await Promise.all(
      newer.map(async (id) => ({
        seq: id,
        pin: view.knownPins().get(id),
        createdAt: (await view.readableManifest(id))?.created_at,
      })),
    );
    const due = expired([...candidates, ...(await candidatesIn(history, retention))], retention);
    // The newest stays, and must restore.
    if (due.length > 0) await this.read(undefined, { verify: true, uncached: true });
    return due.map(({ seq }) => seq);
  }

  /** Every write first takes in what a format 1 writer has added since. */
  async #importNewer(): Promise<void> {
    await this.session.history();
    if ((await this.#unmigrated({ needsNewest: true })).newer.length === 0) return;
    let imported = 0;
    for await (const count of importFormat1(this.#files, { everything: false })) imported += count;
    const advice = "If a writer still uses the Python library, move it to this one.";
    this.session.repository.warn(
      "FORMAT_1_IMPORTED",
      `${imported} format 1 snapshots of ${quote(this.label)} were imported. ${advice}`,
    );
  }

  /** With a warning of those that do not count. */
  async #unmigrated({ needsNewest = false } = {}): Promise<Unmigrated> {
    const { keys, warn } = this.session.repository;
    const unmigrated = await this.#files.read();
    const { unadopted, passed } = unmigrated;
    if (unadopted.length > 0) {
      const refusal = adoptionUnfinished(this.label, unadopted.length);
      if (needsNewest) throw refusal;
      warn(refusal.code, refusal.message);
    } else if (passed.length > 0) {
      const which = `${passed.length} format 1 snapshots of ${quote(this.label)}, such as ${passed[0]},`;
      warn(
        keys.enforced ? "UNTRUSTED_SIGNER" : "DAMAGED_SNAPSHOT",
        `${which} are untrusted or damaged, and never count as the newest. delete_snapshot removes them.`,
      );
    }
    return unmigrated;
  }
}
