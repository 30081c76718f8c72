import { setTimeout as sleep } from "node:timers/promises";
import { ColonyMemoryError, contended, hasCode, quoteSome } from "../../errors.js";
import { MAX_DOCUMENTS_BYTES, MB } from "../../limits.js";
import { backoffMilliseconds } from "../../local/waiting.js";
import { FACTS_LABEL } from "../../repository/label-name.js";
import { openStore } from "../../repository/open.js";
import type { Repository, SnapshotStore } from "../../repository/store.js";
import { scrub } from "../erase.js";
import { isShared } from "../fact.js";
import { clearPending, notePending, readMeta, writeMeta } from "../schema.js";
import type { FactStore } from "../store.js";
import { decodeShared } from "./documents.js";
import { type Merge, merge } from "./merge.js";

const MAX_ATTEMPTS = 10;
/** Pruning rewrites the label, so plain changes pile up this far first, at about one vault write each. */
const MAX_SNAPSHOTS = 32;
/** The message of a snapshot whose predecessors hold a forgotten fact. Any machine that sees it prunes them. */
const ERASING = "erases";
const PUSHED_ROUND = "pushed round";

export async function syncFacts(store: FactStore, repository: Repository): Promise<{ pushed: number; pulled: number }> {
  const prunePending = `prune ${repository.vault.id}`;
  const pulled = new Set<string>();
  for (let attempt = 1; ; attempt++) {
    // A store keeps showing what it first read, so each attempt opens its own.
    const vaulted = openStore(repository, FACTS_LABEL);
    const pushed = await exchange(store, vaulted, prunePending, pulled);
    if (pushed !== undefined) {
      await dropHistory(store, vaulted, prunePending);
      return { pushed, pulled: pulled.size };
    }
    if (attempt === MAX_ATTEMPTS) throw contended("Other machines keep syncing.");
    await sleep(backoffMilliseconds(attempt));
  }
}

/** Adds to `pulled`, and answers how many it sent. Undefined if another machine wrote first. */
async function exchange(
  store: FactStore,
  vaulted: SnapshotStore,
  prunePending: string,
  pulled: Set<string>,
): Promise<number | undefined> {
  const { newestId, documents, lost, erases, ...step } = await mergeNewest(store, vaulted);
  if (lost.length > 0) {
    const problem = `Another machine changed or forgot ${quoteSome(lost)} later, without seeing what was written here.`;
    store.warn("CONFLICT", `${problem} Unless it was forgotten, memory_recall with history shows the value that lost.`);
  }
  for (const id of step.pulled) pulled.add(id);
  if (erases && newestId) notePending(store.database, prunePending);
  scrub(store);
  if (documents === "too large") throw tooManyFacts();
  try {
    const message = erases ? ERASING : undefined;
    const manner = { wipeGuard: false, skipUnchanged: true, format: 2 } as const;
    if (documents) await vaulted.backup({ documents, message, expectLatest: newestId, ...manner });
  } catch (error) {
    if (hasCode(error, "CONFLICT")) return undefined;
    throw error;
  }
  writeMeta(store.database, PUSHED_ROUND, String(step.round));
  return step.pushed.size;
}

/** How many facts the next sync would send. It makes no request. */
export function countUnsynced(store: FactStore): number {
  const pushedRound = pushedRoundOf(store);
  return store.index.reading(() => {
    let count = 0;
    for (const row of store.each("")) {
      const [fact] = isShared(row) ? store.readable([row]) : [];
      if (fact && (fact.round ?? 0) >= pushedRound) count++;
    }
    return count;
  });
}

const pushedRoundOf = ({ database }: FactStore): number => Number(readMeta(database, PUSHED_ROUND) ?? 0);

function tooManyFacts(): ColonyMemoryError {
  const problem = `The facts to sync pass the limit of ${MAX_DOCUMENTS_BYTES / MB} MB, so none was sent.`;
  return new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Forget some, or make them private.`);
}

/** The snapshot ends with this call, which leaves its memory to the backup. */
async function mergeNewest(store: FactStore, vaulted: SnapshotStore): Promise<Merge & { newestId: string | null }> {
  const newest = (await vaulted.latest()) && (await vaulted.read(undefined, { verify: true }));
  const step = merge(store, decodeShared(newest?.documents ?? new Map()), pushedRoundOf(store));
  return { ...step, newestId: newest?.info.snapshot_id ?? null };
}

async function dropHistory({ database }: FactStore, vaulted: SnapshotStore, pending: string): Promise<void> {
  const note = readMeta(database, pending);
  const snapshots = await vaulted.list();
  const holdsForgotten = note !== undefined || snapshots.slice(0, -1).some((info) => info.message === ERASING);
  if (!holdsForgotten && snapshots.length <= MAX_SNAPSHOTS) return;
  try {
    await vaulted.prune({ keep: 1 });
  } catch (error) {
    if (!(error instanceof ColonyMemoryError)) throw error;
    throw error.retold(
      `Facts are merged, but the vault's history keeps old ones until the next sync. ${error.message}`,
    );
  }
  if (note !== undefined) clearPending(database, pending, note);
}
