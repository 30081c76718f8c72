import { hasCode } from "../../errors.js";
import { repinned } from "../../format/pins.js";
import type { Redaction } from "../../format/redact.js";
import { rootName } from "../../format/v2/names.js";
import { sizeOf } from "../../limits.js";
import type { Text } from "../../text/text.js";
import { freeBytesOf } from "../../vault/port.js";
import type { Retention } from "../retention.js";
import {
  type BackupRequest,
  type BackupResult,
  type Head,
  type Info,
  type LabelSummary,
  type Listed,
  type ListOptions,
  type ReadOptions,
  type Snapshot,
  type SnapshotStore,
  snapshotNotFound,
  tooManyWriters,
  type VerifyReport,
  type Visit,
} from "../store.js";
import type { History } from "./history.js";
import { Outdated } from "./read-run.js";
import type { Session } from "./session.js";

/** The memory is within what is used, so this much of the quota holds two more copies of it. */
const AMPLE_SHARE = 0.7;

/** A label with a root, or a new one. Each method loads the code that it needs. */
export class V2Store implements SnapshotStore {
  readonly label: string;

  constructor(protected readonly session: Session) {
    this.label = session.label;
  }

  async list(options: ListOptions = {}): Promise<Listed[]> {
    const [history, { listV2 }] = await Promise.all([this.session.history(), import("./list.js")]);
    return listV2(history, options);
  }

  async latest(): Promise<Info | null> {
    const history = await this.session.history();
    return history.newest === undefined ? null : history.info(await history.at(history.newest));
  }

  async read(snapshotId: string | undefined, options: ReadOptions): Promise<Snapshot> {
    const history = await (options.verify ? this.session.history() : this.session.unchecked());
    const seq = await seqOf(history, snapshotId);
    return (options.uncached ? history.uncached() : history).snapshot(seq, options);
  }

  async head(): Promise<Head> {
    return (await this.session.history()).head();
  }

  async *walk(texts = new Map<string, Text>()): AsyncGenerator<Visit> {
    const history = await this.session.retrying(async () => {
      const current = await this.session.history();
      await current.fetch(current.root.sections);
      return current;
    });
    try {
      yield* (await import("./list.js")).walkV2(history, texts);
    } catch (error) {
      // Too late to start again: a long history is fetched as it is walked.
      throw error instanceof Outdated ? tooManyWriters(this.label) : error;
    }
  }

  async summary(): Promise<LabelSummary> {
    const { reading, live } = await this.session.history();
    const { listing, file, encrypted } = reading;
    return {
      label: this.label,
      format: 2,
      encrypted,
      snapshots: live.size,
      bytes: sizeOf(listing.filter(({ name }) => name !== rootName(this.label))) + (file?.content.length ?? 0),
      last_backup_at: (await this.latest())?.created_at ?? null,
    };
  }

  async backup(request: BackupRequest): Promise<BackupResult> {
    const { backupV2 } = await import("./backup.js");
    return this.#withRetention(request, backupV2(this.session, request));
  }

  /** Undefined if nothing was stored, and the label must be opened first. */
  async backupFromCache(request: BackupRequest): Promise<BackupResult | undefined> {
    const { backupFromCache } = await import("./backup.js");
    return this.#withRetention(request, backupFromCache(this.session, request));
  }

  async prune(retention: Retention, { dryRun = false } = {}): Promise<number> {
    const { planPrune, prune } = await import("./garbage/prune.js");
    return dryRun ? (await planPrune(await this.session.history(), retention)).length : prune(this.session, retention);
  }

  async remove(snapshotId: string): Promise<void> {
    const { erase } = await import("./garbage/erase.js");
    await erase(this.session, {
      choose: async (history) => [await history.find(snapshotId)].flatMap((seq) => seq ?? []),
    });
  }

  async purge(redaction: Redaction, dryRun: boolean): Promise<number> {
    return (await import("./garbage/purge.js")).purge(this.session, redaction, dryRun);
  }

  async pin(snapshotId: string | undefined, pinned: boolean, reason?: string): Promise<Info> {
    const [{ commit }, { checkWritable, prepare }, { collect }] = await Promise.all([
      import("./commit.js"),
      import("./plan.js"),
      import("./garbage/collect.js"),
    ]);
    const info = await commit(this.session, async (history) => {
      checkWritable(history);
      const seq = await seqOf(history, snapshotId);
      const { root } = history;
      const pins = repinned(root.pins, seq, pinned, reason);
      const result = { ...history.info(await history.at(seq)), pinned, pin_reason: pins.get(seq)?.reason };
      return { result, prepared: pins === root.pins ? undefined : await prepare(history, { ...root, pins }) };
    });
    await collect(this.session, 2).catch(() => undefined);
    return info;
  }

  async verify({ repair }: { repair: boolean }): Promise<VerifyReport> {
    return (await import("./repair/verify.js")).verifyHistory(this.session, repair);
  }

  async #withRetention<Result extends BackupResult | undefined>(
    request: BackupRequest,
    backup: Promise<Result>,
  ): Promise<Result | BackupResult> {
    if (!request.retention || request.keep !== undefined || request.dryRun) return backup;
    const load = () => import("./quota/automatic-retention.js");
    try {
      const result = await backup;
      const usage = result?.unchanged === false ? await this.session.usage() : null;
      const isFilling = freeBytesOf(usage) < (usage?.quota_bytes ?? 0) * AMPLE_SHARE;
      if (isFilling) await (await load()).thin(this, this.session, request.documents);
      return result;
    } catch (error) {
      if (!hasCode(error, "QuotaExceeded")) throw error;
      return (await load()).backupIntoFullVault(this, this.session, request, error);
    }
  }
}

/** The newest, without an id. */
async function seqOf(history: History, snapshotId: string | undefined): Promise<number> {
  const seq = snapshotId === undefined ? history.newest : await history.find(snapshotId);
  if (seq === undefined) throw snapshotNotFound(history.repository.vault, history.label, snapshotId);
  return seq;
}
