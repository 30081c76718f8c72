// One sync that has work to do: read both sides, plan, commit, write.
import { setTimeout as sleep } from "node:timers/promises";
import { LastSeen } from "../automatic/last-seen.js";
import { hasCode } from "../errors.js";
import { SETTLE_MS, UNSURE } from "../files/fingerprint.js";
import { isUnread, reportLeftOut } from "../files/left-out.js";
import { IGNORE_FILE } from "../files/patterns.js";
import type { Refused } from "../files/writes.js";
import type { Texts } from "../format/documents.js";
import type { Origin } from "../format/origin.js";
import { backoffMilliseconds, whileWaiting } from "../local/waiting.js";
import type { LabelStore } from "../repository/label.js";
import { openStore } from "../repository/open.js";
import { type Head, type Repository, tooManyWriters } from "../repository/store.js";
import { type Committed, commitPlan, stateAt, vaultedAt } from "./commit.js";
import { differing, namesIn, overlaid } from "./files.js";
import { type Folder, readFolder } from "./folder.js";
import { ourSide } from "./holds.js";
import { type Plan, planSync } from "./plan.js";
import { afterPurges, hasNewPurges } from "./purges.js";
import { mergeTooLarge, resultOf, type SyncResult, stillHeld, warnOfPlan, warnOfShrinking } from "./report.js";
import type { SyncSource } from "./source.js";
import { afterCommitting, afterWriting, newState, type State } from "./state.js";
import { type StateFile, stateFileOf } from "./state-file.js";
import type { Status } from "./status.js";
import { type Circumstances, thinned, withVersion } from "./waiting.js";
import { reportRefused, writeFolder } from "./write-folder.js";

const MAX_ATTEMPTS = 12;

export interface SyncOptions {
  message?: string | undefined;
  origin?: Origin | undefined;
  dryRun?: boolean | undefined;
  /** The user's word that held deletions are meant. */
  acceptLoss?: boolean | undefined;
  /** Our own vault, state and keys, which are never synced. */
  ownPaths?: string[] | undefined;
}

/** What a run learns for the folder's status, as it goes. */
export type Findings = Partial<Pick<Status, "held" | "leftOut" | "waiting" | "fingerprint">> & {
  /** Set if the folder now equals the vault. */
  equalTo?: Committed["position"];
};

interface Agreement {
  plan: Plan;
  head: Head;
  committed: Committed;
}

export class SyncRun {
  readonly findings: Findings = {};
  readonly #store: LabelStore;
  readonly #file: StateFile;
  readonly #circumstances: Circumstances;

  constructor(
    private readonly repository: Repository,
    private readonly source: SyncSource,
    private readonly options: SyncOptions,
    private readonly status: Status | undefined,
  ) {
    const { warn, now } = repository;
    // The guard's own warning speaks of a backup. Ours names the revert.
    const quieter: Repository = { ...repository, warn: (code, text) => code === "SHRINK" || warn(code, text) };
    this.#store = openStore(quieter, source.label);
    this.#file = stateFileOf(repository, source);
    this.#circumstances = { at: now().toISOString(), origin: options.origin, message: options.message };
  }

