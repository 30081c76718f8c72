import { ColonyMemoryError, invalidArguments, quote, quoteSome, type Warn } from "../errors.js";
import type { Attributes } from "../format/attributes.js";
import { type Changes, changesBetween, checkDocuments, type Documents } from "../format/documents.js";
import { shortId } from "../format/names.js";
import type { SnapshotStore } from "../repository/store.js";
import { selectNames } from "../text/select-names.js";
import { nearestOf } from "../text/suggest.js";
import { passedOver, type Step, stepsOf } from "./steps.js";
import { type Reversal, sharedOnly, Undo } from "./undo.js";

export interface RevertRequest {
  /** One snapshot by its full id, or all of a session's. */
  target: { id: string } | { session: string };
  names?: string[] | undefined;
  /** Tells Hermes's memory files. */
  hasEntries?: ((name: string) => boolean) | undefined;
  warn: Warn;
  progress(step: string): void;
}

/** A value, made with no write. */
export interface RevertPlan extends Reversal {
  /** The id of the snapshot on which it was made. */
  newest: string;
  changes: Changes;
  message: string;
  /** Those of the newest snapshot, and of the files that come back. */
  attributes: Attributes;
  /** The same undoing, of a copy of the memory that may be older or have edits of its own. */
  appliedTo(documents: Documents): Reversal;
}

export async function planRevert(store: SnapshotStore, request: RevertRequest): Promise<RevertPlan> {
  const { target, names, warn } = request;
  const newest = await store.read(undefined, { verify: true });
  const undo = await undoOf(store, request);
  const selected = names && selectNames(names, undo.names, warn);
  const appliedTo = (documents: Documents): Reversal =>
    undo.from(documents, newest.documents, (name) => selected?.has(name) ?? true);
  const reversal = appliedTo(newest.documents);
  checkDocuments(reversal.documents);

  const attributes = new Map(newest.attributes);
  const changes = changesBetween(newest.documents, reversal.documents);
  for (const name of changes.removed) attributes.delete(name);
  for (const name of changes.modified) attributes.set(name, { ...attributes.get(name), mtime: undefined });
  for (const [id, revived] of reversal.revived) {
    const holder = await store.read(id, { verify: true });
    for (const name of revived) attributes.set(name, holder.attributes?.get(name) ?? {});
  }
  const message = "id" in target ? `Revert ${shortId(target.id)}` : `Revert session ${target.session}`;
  return { ...reversal, newest: newest.info.snapshot_id, changes, message, attributes, appliedTo };
}

async function undoOf(store: SnapshotStore, { target, hasEntries, warn, progress }: RevertRequest): Promise<Undo> {
  const isTarget = ({ snapshot_id, origin }: Step["info"]): boolean =>
    "id" in target ? snapshot_id === target.id : origin?.session === target.session;
  const undo = new Undo(hasEntries);
  const sessions = new Set<string>();
  const found: Pick<Step, "info" | "afterGap">[] = [];
  let first: string | undefined;
  // One snapshot's change is what diff shows of it. A session's is what it did to the memory that all machines share.
  for await (const step of stepsOf("id" in target ? store.walk() : sharedOnly(store.walk()), progress)) {
    const { info, afterGap, parent } = step;
    if (info.origin?.session) sessions.add(info.origin.session);
    if (isTarget(info) && parent === undefined) first = info.snapshot_id;
    else if (isTarget(info)) found.push({ info, afterGap });
    if (found.length > 0) undo.add(step, isTarget(info));
  }

  if (first !== undefined) {
    const problem = `${first} is the oldest snapshot of ${quote(store.label)}, so what it changed is not known`;
    if (found.length === 0) throw invalidArguments(`${problem}. Edit the files, or purge the text.`);
    warn("NO_MATCH", `${problem}, and stays.`);
  }
  if (found.length === 0 && "id" in target) return passedOver(store, target.id);
  if (found.length === 0 && "session" in target) {
    const nearest = nearestOf(target.session, sessions) || " None of them names a session.";
    const problem = `No snapshot of ${quote(store.label)} is from session ${quote(target.session)}.`;
    throw new ColonyMemoryError("SnapshotNotFound", problem + nearest);
  }
  const widened = found.filter(({ afterGap }) => afterGap).map(({ info }) => shortId(info.snapshot_id));
  if (widened.length > 0) {
    const problem = `Snapshots just before ${quoteSome(widened)} are gone, so their changes are undone too.`;
    warn("HISTORY_THINNED", `${problem} Check with diff; a revert can itself be reverted.`);
  }
  return undo;
}
