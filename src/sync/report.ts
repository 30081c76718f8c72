// What a sync tells of itself: its result, and its warnings.
import { posix } from "node:path";
import { type ColonyMemoryError, quote, quoteSome, type Warn } from "../errors.js";
import { byCodePoint } from "../format/json.js";
import type { LabelStore } from "../repository/label.js";
import type { Head } from "../repository/store.js";
import { findLoss, type Loss } from "../repository/wipe-guard.js";
import { ENTRY_SEPARATOR } from "../text/merge/file.js";
import type { Committed } from "./commit.js";
import { differing, namesIn, sameFile } from "./files.js";
import { type Folder, isFileName } from "./folder.js";
import type { Plan } from "./plan.js";
import { lastSeen } from "./state.js";

/** For a folder of Hermes's that is synced as any other, and so without its settings. */
const USUAL_CAPS = new Map([
  ["MEMORY.md", 2200],
  ["USER.md", 1375],
]);
/** Far more than any cap, which must fit in a prompt. */
const COUNTED_BYTES = 4_000_000;
/** So many conflicts have a warning each. */
const MAX_TOLD = 10;
/** How far back to look for the snapshot in which something shrank. */
const MAX_SEARCHED = 500;
const ACCEPT = "If that is meant, run `colony-memory sync --accept-loss` for this folder.";

export interface SyncResult {
  /** The newest snapshot. Null while the label has none. */
  snapshot_id: string | null;
  pushed: string[];
  pulled: string[];
  merged: string[];
  held: string[];
  /** With the snapshot that has the version that lost. In a dry run, null if that would be a new one. */
  conflicts: { name: string; snapshot_id: string | null }[];
}

export function resultOf(plan: Plan, head: Head, { position, stored }: Committed, unwritten: string[]): SyncResult {
  const sent = new Set(differing(plan.theirs, plan.merged));
  const received = new Set(plan.writes);
  const skipped = new Set(unwritten);
  const sorted = (names: Iterable<string>, keep: (name: string) => boolean): string[] =>
    [...names].filter(keep).sort(byCodePoint);
  const keeper = stored.findLast(({ keeps }) => keeps)?.id ?? null;
  return {
    snapshot_id: position?.newest || null,
    pushed: sorted(sent, (name) => !received.has(name)),
    pulled: sorted(received, (name) => !sent.has(name) && !skipped.has(name)),
    merged: sorted(sent, (name) => received.has(name)),
    held: [...stillHeld(plan), ...plan.state.heldThere].sort(byCodePoint),
    conflicts: plan.conflicts.map(({ name, lost }) => ({
      name,
      snapshot_id: lost === "ours" ? keeper : (head.position?.newest ?? null),
    })),
  };
}

/** A file that the vault has deleted or changed meanwhile is held no longer. */
export function stillHeld({ state, merged }: Plan): string[] {
  return state.heldHere.filter((name) => merged.documents.has(name) && sameFile(lastSeen(state), merged, name));
}

/** The folder alone may be well within the limits. */
export function mergeTooLarge(error: ColonyMemoryError, held: string[]): ColonyMemoryError {
  const problem = `The merge is too large to store. ${error.message}`;
  if (held.length === 0) return error.retold(problem);
  return error.retold(`${problem} It still has ${quoteSome(held)}, which vanished here among many. ${ACCEPT}`);
}

