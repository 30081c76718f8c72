// An automatic backup has nobody to ask before it replaces what another machine stored.
import { asColonyMemoryError, hasCode, ignoreBadData, quote, quoteSome, type Warn } from "../errors.js";
import { type Documents, textsOf } from "../format/documents.js";
import type { BackupRequest, BackupResult, Info, Repository, Snapshot, SnapshotStore } from "../repository/store.js";
import { findLoss } from "../repository/wipe-guard.js";
import { LastSeen } from "./last-seen.js";

const PIN_REASON = "An automatic backup replaced it unseen, and it may be another machine's only copy.";

/** A snapshot that the folder has not seen, and the names that it holds more of. */
interface Unseen {
  info: Info;
  lost: string[];
}

/** Backs up a folder. Snapshots that it has not seen, and that hold what it lacks, are pinned and warned of. */
export async function backUpOverUnseen(
  repository: Repository,
  store: SnapshotStore,
  request: BackupRequest,
  folder: string,
): Promise<BackupResult> {
  const seen = new LastSeen(repository, store.label, folder);
  const result =
    (await onTopOf(seen.read().snapshotId, store, request)) ?? (await afterOthers(repository, store, request, seen));
  seen.note({ snapshotId: result.snapshot_id });
  return result;
}

/** Undefined if another snapshot is the newest. */
async function onTopOf(
  id: string | undefined,
  store: SnapshotStore,
  request: BackupRequest,
): Promise<BackupResult | undefined> {
  try {
    return await store.backup({ ...request, expectLatest: id ?? null });
  } catch (error) {
    if (hasCode(error, "CONFLICT")) return undefined;
    throw error;
  }
}

async function afterOthers(
  repository: Repository,
  store: SnapshotStore,
  request: BackupRequest,
  seen: LastSeen,
): Promise<BackupResult> {
  const { warn } = repository;
  const { snapshotId, pins } = seen.read();
  // Older snapshots matter only since one that was seen, or for our pins. A listing passes over damage.
  const latest = snapshotId === undefined && pins.length === 0 && (await store.latest().catch(ignoreBadData));
  const history = latest ? [latest] : await store.list();
  for (const unseen of onlyCopies(history, snapshotId, request.documents)) {
    await store.pin(unseen.info.snapshot_id, true, PIN_REASON);
    warnOf(unseen, warn);
  }
  const [newest] = history;
  const ownIds = [snapshotId, new LastSeen(repository, store.label).read().snapshotId];
  const theirs = newest && !ownIds.includes(newest.snapshot_id) ? await documentsOf(store, newest) : new Map();
  const lost = theirs ? await namesLost(theirs, request) : (newest?.doc_names ?? []);
  const harmless = lost.length === 0 && (await onTopOf(newest?.snapshot_id, store, request));
  if (harmless) return harmless;

  const result = await store.backup({ ...request, pinNewest: PIN_REASON, keepPin: true });
  if (newest && lost.length > 0) {
    warnOf({ info: newest, lost }, warn);
    const earlier = history.filter(({ snapshot_id, pinned }) => pinned && pins.includes(snapshot_id));
    const kept = theirs
      ? await withoutSuperseded(store, earlier, { info: newest, documents: theirs }, request.origin?.machine, warn)
      : earlier;
    // A pin that was there before is not ours to release.
    seen.note({ pins: (newest.pinned ? kept : [newest, ...kept]).map((info) => info.snapshot_id) });
  } else {
    warn("UNSEEN_SNAPSHOT", "Another writer stored a snapshot during this backup. It is pinned.");
  }
  return result;
}

function warnOf({ info: { snapshot_id, origin }, lost }: Unseen, warn: Warn): void {
  const from = origin?.machine ? ` from ${quote(origin.machine)}` : "";
  const problem = `This backup writes over ${snapshot_id}${from}, which this folder has not seen, and lacks some or all of ${quoteSome(lost)}.`;
  const advice =
    "That snapshot is pinned, and restore with its snapshot_id brings it back. To merge two machines, use sync.";
  warn("UNSEEN_SNAPSHOT", `${problem} ${advice}`);
}

/** Undefined for a snapshot that cannot be read, which a repair may yet save. */
async function documentsOf(store: SnapshotStore, { snapshot_id }: Info): Promise<Documents | undefined> {
  return (await store.read(snapshot_id, { verify: true }).catch(ignoreBadData))?.documents;
}

/** The documents of `before` with a line that `after` lacks. */
async function namesLost(before: Documents, after: Pick<BackupRequest, "documents" | "unread">): Promise<string[]> {
  const { losesLines } = await import("../text/line-diff.js");
  const texts = textsOf(after.documents);
  const lost = [...textsOf(before)].filter(([name, old]) => {
    const text = texts.get(name);
    return text ? losesLines(old, text) : !after.unread?.(name);
  });
  return lost.map(([name]) => name);
}

/** Between the last one seen and the newest: those with a file that nothing later has. Not every writer pins. */
function onlyCopies(newestFirst: Info[], seenId: string | undefined, ours: Documents): Unseen[] {
  const end = newestFirst.findIndex((info) => info.snapshot_id === seenId);
  const names = new Set(ours.keys());
  const machines = new Set<string | undefined>();
  return newestFirst.slice(0, Math.max(end, 0)).flatMap((info, index) => {
    const machine = info.origin?.machine;
    // What a machine's own later snapshot lacks, it has deleted.
    const lost = machine && machines.has(machine) ? [] : info.doc_names.filter((name) => !names.has(name));
    for (const name of info.doc_names) names.add(name);
    machines.add(machine);
    return index > 0 && lost.length > 0 && !info.pinned ? [{ info, lost }] : [];
  });
}

/** Releases the earlier pins that the new one makes needless, or two machines would fill the vault with pins. */
async function withoutSuperseded(
  store: SnapshotStore,
  earlier: Info[],
  pinned: Snapshot,
  ourMachine: string | undefined,
  warn: Warn,
): Promise<Info[]> {
  const machine = pinned.info.origin?.machine;
  const isSuperseded = async (info: Info): Promise<boolean> => {
    // Machines that share our name cannot be told apart, so there only the content decides.
    const isSameMachine = machine && machine !== ourMachine && machine === info.origin?.machine;
    const old = isSameMachine || info === earlier[0] ? await documentsOf(store, info) : undefined;
    if (!old) return false;
    if (!isSameMachine) return (await namesLost(old, pinned)).length === 0;
    // The wipe guard never compared these two, as our snapshots lie between them.
    return findLoss(old, pinned.documents)?.kind !== "memory";
  };
  const kept = new Set(earlier);
  try {
    for (const info of earlier) {
      if (!(await isSuperseded(info))) continue;
      await store.pin(info.snapshot_id, false);
      kept.delete(info);
    }
  } catch (error) {
    warn("PRUNE_INCOMPLETE", `An earlier pin could not be released. ${asColonyMemoryError(error).message}`);
  }
  return [...kept];
}
