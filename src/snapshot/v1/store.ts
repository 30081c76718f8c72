import { hasCode, isBadData } from "../../errors.js";
import { timestamp } from "../../format/names.js";
import { encodePointer } from "../../format/v1/manifest.js";
import { pointerName } from "../../format/v1/names.js";
import { type ListedFile, unchangedSince } from "../../vault/port.js";
import type { Retention } from "../retention.js";
import {
  type BackupRequest,
  type Info,
  type Repository,
  type Snapshot,
  type SnapshotStore,
  snapshotNotFound,
} from "../store.js";
import { backupV1 } from "./backup.js";
import { carryOut, checkSurvivor, planPrune, removeInOrder } from "./prune.js";
import { tooManyWriters, V1View } from "./view.js";

const MAX_ATTEMPTS = 5;

export class V1Store implements SnapshotStore {
  constructor(
    private readonly repository: Repository,
    private readonly label: string,
    private listing?: ListedFile[],
  ) {}

  async list(): Promise<Info[]> {
    const view = await this.#view();
    const infos = await Promise.all(
      view.ids.map(async (id) => {
        try {
          const manifest = await view.manifest(id);
          return manifest ? [view.info(id, manifest)] : [];
        } catch (error) {
          if (!isBadData(error)) throw error;
          this.repository.warn("DAMAGED_SNAPSHOT", `Left out of the list: ${error.message}`);
          return [];
        }
      }),
    );
    return infos.flat();
  }

  latest(): Promise<Info | null> {
    return this.#withNewest(async (view, id) => {
      const manifest = await view.manifest(id);
      if (!manifest) throw snapshotNotFound(this.repository.vault, this.label, id);
      return view.info(id, manifest);
    });
  }

  async read(snapshotId: string | undefined, options: { verify: boolean }): Promise<Snapshot> {
    if (snapshotId !== undefined) return (await this.#view()).snapshot(snapshotId, options);
    const newest = await this.#withNewest((view, id) => view.snapshot(id, options));
    if (!newest) throw snapshotNotFound(this.repository.vault, this.label);
    return newest;
  }

  async backup(request: BackupRequest): Promise<Info> {
    const { vault, keys } = this.repository;
    keys.checkCanWrite();
    const [view, usage] = await Promise.all([this.#view(), vault.metered ? vault.usage() : null]);
    return backupV1(view, request, usage);
  }

  async prune(retention: Retention): Promise<number> {
    const view = await this.#view();
    const plan = await planPrune(view, retention);
    await checkSurvivor(view, plan);
    return carryOut(view, plan);
  }

  async remove(snapshotId: string): Promise<void> {
    const { vault, now } = this.repository;
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const view = await this.#view();
      if (view.pointedId === snapshotId) {
        // The pointer moves first, so that it never dangles.
        const [, next] = view.ids;
        const name = pointerName(this.label);
        if (next === undefined) await vault.remove(name);
        else if (
          !(await vault.put(name, encodePointer(this.label, next, timestamp(now())), unchangedSince(view.pointer)))
        ) {
          continue;
        }
      }
      return removeInOrder(vault, view.files.get(snapshotId) ?? []);
    }
    throw tooManyWriters(this.label);
  }

  #view(): Promise<V1View> {
    const { listing } = this;
    this.listing = undefined;
    return V1View.read(this.repository, this.label, listing);
  }

  /** If the newest is pruned while we read it, a newer one exists: that is not absence. */
  async #withNewest<T>(use: (view: V1View, id: string) => Promise<T>): Promise<T | null> {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const view = await this.#view();
      const id = view.newestId();
      try {
        return id === undefined ? null : await use(view, id);
      } catch (error) {
        if (!hasCode(error, "SnapshotNotFound")) throw error;
      }
    }
    throw tooManyWriters(this.label);
  }
}