export function warnOfPlan(plan: Plan, result: SyncResult, folder: Folder, warn: Warn): void {
  for (const { name, snapshot_id: id } of result.conflicts.slice(0, MAX_TOLD)) {
    const where = id ? `The one that lost is in snapshot ${id}.` : "The one that loses would be kept in a snapshot.";
    warn("MERGE_CONFLICT", `Two versions of ${quote(name)} could not both stay. ${where}`);
  }
  const untold = result.conflicts.slice(MAX_TOLD).map(({ name }) => name);
  if (untold.length > 0) {
    warn("MERGE_CONFLICT", `So with ${quoteSome(untold)}. conflicts names the snapshot that has each one that lost.`);
  }
  if (plan.oversized > 0) {
    const problem = `${plan.oversized} of the versions that had waited for the vault cannot be stored`;
    warn("HISTORY_THINNED", `${problem}: merged with the vault's, they pass the limits of a snapshot.`);
  }
  const [here, there] = [stillHeld(plan), plan.state.heldThere];
  if (here.length > 0) {
    const problem = `${here.length} files vanished from ${quote(folder.root)}, and stay in the vault: ${quoteSome(here)}.`;
    warn("SHRINK", `${problem} ${ACCEPT} If not, \`restore --missing\` brings them back.`);
  }
  if (there.length > 0) {
    const problem = `${there.length} files vanished from the vault, and stay in ${quote(folder.root)}: ${quoteSome(there)}.`;
    warn("SHRINK", `${problem} ${ACCEPT} If not, \`revert\` the snapshot that removed them.`);
  }
  const unfit = namesIn(plan.theirs).filter((name) => !folder.onDisk.documents.has(name) && !isFileName(name));
  if (unfit.length > 0)
    warn("SKIPPED_FILE", `Left in the vault, as no file here can have the name: ${quoteSome(unfit)}.`);
  if (plan.barred.length > 0) {
    warn("SKIPPED_FILE", `Left out ${quoteSome(plan.barred)}, which was purged from the vault. Delete or exclude it.`);
  }
  for (const name of result.merged) {
    const document = plan.merged.texts.get(name)?.part(0, COUNTED_BYTES).toString() ?? "";
    const usual = document.includes(ENTRY_SEPARATOR) ? USUAL_CAPS.get(posix.basename(name)) : undefined;
    const cap = folder.layout.capOf(name) ?? usual;
    // Hermes counts code points, which are never more than the length.
    if (cap === undefined || [...document.slice(0, 2 * cap + 2)].length <= cap) continue;
    warn(
      "OVER_CAP",
      `The merged ${quote(name)} is over Hermes's cap of ${cap} characters. Have the agent condense it.`,
    );
  }
}

/** Whether it is sent or received, a shrinking goes through, with the command that undoes it. */
export async function warnOfShrinking(plan: Plan, { stored }: Committed, store: LabelStore, warn: Warn): Promise<void> {
  const tell = ({ reason }: Loss, id: string | undefined): void => {
    const undo = `\`colony-memory revert ${id} --label ${store.label}\``;
    warn("SHRINK", id ? `${reason} If that was not meant, ${undo} undoes it.` : reason);
  };
  const received = findLoss(plan.present.documents, plan.incoming.documents);
  if (received) tell(received, await shrinkerOf(received, plan, store));
  const sent = stored.length > 0 ? stored : plan.snapshots.map((snapshot) => ({ ...snapshot, id: undefined }));
  let before = plan.theirs;
  for (const { files, id } of sent.filter(({ keeps }) => !keeps)) {
    const loss = findLoss(before.documents, files.documents);
    if (loss) tell(loss, id);
    before = files;
  }
}

/** Of the snapshots that changed those files since this folder last synced, the one that took most away. */
async function shrinkerOf(loss: Loss, { writes, state }: Plan, store: LabelStore): Promise<string | undefined> {
  const names = new Set(loss.names.length > 0 ? loss.names : writes);
  // The sync itself is done, and must not fail for want of this advice.
  const listed = (await store.list({ limit: MAX_SEARCHED }).catch(() => [])).filter(({ side }) => !side);
  const suspects = listed.flatMap(({ snapshot_id: id, byte_size: size, changes }, index) => {
    const touches = changes && [...changes.modified, ...changes.removed].some((name) => names.has(name));
    const taken = (listed[index + 1]?.byte_size ?? size) - size;
    return touches && id > (state.position?.newest ?? "") ? { id, taken } : [];
  });
  return suspects.sort((left, right) => right.taken - left.taken)[0]?.id;
}
