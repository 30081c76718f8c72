import { asColonyMemoryError, type ColonyMemoryError, isBadData, type Warn } from "../../errors.js";
import { type Digest, digestOf } from "../../format/documents.js";
import { newSnapshotId, timestamp } from "../../format/names.js";
import { originOf } from "../../format/origin.js";
import type { Pin } from "../../format/pins.js";
import { damaged } from "../../format/v2/framing.js";
import { without } from "../../format/v2/live.js";
import { describe } from "../../format/v2/record.js";
import type { Root } from "../../format/v2/root.js";
import { packsOf } from "../../format/v2/section.js";
import type { ListedFile } from "../../vault/port.js";
import { type Draft, draftBackup, type Newest } from "../draft.js";
import { beyond } from "../retention.js";
import type { BackupRequest, BackupResult, EarlierVersion } from "../store.js";
import { shrinkMessage, withPin } from "../wipe-guard.js";
import { Appender, type BasePolicy } from "./appender.js";
import { commit, type Plan } from "./commit.js";
import { collect, foreignPacksProblem, unusedFiles } from "./garbage/collect.js";
import { contentOf, type History, packSubject, type Step, verifiedContent } from "./history.js";
import { positionOf } from "./position.js";
import { checkWritable, prepare } from "./prepare.js";
import { type Encoding, Fitter } from "./quota/choose-encoding.js";
import type { Session } from "./session.js";

/** So that the hour's writes go to backups. What is left waits for the next one. */
const DELETES_PER_BACKUP = 6;

const MARKS_KEPT = 32;

interface Outcome {
  result: BackupResult;
  wrote: boolean;
  warnings: Parameters<Warn>[];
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
  const fitter = new Fitter(session, request.keep);
  const { result, wrote, warnings } = await commit(session, (history) => plan(session, history, request, fitter));
  for (const warning of warnings) warn(...warning);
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
  fitter: Fitter,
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

  const encode = async (policy: BasePolicy): Promise<Encoding> => {
    const { next, step, earlierIds } = append(history, head.step, draft, request, policy);
    return {
      step,
      earlierIds,
      prepared: await prepare(history, next, { reserve: true, recipients, longTail: policy === "avoid" }),
    };
  };
  const candidate = { encode, mustBeBase: startAfresh, byteSize: draft.digest.byte_size };
  const fitted = dryRun ? { ...(await encode("auto")), nearlyFull: undefined } : await fitter.fit(history, candidate);
  if (fitted === "again") return fitted;

  const { foreign } = unusedFiles(history);
  const warnings: Outcome["warnings"] = [];
  const warn: Warn = (...warning) => warnings.push(warning);
  if (fitted.nearlyFull) warn("VAULT_NEARLY_FULL", fitted.nearlyFull);
  if (loss && head.newest) warn("SHRINK", shrinkMessage(loss, head.newest.id, dryRun));
  if (head.fault) warn("DAMAGED_SNAPSHOT", `This backup is stored whole. ${head.fault.message}`);
  if (newReaders) warn("NEW_RECIPIENT", "A new recipient can read from now on. Run rekey for the earlier snapshots.");
  if (foreign.length > 0) warn("FOREIGN_PACKS", foreignPacksProblem(label, foreign));
  const result = {
    ...history.info(fitted.step),
    unchanged: false,
    changes,
    ...(request.earlier && { earlier_ids: fitted.earlierIds }),
  };
  if (request.mark && !dryRun) Object.assign(result, { position: positionOf(fitted.prepared, result.snapshot_id) });
  return { prepared: dryRun ? undefined : fitted.prepared, result: { result, wrote: !dryRun, warnings } };
}

function append(
  history: History,
  head: Step | undefined,
  draft: Draft,
  request: BackupRequest,
  policy: BasePolicy,
): { next: Root; step: Step; earlierIds: string[] } {
  const { keys, now } = history.repository;
  const appender = new Appender(history, head);
  let { pins } = history.root;
  const pin = (seq: number | undefined, wanted: Pin | undefined): void => {
    if (seq !== undefined && wanted) pins = withPin(pins, seq, wanted);
  };
  let base = policy;
  const add = (version: EarlierVersion, digest: Digest): Step => {
    const time = version.createdAt ?? now();
    const meta = {
      snapshot_id: newSnapshotId(time, appender.lastId),
      created_at: timestamp(time),
      ...digest,
      message: version.message,
      origin: originOf(version.origin),
      side: version.side || undefined,
    };
    const step = appender.add(describe(meta, version, history.label, keys.signer), version, base);
    if (base === "always") base = "avoid";
    if (version.pin) pin(step.record.seq, { kind: "document", reason: version.pin });
    return step;
  };
  pin(history.newest, draft.pin);
  const earlierIds = (request.earlier ?? []).map(
    (version) => add(version, digestOf(version.documents)).record.description.meta.snapshot_id,
  );
  const step = add({ ...request, documents: draft.documents, attributes: draft.attributes }, draft.digest);
  const next = { ...appender.root, pins, marks: withMark(history.root.marks, request.mark) };
  return { next: without(next, beyond(next, request.keep)), step, earlierIds };
}

function withMark(marks: Root["marks"], mark: BackupRequest["mark"]): Root["marks"] {
  return mark ? [...(marks ?? []).filter(([writer]) => writer !== mark[0]), mark].slice(-MARKS_KEPT) : marks;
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
    const content = merge ? verifiedContent(step) : contentOf(step);
    newest = { id: meta.snapshot_id, snapshot: { info: history.info(step), ...content } };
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
