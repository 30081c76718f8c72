// An automatic backup has nobody to ask before it replaces what another machine stored.
import { asColonyMemoryError, hasCode, isBadData, quote } from "../errors.js";
import type { Documents } from "../format/documents.js";
import type { BackupRequest, BackupResult, Info, SnapshotStore } from "../repository/store.js";
import { quoteSome } from "../text/quote-some.js";
import type { Context } from "./context.js";
import { LastSeen } from "./last-seen.js";

const PIN_REASON = "An automatic backup replaced it unseen, and it may be another machine's only copy.";

/** Backs up a folder. Snapshots that it has not seen, and that hold what it lacks, are pinned and warned of. */
export async function backUpOverUnseen(
  store: SnapshotStore,
  request: BackupRequest,
  folder: string,
  context: Context,
): Promise<BackupResult> {
  const seen = await LastSeen.of(context, store.label, folder);
  const onTopOf = (expectLatest: string | null): Promise<BackupResult | undefined> =>
    store.backup({ ...request, expectLatest }).catch((error: unknown) => {
      if (hasCode(error, "CONFLICT")) return undefined;
      throw error;
    });
  const usual = await onTopOf(seen.read().snapshotId ?? null);
  if (usual) {
    seen.note(usual.snapshot_id);
    return usual;
  }

  const history = await store.list();
  const [newest] = history;
  const { snapshotId, pins } = seen.read();
  const known = [snapshotId, (await LastSeen.of(context, store.label)).read().snapshotId];
  const theirs = newest && !known.includes(newest.snapshot_id) ? await documentsOf(store, newest) : new Map();
  const lost = theirs ? await namesLost(theirs, request) : (newest?.doc_names ?? []);
  const older = onlyCopies(history, snapshotId, request.documents);
  for (const info of older) await store.pin(info.snapshot_id, true, PIN_REASON);
  if (older.length > 0)
    warnOfPins(
      older,
      older.flatMap(({ doc_names }) => doc_names.filter((name) => !request.documents.has(name))),
      context,
    );

  const harmless = lost.length === 0 ? await onTopOf(newest?.snapshot_id ?? null) : undefined;
  if (harmless) {
    seen.note(harmless.snapshot_id);
    return harmless;
  }
  const result = await store.backup({ ...request, pinNewest: PIN_REASON, keepPin: true });
  if (!newest || lost.length === 0) {
    context.warn("UNSEEN_SNAPSHOT", "Another writer stored a snapshot during this backup. It is pinned.");
    seen.note(result.snapshot_id);
    return result;
  }
  warnOfPins([newest], lost, context);
  const earlier = history.filter(({ snapshot_id, pinned }) => pinned && pins.includes(snapshot_id));
  const kept = await withoutSuperseded(store, earlier, { info: newest, documents: theirs }, context);
  seen.note(
    result.snapshot_id,
    [...kept, ...(newest.pinned ? [] : [newest])].map((info) => info.snapshot_id),
  );
  return result;
}

function warnOfPins(pinned: Info[], lost: string[], { warn }: Context): void {
  const named = pinned.map(
    ({ snapshot_id, origin }) => snapshot_id + (origin?.machine ? ` from ${quote(origin.machine)}` : ""),
  );
  const problem = `This backup writes over ${named.join(", ")}, which this folder has not seen. It lacks some or all of ${quoteSome([...new Set(lost)])}.`;
  const advice =
    "What it replaced is pinned: restore with that snapshot_id brings it back. To merge two machines, use sync.";
  warn("UNSEEN_SNAPSHOT", `${problem} ${advice}`);
}

/** Undefined for a snapshot that cannot be read, which a repair may yet save. */
async function documentsOf(store: SnapshotStore, { snapshot_id }: Info): Promise<Documents | undefined> {
  try {
    return (await store.read(snapshot_id, { verify: true })).documents;
  } catch (error) {
    if (isBadData(error)) return undefined;
    throw error;
  }
}

/** The documents of `before` with a line that `after` lacks. */
async function namesLost(before: Documents, after: Pick<BackupRequest, "documents" | "unread">): Promise<string[]> {
  const { lineEdits } = await import("../text/line-diff.js");
  const loses = ([name, old]: [string, string]): boolean => {
    const text = after.documents.get(name);
    if (text === undefined) return !after.unread?.(name);
    return !text.startsWith(old) && lineEdits(old, text).some((edit) => edit.before.lines > 0);
  };
  return [...before].filter(loses).map(([name]) => name);
}

/** Between the last one seen and the newest: those with a file that nothing later has. Not every writer pins. */
function onlyCopies(newestFirst: Info[], seenId: string | undefined, ours: Documents): Info[] {
  const end = newestFirst.findIndex((info) => info.snapshot_id === seenId);
  const names = new Set([...ours.keys(), ...(newestFirst[0]?.doc_names ?? [])]);
  const machines = new Set([newestFirst[0]?.origin?.machine]);
  return newestFirst.slice(1, Math.max(end, 0)).filter(({ doc_names, origin, pinned }) => {
    // What a machine's own later snapshot lacks, it has deleted.
    const isOnlyCopy = !(origin?.machine && machines.has(origin.machine)) && doc_names.some((name) => !names.has(name));
    for (const name of doc_names) names.add(name);
    machines.add(origin?.machine);
    return isOnlyCopy && !pinned;
  });
}

/** Releases the earlier pins that the new one makes needless, or two machines would fill the vault with pins. */
async function withoutSuperseded(
  store: SnapshotStore,
  earlier: Info[],
  { info: { origin }, documents }: { info: Info; documents: Documents | undefined },
  { settings, warn }: Context,
): Promise<Info[]> {
  const kept = new Set(earlier);
  // Machines that share our name cannot be told apart.
  const machine = origin?.machine === settings.origin.machine ? undefined : origin?.machine;
  try {
    for (const info of documents ? earlier : []) {
      const sameMachine = machine !== undefined && info.origin?.machine === machine;
      const old = sameMachine || info !== earlier[0] ? undefined : await documentsOf(store, info);
      if (!sameMachine && !(old && documents && (await namesLost(old, { documents })).length === 0)) continue;
      await store.pin(info.snapshot_id, false);
      kept.delete(info);
    }
  } catch (error) {
    warn("PRUNE_INCOMPLETE", `An earlier pin could not be released. ${asColonyMemoryError(error).message}`);
  }
  return [...kept];
}
