import { asColonyMemoryError, type ColonyMemoryError, isBadData, quote } from "../../errors.js";
import { newSnapshotId, timestamp } from "../../format/names.js";
import { damaged } from "../../format/v2/framing.js";
import { describe } from "../../format/v2/record.js";
import type { Root } from "../../format/v2/root.js";
import { packsOf } from "../../format/v2/section.js";
import { type ListedFile, roomLeft } from "../../vault/port.js";
import { type Draft, draftBackup, type Newest } from "../draft.js";
import type { BackupRequest, BackupResult } from "../store.js";
import { shrinkMessage, withGuardPin } from "../wipe-guard.js";
import { Appender, type BasePolicy, storedRatio } from "./appender.js";
import { collect, foreignPacksProblem, unusedFiles } from "./collect.js";
import { commit, type Plan } from "./commit.js";
import { type History, packSubject, type Step } from "./history.js";
import { checkWritable, prepare } from "./prepare.js";
import { compactOne, deadBytes, fitsTwice, freeSomething, roomForBase, vaultFull } from "./room.js";
import type { Session } from "./session.js";
import { beyond, without } from "./trim.js";

/** So that the hour's writes go to backups. What is left waits for the next one. */
const DELETES_PER_BACKUP = 6;

interface Outcome {
  result: BackupResult;
  wrote: boolean;
  warnings: [code: string, message: string][];
}

/** The newest snapshot, as far as it can be read. */
interface Head {
  newest: Newest | undefined;
  step: Step | undefined;
  /** Why the next snapshot cannot build on it. */
  fault: ColonyMemoryError | undefined;
}

export async function backupV2(session: Session, request: BackupRequest): Promise<BackupResult> {
  const { vault, warn } = session.repository;
  const tried = { compacting: false };
  const { result, wrote, warnings } = await commit(session, (history) => plan(session, history, request, tried));
  for (const [code, message] of warnings) warn(code, message);
  if (!wrote) return result;
  try {
    await collect(session, vault.metered ? DELETES_PER_BACKUP : Infinity);
  } catch (error) {
    warn("PRUNE_INCOMPLETE", `The backup is stored, but some old files remain. ${asColonyMemoryError(error).message}`);
  }
  return result;
}

async function plan(
  session: Session,
  history: History,
  request: BackupRequest,
  tried: { compacting: boolean },
): Promise<Plan<Outcome>> {
  checkWritable(history);
  const { keys } = history.repository;
  const { root, label } = history;
  const { keep, dryRun = false } = request;
  const head = await readHead(session, history, request);
  const recipients = [...new Set([...root.recipients, ...(keys.cipher?.recipients ?? [])])];
  // A new recipient cannot read the old packs, so it needs a base of its own.
  const newReaders = root.live.length > 0 && recipients.length > root.recipients.length;
  const startAfresh = newReaders || head.fault !== undefined;
  const draft = draftBackup({ ...request, skipUnchanged: request.skipUnchanged && !startAfresh }, head.newest, keys);
  const { changes, same, loss } = draft;
  if (same) {
    const dropped = dryRun ? [] : beyond(root, keep);
    const prepared = dropped.length > 0 ? await prepare(history, without(root, dropped)) : undefined;
    return {
      prepared,
      result: { result: { ...same.info, unchanged: true, changes }, wrote: dropped.length > 0, warnings: [] },
    };
  }

  const usage = await session.usage();
  const [quota, room] = [usage?.quota_bytes || Infinity, roomLeft(usage)];
  const chain = history.chains.at(-1) ?? [];
  const baseBytes = draft.digest.byte_size * storedRatio(history, chain);
  const wanted = roomForBase(baseBytes, quota);
  const attempt = async (policy: BasePolicy) => {
    const { next, step } = append(history, head.step, draft, request, policy);
    return { step, prepared: await prepare(history, next, { reserve: true, recipients }) };
  };
  let { step, prepared } = await attempt(startAfresh ? "always" : "auto");
  if (step.record.base && !startAfresh && head.step && prepared.needed > room)
    ({ step, prepared } = await attempt("avoid"));

  const { foreign } = unusedFiles(history);
  const warnings: Outcome["warnings"] = [];
  if (!dryRun && !step.record.base && room - prepared.needed < wanted && room >= baseBytes * 0.9) {
    // This is about the last moment at which a second base fits.
    if ((await collect(session)) > 0) return "again";
    const margin = wanted - baseBytes;
    if (!tried.compacting && (await deadBytes(history, baseBytes)) > margin / 2) {
      tried.compacting = true;
      if (await compactOne(session)) return "again";
    }
    const freeable = room + history.storedBytes(history.chains.slice(0, -1).flat()) - prepared.needed;
    if (freeable < wanted && fitsTwice(baseBytes, quota) && history.storedBytes(chain) > baseBytes + margin) {
      const rebased = await attempt("always");
      if (rebased.prepared.needed <= room) ({ step, prepared } = rebased);
    }
  }
  if (!dryRun && prepared.needed > room) {
    if (await freeSomething(session, prepared.needed, keep)) return "again";
    throw vaultFull(label, prepared.needed, room, `prune old snapshots, or pass ${keep ? "a lower " : ""}prune_keep`);
  }

  if (loss && head.newest) warnings.push(["SHRINK", shrinkMessage(loss, head.newest.id, dryRun)]);
  if (head.fault) warnings.push(["DAMAGED_SNAPSHOT", `This backup is stored whole. ${head.fault.message}`]);
  if (newReaders)
    warnings.push(["NEW_RECIPIENT", "A new recipient can read from this snapshot on. Run rekey for the earlier ones."]);
  if (foreign.length > 0) warnings.push(["FOREIGN_PACKS", foreignPacksProblem(label, foreign)]);
  if (!fitsTwice(step.record.base ? prepared.needed : baseBytes, quota)) {
    const problem = `${quote(label)} takes nearly half of the vault or more, so pruning may find no room to work in.`;
    warnings.push(["VAULT_NEARLY_FULL", `${problem} Back up less, or use a larger vault.`]);
  } else if (keep === undefined && room - prepared.needed < quota / 10) {
    warnings.push(["VAULT_NEARLY_FULL", "Less than a tenth of the vault is free. Prune old snapshots."]);
  }
  const result = { ...history.info(step), unchanged: false, changes };
  return { prepared: dryRun ? undefined : prepared, result: { result, wrote: !dryRun, warnings } };
}

