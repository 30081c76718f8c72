import { type ColonyMemoryError, isBadData, quoteSome, type Warn } from "../../errors.js";
import { type Digest, digestOf } from "../../format/canonical.js";
import { newSnapshotId, timestamp } from "../../format/names.js";
import { originOf } from "../../format/origin.js";
import { damaged } from "../../format/v2/framing.js";
import { without } from "../../format/v2/live.js";
import { describe } from "../../format/v2/record.js";
import type { Purge, Root } from "../../format/v2/root.js";
import { packsOf } from "../../format/v2/section.js";
import type { ListedFile, Usage } from "../../vault/port.js";
import { type Draft, draftBackup, type Newest } from "../draft.js";
import { beyond } from "../retention.js";
import {
  type BackupRequest,
  type BackupResult,
  type EarlierVersion,
  type Info,
  type Position,
  tooManyWriters,
} from "../store.js";
import { shrinkMessage, withPin } from "../wipe-guard.js";
import { Appender, type BasePolicy } from "./appender.js";
import { contentOf, type History, positionOf, type Step, verifiedContent } from "./history.js";
import { type Cleanup, checkWritable, type Plan, prepare } from "./plan.js";
import { chooseEncoding, type Encoding } from "./quota/choose-encoding.js";
import { packSubject } from "./read-run.js";
import type { Session } from "./session.js";

const MARKS_KEPT = 32;

export interface Outcome {
  result: BackupResult;
  wrote: boolean;
  /** To be given once the plan has landed. */
  warnings: Parameters<Warn>[];
  /** The root whose newest snapshot then holds the request's files, and their stamps in the order of its names. */
  stamped?: { root: string; stamps: (string | undefined)[] } | undefined;
}

/** The newest snapshot, as far as it can be read. */
interface Parent {
  newest?: Newest;
  step?: Step;
  /** Why the next snapshot cannot build on it. */
  fault?: ColonyMemoryError;
}

export async function planBackup(
  session: Session,
  history: History,
  request: BackupRequest,
  usage: Promise<Usage | null> | null,
): Promise<Plan<Outcome> | Cleanup> {
  checkWritable(history);
  const { keys } = history.repository;
  const { root } = history;
  const { keep, dryRun = false } = request;
  const parent = await readParent(session, history, request);
  if (request.expectAt !== undefined && !standsAt(root, parent, request.expectAt)) throw tooManyWriters(root.label);
  const recipients = [...new Set([...root.recipients, ...(keys.cipher?.recipients ?? [])])];
  // A new recipient cannot read the old packs, so it needs a base of its own.
  const newReaders = root.live.length > 0 && recipients.length > root.recipients.length;
  const mustBeBase = newReaders || parent.fault !== undefined;
  const draft = draftBackup({ ...request, skipUnchanged: request.skipUnchanged && !mustBeBase }, parent.newest, keys);
  const { changes, same, loss } = draft;
  if (same) {
    const dropped = dryRun ? [] : beyond(root, keep);
    const prepared = dropped.length > 0 ? await prepare(history, without(root, dropped)) : undefined;
    const result = { ...same.info, unchanged: true, changes };
    const stamped = stampedIn(prepared ?? history.reading.file, result, request);
    return { prepared, result: { result, wrote: prepared !== undefined, warnings: [], stamped } };
  }

  const encode = async (policy: BasePolicy): Promise<Encoding> => {
    const { next, ...added } = append(history, parent.step, draft, request, policy);
    const prepared = await prepare(history, next, { reserve: true, recipients, longTail: policy === "avoid" });
    return { ...added, prepared };
  };
  const chosen = dryRun
    ? await encode("auto")
    : await chooseEncoding(history, await usage, { encode, mustBeBase, keep });
  if (!("step" in chosen)) return chosen;

  const warnings: Outcome["warnings"] = [];
  const warn: Warn = (...warning) => warnings.push(warning);
  if (chosen.nearlyFull) warn("VAULT_NEARLY_FULL", chosen.nearlyFull);
  if (loss && parent.newest) warn("SHRINK", shrinkMessage(loss, parent.newest.id, dryRun));
  if (root.purges) await warnOfPurged(root.purges, draft, warn);
  if (parent.fault) warn("DAMAGED_SNAPSHOT", `This backup is stored whole. ${parent.fault.message}`);
  if (newReaders) warn("NEW_RECIPIENT", "A new recipient can read from now on. Run rekey for the earlier snapshots.");
  const result: BackupResult = { ...history.info(chosen.step), unchanged: false, changes };
  if (request.earlier) result.earlier_ids = chosen.earlierIds;
  if (request.mark && !dryRun) result.position = positionOf(chosen.prepared, result.snapshot_id);
  const stamped = stampedIn(chosen.prepared, result, request);
  return { prepared: dryRun ? undefined : chosen.prepared, result: { result, wrote: !dryRun, warnings, stamped } };
}

