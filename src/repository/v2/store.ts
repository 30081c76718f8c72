import { hasCode, quote } from "../../errors.js";
import { userPin } from "../../format/pins.js";
import { rootName } from "../../format/v2/names.js";
import { sizeOf } from "../../vault/port.js";
import { type Leftovers, leftoversOf } from "../migration/unmigrated.js";
import type { Retention } from "../retention.js";
import {
  type BackupRequest,
  type BackupResult,
  type Info,
  type LabelSummary,
  type Listed,
  type ReadOptions,
  type Snapshot,
  type SnapshotStore,
  snapshotNotFound,
} from "../store.js";
import type { History } from "./history.js";
import { adoptionUnfinished } from "./refusals.js";
import type { Session } from "./session.js";

/** A label with a root, or a new one. It also shows the format 1 snapshots that lie beside the root. */
export class V2Store implements Omit<SnapshotStore, "verify"> {
  readonly label: string;

  constructor(private readonly session: Session) {
    this.label = session.label;
  }

  async list(options: { limit?: number; exact?: boolean } = {}): Promise<Listed[]> {
    const [history, { listV2 }] = await Promise.all([this.session.history(), import("./list.js")]);
    const [own, leftovers] = await Promise.all([listV2(history, options.limit), this.#leftovers(history)]);
    if (!leftovers) return own;
    const { listV1 } = await import("../v1/list.js");
    const [newer = [], passed = []] = await Promise.all(
      [leftovers.newer, leftovers.passed].map((ids) => listV1(leftovers.view, ids, options)),
    );
    return [...newer, ...own, ...passed].slice(0, options.limit);
  }

  async latest(): Promise<Info | null> {
    const history = await this.session.history();
    const place = await this.#locate(history, undefined);
    if (typeof place === "number") return history.info(await history.at(place));
    const manifest = await place?.view.manifest(place.id);
    return place && manifest ? place.view.info(place.id, manifest) : null;
  }

  async read(snapshotId: string | undefined, options: ReadOptions): Promise<Snapshot> {
    const history = await (options.verify ? this.session.history() : this.session.unchecked());
    const place = await this.#locate(history, snapshotId);
    if (place === undefined) throw snapshotNotFound(history.repository.vault, this.label, snapshotId);
    if (typeof place !== "number") return place.view.snapshot(place.id, options);
    return (options.uncached ? history.uncached() : history).snapshot(place, options);
  }

  async *walk(): AsyncGenerator<Snapshot> {
    const history = await this.session.retrying(async () => {
      const current = await this.session.history();
      await current.fetch(current.root.sections);
      return current;
    });
    const [leftovers, { walkV1 }, { walkV2 }] = await Promise.all([
      this.#leftovers(history),
      import("../v1/list.js"),
      import("./list.js"),
    ]);
    if (leftovers) yield* walkV1(leftovers.view, leftovers.passed);
    yield* walkV2(history);
    if (leftovers) yield* walkV1(leftovers.view, leftovers.newer);
  }

  async summary(): Promise<LabelSummary> {
    const history = await this.session.history();
    const { listing, file, encrypted } = history.reading;
    const leftovers = await leftoversOf(history);
    return {
      label: this.label,
      format: 2,
      encrypted,
      snapshots: history.live.size + (leftovers ? leftovers.newer.length + leftovers.passed.length : 0),
      bytes: sizeOf(listing.filter(({ name }) => name !== rootName(this.label))) + (file?.content.length ?? 0),
      last_backup_at: (await this.latest())?.created_at ?? null,
    };
  }

  async backup(request: BackupRequest): Promise<BackupResult> {
    const leftovers = request.dryRun ? await leftoversOf(await this.session.history()) : undefined;
    if (leftovers?.newer.length) return (await import("../v1/backup.js")).backupV1(leftovers.view, request, null);
    const [{ backupV2 }] = await Promise.all([import("./backup.js"), this.importNewer()]);
    if (!request.retention || request.keep !== undefined || request.dryRun) return backupV2(this.session, request);
    const { backupIntoFullVault, thin } = await import("./quota/automatic-retention.js");
    try {
      const result = await backupV2(this.session, request);
      if (!result.unchanged && this.session.repository.vault.metered) await thin(this, this.session, request.documents);
      return result;
    } catch (error) {
      if (!hasCode(error, "QuotaExceeded")) throw error;
      return backupIntoFullVault(this, this.session, request, error);
    }
  }

  async prune(retention: Retention, { dryRun = false } = {}): Promise<number> {
    const { pruneV2 } = await import("./garbage/prune.js");
    // A prune is what makes room for an import that does not fit.
    if (!dryRun)
      await this.importNewer().catch((error: unknown) => hasCode(error, "QuotaExceeded") || Promise.reject(error));
    return pruneV2(this.session, retention, dryRun);
  }

  async remove(snapshotId: string): Promise<void> {
    const [{ erase }, history] = await Promise.all([import("./garbage/erase.js"), this.session.history()]);
    const leftovers = await leftoversOf(history);
    if (leftovers?.view.files.has(snapshotId)) {
      const { V1Store } = await import("../v1/store.js");
      await new V1Store(this.session.repository, this.label).remove(snapshotId);
      this.session.forget();
    }
    await erase(this.session, {
      choose: async (current) => [await current.find(snapshotId)].flatMap((seq) => seq ?? []),
    });
  }

  async pin(snapshotId: string | undefined, pinned: boolean, reason?: string): Promise<Info> {
    const [{ commit }, { checkWritable, prepare }, { collect }] = await Promise.all([
      import("./commit.js"),
      import("./prepare.js"),
      import("./garbage/collect.js"),
    ]);
    await this.importNewer();
    const info = await commit(this.session, async (history) => {
      checkWritable(history);
      const seq = snapshotId === undefined ? history.newest : await history.find(snapshotId);
      if (seq === undefined) throw snapshotNotFound(history.repository.vault, this.label, snapshotId);
      const pins = new Map(history.root.pins);
      const pin = pinned ? userPin(pins.get(seq), reason) : undefined;
      const already = pins.get(seq)?.kind === pin?.kind && pins.get(seq)?.reason === pin?.reason;
      if (pin) pins.set(seq, pin);
      else pins.delete(seq);
      const result = { ...history.info(await history.at(seq)), pinned, pin_reason: pin?.reason };
      return { result, prepared: already ? undefined : await prepare(history, { ...history.root, pins }) };
    });
    await collect(this.session, 2).catch(() => undefined);
    return info;
  }

  /** Once a root exists, every write first takes in what a format 1 writer has added since. */
  async importNewer(): Promise<void> {
    const history = await this.session.history();
    if (!(await this.#leftovers(history, { needsNewest: true }))?.newer.length) return;
    const { importFormat1 } = await import("../migration/import.js");
    let imported = 0;
    await importFormat1(this.session, false, (count) => (imported += count));
    const advice = "If a writer still uses the Python library, move it to this one.";
    history.repository.warn(
      "FORMAT_1_IMPORTED",
      `${imported} format 1 snapshots of ${quote(this.label)} were imported. ${advice}`,
    );
  }

  async #leftovers(history: History, { needsNewest = false } = {}): Promise<Leftovers | undefined> {
    const leftovers = await leftoversOf(history);
    if (leftovers?.unadopted.length) {
      const refusal = adoptionUnfinished(this.label, leftovers.unadopted.length);
      if (needsNewest) throw refusal;
      history.repository.warn(refusal.code, refusal.message);
    } else if (leftovers?.passed.length) {
      const which = `${leftovers.passed.length} format 1 snapshots of ${quote(this.label)}, such as ${leftovers.passed[0]},`;
      const code = history.repository.keys.enforced ? "UNTRUSTED_SIGNER" : "DAMAGED_SNAPSHOT";
      history.repository.warn(
        code,
        `${which} are untrusted or damaged, and never count as the newest. delete_snapshot removes them.`,
      );
    }
    return leftovers;
  }

  /** A `seq` under the root, or a format 1 snapshot. The newest, without an id. */
  async #locate(
    history: History,
    snapshotId: string | undefined,
  ): Promise<number | (Pick<Leftovers, "view"> & { id: string }) | undefined> {
    const leftovers = await this.#leftovers(history, { needsNewest: snapshotId === undefined });
    const among = (ids: string[] | undefined) => {
      const id = snapshotId === undefined ? ids?.[0] : ids?.find((other) => other === snapshotId);
      return leftovers && id !== undefined ? { view: leftovers.view, id } : undefined;
    };
    return (
      among(leftovers?.newer) ??
      (snapshotId === undefined ? history.newest : await history.find(snapshotId)) ??
      among(leftovers?.passed)
    );
  }
}