function append(
  history: History,
  head: Step | undefined,
  { digest, documents, loss }: Draft,
  { message, keep }: BackupRequest,
  policy: BasePolicy,
): { next: Root; step: Step } {
  const { keys, now } = history.repository;
  const { root, label, newest } = history;
  const time = now();
  const meta = {
    snapshot_id: newSnapshotId(time, root.last_id ?? undefined),
    created_at: timestamp(time),
    ...digest,
    message,
  };
  const appender = new Appender(history, head);
  const step = appender.add(describe(meta, label, keys.signer), documents, policy);
  const next = {
    ...appender.root,
    pins: loss && newest !== undefined ? withGuardPin(root.pins, newest, loss) : root.pins,
  };
  return { next: without(next, beyond(next, keep)), step };
}

async function readHead(
  session: Session,
  history: History,
  { merge, keep, expectLatest }: BackupRequest,
): Promise<Head> {
  const { root, newest: seq } = history;
  if (seq === undefined) return { newest: undefined, step: undefined, fault: undefined };
  let step: Step | undefined;
  let newest: Newest | undefined;
  try {
    step = await history.at(seq);
    const { meta } = step.record.description;
    await history.checkTrust(step, () => undefined);
    // Otherwise the old documents only serve to find the changes, whose result is checked against the input.
    const documents = merge ? step.replay.verified(meta) : step.replay.documents();
    newest = { id: meta.snapshot_id, snapshot: { info: history.info(step), documents } };
    await checkListed(session, history, seq);
    // Before older packs go for good, the chain that remains must be whole in the vault, not just in the cache.
    const dropsPacks =
      keep !== undefined &&
      packsOf(without(root, beyond(root, keep - 1)).sections).length < packsOf(root.sections).length;
    if (dropsPacks) await history.uncached().at(seq);
    return { newest, step, fault: undefined };
  } catch (error) {
    if (!isBadData(error)) throw error;
    const id = step?.record.description.meta.snapshot_id;
    if (id === undefined && expectLatest !== undefined) throw error;
    return { newest: newest ?? { id: id ?? "", snapshot: error }, step: undefined, fault: error };
  }
}

/** The cache may hold packs that the vault has lost. */
async function checkListed(session: Session, history: History, seq: number): Promise<void> {
  const missingFrom = (listing: ListedFile[]): string | undefined => {
    const sizes = new Map(listing.map(({ name, size }) => [name, size]));
    return packsOf(history.sectionsFor(seq)).find(({ name, size }) => sizes.get(name) !== size)?.name;
  };
  // The listing may be older than the root. If the root is the older, its commit will fail anyway.
  const missing = missingFrom(history.reading.listing) && missingFrom(await session.list());
  if (missing) throw damaged(packSubject(missing), "it is missing or has another size");
}