function stampedIn(
  root: { content: string } | null,
  { doc_names }: Info,
  { stamps, dryRun }: BackupRequest,
): Outcome["stamped"] {
  return root && stamps && !dryRun
    ? { root: root.content, stamps: doc_names.map((name) => stamps.get(name)) }
    : undefined;
}

/** A folder that still holds what was purged, on this machine or another, brings it back with its next backup. */
async function warnOfPurged(purges: Purge[], { documents, changes }: Draft, warn: Warn): Promise<void> {
  const { namesWithPurged } = await import("../../format/purges.js");
  const names = namesWithPurged(purges, documents, [...changes.added, ...changes.modified]);
  const problem = `This backup brings back what a purge erased, in ${quoteSome(names)}.`;
  if (names.length > 0) warn("NOT_ERASED", `${problem} Take it out there, and purge again.`);
}

/** Pins, pruning and our own cleanups move the root too, but change nothing that a backup builds on. */
function standsAt({ epoch, purges }: Root, { newest }: Parent, position: Position | null): boolean {
  if (!position) return newest === undefined;
  return epoch === position.epoch && (newest?.id ?? "") === position.newest && purges?.at(-1)?.id === position.purge;
}

function append(
  history: History,
  parent: Step | undefined,
  { documents, attributes, digest, pin }: Draft,
  request: BackupRequest,
  firstPolicy: BasePolicy,
): { next: Root; step: Step; earlierIds: string[] } {
  const { repository, root, label, newest } = history;
  const appender = new Appender(history, parent);
  let pins = pin && newest !== undefined ? withPin(root.pins, newest, pin) : root.pins;
  let policy = firstPolicy;
  const add = (version: EarlierVersion, itsDigest: Digest): Step => {
    const time = version.createdAt ?? repository.now();
    const meta = {
      snapshot_id: newSnapshotId(time, appender.lastId),
      created_at: timestamp(time),
      ...itsDigest,
      message: version.message,
      origin: originOf(version.origin),
      side: version.side || undefined,
    };
    const step = appender.add(describe(meta, version, label, repository.keys.signer), version, policy);
    if (policy === "always") policy = "avoid";
    if (version.pin) pins = withPin(pins, step.record.seq, { kind: "document", reason: version.pin });
    return step;
  };
  const earlier = (request.earlier ?? []).map((version) => add(version, digestOf(version.documents)).record);
  const step = add({ documents, attributes, message: request.message, origin: request.origin }, digest);
  const next = { ...appender.root, pins, marks: withMark(root.marks, request.mark) };
  const earlierIds = earlier.map(({ description }) => description.meta.snapshot_id);
  return { next: without(next, beyond(next, request.keep)), step, earlierIds };
}

function withMark(marks: Root["marks"], mark: BackupRequest["mark"]): Root["marks"] {
  return mark ? [...(marks ?? []).filter(([writer]) => writer !== mark[0]), mark].slice(-MARKS_KEPT) : marks;
}

async function readParent(session: Session, history: History, request: BackupRequest): Promise<Parent> {
  const { merge, keep, expectLatest } = request;
  const { root, newest: seq } = history;
  if (seq === undefined) return {};
  let step: Step | undefined;
  let newest: Newest | undefined;
  try {
    step = await history.at(seq);
    await history.checkTrust(step, () => undefined);
    // Otherwise the old documents only serve to find the changes, whose result is checked against the input.
    const content = merge ? verifiedContent(step) : contentOf(step);
    const info = history.info(step);
    newest = { id: info.snapshot_id, snapshot: { info, ...content } };
    // The listing may be older than the root. If the root is the older, its commit will fail anyway.
    const missing =
      missingPack(history, seq, history.reading.listing) && missingPack(history, seq, await session.list());
    if (missing) throw damaged(packSubject(missing), "it is missing or has another size");
    // Before older packs go for good, the chain that remains must be whole in the vault, not just in the cache.
    const kept = keep === undefined ? root : without(root, beyond(root, keep - 1));
    if (packsOf(kept.sections).length < packsOf(root.sections).length) await history.uncached().at(seq);
    return { newest, step };
  } catch (error) {
    if (!isBadData(error)) throw error;
    const id = step?.record.description.meta.snapshot_id;
    if (id === undefined && expectLatest !== undefined) throw error;
    return { newest: newest ?? { id: id ?? "", snapshot: error }, fault: error };
  }
}

/** The name of a pack that `seq` needs and the vault has lost, though the cache may hold it. */
export function missingPack(history: History, seq: number, listing: ListedFile[]): string | undefined {
  const sizes = new Map(listing.map(({ name, size }) => [name, size]));
  return packsOf(history.sectionsFor(seq)).find(({ name, size }) => sizes.get(name) !== size)?.name;
}
