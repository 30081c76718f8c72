import { hasCode } from "../../errors.js";
import { repinned } from "../../format/pins.js";
import { parseV1Name } from "../../format/v1/names.js";
import { sizeOf } from "../../limits.js";
import { type ListedFile, removeInOrder, type Usage } from "../../vault/port.js";
import { FEW_SNAPSHOTS, type Retention } from "../retention.js";
import {
  type BackupRequest,
  type BackupResult,
  type Info,
  type LabelSummary,
  type Listed,
  type ListOptions,
  needsFormat2,
  type Repository,
  type Snapshot,
  type SnapshotStore,
  snapshotNotFound,
  tooManyWriters,
  type VerifyReport,
  type Visit,
} from "../store.js";
import { backupV1 } from "./backup.js";
import { listV1, walkV1 } from "./list.js";
import { carryOut, checkSurvivor, planPrune } from "./prune.js";
import { verifyV1 } from "./verify.js";
import { V1View } from "./view.js";

const MAX_ATTEMPTS = 5;

export class V1Store implements SnapshotStore {
  #current: Promise<V1View> | undefined;

  constructor(
    private readonly repository: Repository,
    readonly label: string,
    private listing: ListedFile[] | undefined,
    private readonly usage: () => Promise<Usage | null>,
  ) {}

  async list(options?: ListOptions): Promise<Listed[]> {
    const view = await this.#view();
    return listV1(view, view.ids, options);
  }

  latest(): Promise<Info | null> {
    return this.#withNewest((view, id) => this.#info(view, id));
  }

  async read(snapshotId: string | undefined, options: { verify: boolean }): Promise<Snapshot> {
    if (snapshotId !== undefined) return (await this.#view()).snapshot(snapshotId, options);
    const newest = await this.#withNewest((view, id) => view.snapshot(id, options));
    if (!newest) throw snapshotNotFound(this.repository.vault, this.label);
    return newest;
  }

  async *walk(): AsyncGenerator<Visit> {
    const view = await this.#view();
    yield* walkV1(view, view.ids, new Map());
  }

  async summary(): Promise<LabelSummary> {
    const view = await this.#view();
    const [newest] = view.ids;
    return {
      label: this.label,
      format: 1,
      encrypted: false,
      snapshots: view.ids.length,
      bytes: sizeOf(view.listing.filter((file) => parseV1Name(file.name)?.label === this.label)),
      last_backup_at: (newest && (await view.readableManifest(newest))?.created_at) ?? null,
    };
  }

  async backup(request: BackupRequest): Promise<BackupResult> {
    if (request.earlier?.length || request.mark) throw needsFormat2(this.label);
    const [view, usage] = await Promise.all([this.#takeView(), this.usage()]);
    return backupV1(view, { ...request, keep: request.keep ?? (request.retention && FEW_SNAPSHOTS) }, usage);
  }

  async prune(retention: Retention, { dryRun = false } = {}): Promise<number> {
    const view = await this.#takeView();
    const plan = await planPrune(view, retention);
    await checkSurvivor(view, plan);
    return dryRun ? plan.ids.length : carryOut(view, plan);
  }

  async remove(snapshotId: string): Promise<void> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const view = await this.#takeView();
      // The pointer moves first, so that it never dangles.
      if (view.pointedId === snapshotId && !(await view.movePointer(view.ids[1]))) continue;
      return removeInOrder(this.repository.vault, view.files.get(snapshotId) ?? []);
    }
    throw tooManyWriters(this.label);
  }

  async pin(snapshotId: string | undefined, pinned: boolean, reason?: string): Promise<Info> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const view = await this.#takeView();
      const info = await this.#info(view, snapshotId ?? view.newestId());
      const pins = repinned(view.knownPins(), info.snapshot_id, pinned, reason);
      const result = { ...info, pinned, pin_reason: pins.get(info.snapshot_id)?.reason };
      if ((!pinned && !info.pinned) || (await view.savePins(pins))) return result;
    }
    throw tooManyWriters(this.label);
  }

  async verify({ repair }: { repair: boolean }): Promise<VerifyReport> {
    const view = await this.#takeView();
    return verifyV1(view, view.ids, repair);
  }

  #view(): Promise<V1View> {
    this.#current ??= V1View.read(this.repository, this.label, this.listing);
    this.listing = undefined;
    return this.#current;
  }

  /** The view, for a write that will outdate it. */
  #takeView(): Promise<V1View> {
    const view = this.#view();
    this.#current = undefined;
    return view;
  }

  async #info(view: V1View, id: string | undefined): Promise<Info> {
    const manifest = id !== undefined && view.ids.includes(id) ? await view.manifest(id) : null;
    if (id === undefined || !manifest) throw snapshotNotFound(this.repository.vault, this.label, id);
    return view.info(id, manifest);
  }

  /** If the newest is pruned while we read it, a newer one exists: that is not absence. */
  async #withNewest<T>(use: (view: V1View, id: string) => Promise<T>): Promise<T | null> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const view = await this.#view();
      const id = view.newestId();
      try {
        return id === undefined ? null : await use(view, id);
      } catch (error) {
        if (!hasCode(error, "SnapshotNotFound")) throw error;
        this.#current = undefined;
      }
    }
    throw tooManyWriters(this.label);
  }
}