  /** If the folder has changed, a commit is likely, and it will show whether the cached root is still the vault's. */
  async run({ hasChanged }: { hasChanged: boolean }): Promise<SyncResult> {
    const { warn } = this.repository;
    const forWrite = hasChanged && !this.options.dryRun;
    const cached = forWrite && this.status !== undefined && !this.status.lastRun.error;
    const asked = this.#store.head({ cached, forWrite });
    const readHere = async (): Promise<[Folder, State | undefined]> => {
      const folder = await this.#read();
      return [folder, await this.#file.load(folder.onDisk)];
    };
    // The vault's failure counts only once the folder is read, and can be kept.
    const [, early] = await whileWaiting(
      asked.catch(() => undefined),
      readHere,
    );
    const [folder, loaded] = early ?? (await readHere());
    this.findings.leftOut = reportLeftOut(folder.leftOut, warn).skipped?.map(({ name }) => name) ?? [];
    const remembered = afterWriting(loaded ?? (await this.#stateAnew(await asked, folder)), folder);
    const { ours, heldHere } = ourSide(remembered, folder, this.options.acceptLoss === true);
    const state = withVersion({ ...remembered, heldHere }, ours, this.#circumstances);

    this.repository.progress(`Syncing ${this.source.dir}`);
    const agreement = await this.#agree(state, folder, asked, cached);
    const { plan, head, committed } = agreement;
    const refused = this.options.dryRun ? [] : await this.#write(agreement, folder);
    const unwritten = refused.map(({ name }) => name);
    const result = resultOf(plan, head, committed, unwritten);
    this.findings.held = result.held;
    warnOfPlan(plan, result, folder, warn);
    await warnOfShrinking(plan, committed, this.#store, warn);
    reportRefused(refused, warn);
    if (!this.options.dryRun && refused.length === 0) await this.#confirm(agreement, folder);
    return result;
  }

  #read(known?: Folder, likely?: Texts): Promise<Folder> {
    const { cacheDir, warn, progress } = this.repository;
    return readFolder(this.source, { cacheDir, warn, progress, likely, ownPaths: this.options.ownPaths }, known);
  }

  /** A state that does not open is given up only once the vault has shown that the secret is the right one. */
  async #stateAnew(head: Head, folder: Folder): Promise<State> {
    const { vault, warn } = this.repository;
    const { agreed, waiting } = this.status ?? {};
    const state = agreed?.vault === vault.id ? await stateAt(agreed.position, this.#store, head, folder) : undefined;
    const problem = "This folder's sync state is damaged, or was for another secret.";
    const outcome = state ? "It is made anew from the vault." : "This sync keeps the lines of both sides.";
    if (!state || waiting) warn("SYNC_STATE_LOST", `${problem} ${outcome}`);
    return state ?? newState();
  }

  /** Plans and commits, again whenever another writer gets in first. If it fails, the folder's state waits here. */
  async #agree(given: State, folder: Folder, asked: Promise<Head>, cached: boolean): Promise<Agreement> {
    const { acceptLoss = false, dryRun } = this.options;
    const [store, circumstances, { warn }] = [this.#store, this.#circumstances, this.repository];
    let state = given;
    try {
      for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const head = await (attempt === 0 ? asked : store.head({ forWrite: true }));
        state = afterPurges(afterCommitting(state, head.marks), head.purges);
        const plan = planSync(state, folder, await vaultedAt(head, store, state, folder), acceptLoss);
        if (dryRun) return { plan, head, committed: { position: head.position, stored: [] } };
        if (attempt === 0 && cached && plan.snapshots.length === 0) continue;
        const { waiting } = plan.state;
        state = {
          ...plan.state,
          waiting: waiting.map((version) => ({ ...version, sent: version.sent || version === waiting.at(-1) })),
        };
        if (plan.snapshots.length > 0) await this.#file.save(state, { erase: hasNewPurges(state, head) });
        try {
          return { plan, head, committed: await commitPlan(plan, { store, head, folder, circumstances, warn }) };
        } catch (error) {
          if (!hasCode(error, "CONFLICT")) throw error;
        }
        if (attempt > 0) await sleep(backoffMilliseconds(attempt - 1));
      }
      throw tooManyWriters(store.label);
    } catch (error) {
      // With the wrong secret, the state would be kept in a form that the right one cannot open.
      const isMisconfigured = hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED", "INVALID_ARGS", "INVALID_CONFIG");
      if (!dryRun && !isMisconfigured) await this.#keep(state);
      throw hasCode(error, "INPUT_TOO_LARGE") ? mergeTooLarge(error, state.heldHere) : error;
    }
  }

  async #keep(state: State): Promise<void> {
    const waiting = thinned(state);
    await this.#file.save({ ...state, waiting });
    this.findings.waiting = waiting.length;
    this.findings.held = [...state.heldHere, ...state.heldThere];
  }

  async #write({ plan, head, committed }: Agreement, folder: Folder): Promise<Refused[]> {
    const { present, incoming, writes, merged } = plan;
    const behind = plan.state.behind ?? plan.state.position?.newest;
    const agreed: State = {
      ...plan.state,
      position: committed.position,
      behind,
      waiting: [],
      heldHere: stillHeld(plan),
    };
    const erase = hasNewPurges(agreed, head);
    const journal =
      writes.length > 0 ? await this.#file.save({ ...agreed, base: present, incoming }, { erase }) : undefined;
    this.findings.waiting = 0;
    const refused = await writeFolder(folder, writes, {
      files: merged,
      attributes: head.snapshot?.attributes,
      journal,
      progress: this.repository.progress,
    });
    const unwritten = refused.map(({ name }) => name);
    // A purge has reached the folder only once every file is written.
    const finished = refused.length === 0 && { purges: head.purges.map(({ id }) => id), erased: [], behind: undefined };
    await this.#file.save({ ...agreed, base: overlaid(incoming, unwritten, present), ...finished }, { erase });
    return refused;
  }

  /** Looks at the folder again, so that the next sync can tell by its stamps alone that nothing is unsaved. */
  async #confirm({ plan, committed }: Agreement, folder: Folder): Promise<void> {
    const { writes, merged } = plan;
    const isSettled = writes.length === 0 && !folder.fingerprint.stamps.includes(UNSURE);
    if (!isSettled) await sleep(SETTLE_MS + 1);
    const now = isSettled ? folder : await this.#read(folder, merged.texts);
    const isAsExpected = differing(now.onDisk, overlaid(folder.onDisk, writes, merged)).length === 0;
    // New patterns may take in names that the vault has.
    if (!isAsExpected || now.leftOut.some(isUnread) || writes.includes(IGNORE_FILE)) return;
    this.findings.fingerprint = now.fingerprint;
    if (this.findings.held?.length !== 0) return;
    this.findings.equalTo = committed.position;
    // An automatic backup would drop the names that this machine leaves in the vault, so it must go on warning of them.
    if (committed.position && namesIn(merged).every((name) => now.onDisk.documents.has(name))) {
      new LastSeen(this.repository, this.source.label, now.root).note({ snapshotId: committed.position.newest });
    }
  }
}
