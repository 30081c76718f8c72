import { setTimeout as sleep } from "node:timers/promises";
import { asColonyMemoryError, ColonyMemoryError, hasCode, isBadData } from "../../errors.js";
import { encodeKinds, encodeTimes } from "../../format/attributes.js";
import { sortedNames } from "../../format/documents.js";
import { newSnapshotId, timestamp } from "../../format/names.js";
import { originOf } from "../../format/origin.js";
import { manifestName } from "../../format/v1/names.js";
import { type EncodedSnapshot, encodeSnapshot } from "../../format/v1/snapshot.js";
import { rootName } from "../../format/v2/names.js";
import { sizeOf } from "../../limits.js";
import { backoffMilliseconds, inBatches } from "../../local/waiting.js";
import { freeBytesOf, removeInOrder, type Usage } from "../../vault/port.js";
import { type Draft, draftBackup, type Newest } from "../draft.js";
import { type BackupRequest, type BackupResult, FILES_AT_ONCE, tooManyWriters, type Version } from "../store.js";
import { Outdated } from "../v2/read-run.js";
import { guardPinsToRelease, shrinkMessage, warnOfReleasedPins, withPin } from "../wipe-guard.js";
import { carryOut, checkSurvivor, planPrune } from "./prune.js";
import { V1View } from "./view.js";

const MAX_ATTEMPTS = 12;
/** Covers a new pointer and one more pin. */
const SIDE_FILE_BYTES = 600;

/** Parts, then the manifest, then the pointer: whatever a crash leaves, the pointer names a whole snapshot. */
export async function backupV1(first: V1View, request: BackupRequest, usage: Usage | null): Promise<BackupResult> {
  const { repository, label } = first;
  const { keep, dryRun = false } = request;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    if (attempt > 0) await sleep(backoffMilliseconds(attempt));
    const view = attempt === 0 ? first : await V1View.read(repository, label);
    // What looks like a label with less in it may be one that another machine has migrated.
    if (attempt > 0 && !dryRun && (await repository.vault.get(rootName(label)))) throw new Outdated();
    const drafted = await draftOn(view, request);
    if (!drafted) continue;
    const { draft, newestId } = drafted;
    const { same, changes, loss, pin } = draft;
    const encoded = same ? undefined : encode(view, draft, request);
    const id = encoded?.manifest.snapshot_id ?? same?.info.snapshot_id ?? "";
    if (encoded && !dryRun) {
      if (attempt === 0) await pruneAhead(view, encoded, freeBytesOf(usage), keep);
      if (pin && newestId && view.pins && !(await view.savePins(withPin(view.pins, newestId, pin)))) continue;
      if (!(await commit(view, encoded, request.merge === true || request.expectLatest !== undefined))) continue;
    }
    if (loss && newestId) {
      const advice = "Format 1 has room for few versions; migrate this label to keep them all.";
      repository.warn("SHRINK", `${shrinkMessage(loss, newestId, dryRun)} ${advice}`);
    }
    if (keep !== undefined && !dryRun) await pruneAfterBackup(view, id, keep);
    if (same) return { ...same.info, unchanged: true, changes };
    if (encoded) return { ...view.info(id, encoded.manifest), unchanged: false, changes };
  }
  throw tooManyWriters(label);
}

/** Undefined if the newest was pruned meanwhile. Its documents are let go, before a second memory's worth is encoded. */
async function draftOn(view: V1View, request: BackupRequest): Promise<{ draft: Draft; newestId?: string } | undefined> {
  const newest = await newestOf(view);
  if (newest === "gone") return undefined;
  // Skipping would leave a dangling pointer unmended.
  const skipUnchanged = request.skipUnchanged && view.pointedId !== undefined;
  return { draft: draftBackup({ ...request, skipUnchanged }, newest, view.repository.keys), newestId: newest?.id };
}

async function newestOf(view: V1View): Promise<Newest | undefined | "gone"> {
  const [id] = view.ids;
  if (id === undefined) return undefined;
  try {
    return { id, snapshot: await view.snapshot(id, { verify: true, quiet: true }) };
  } catch (error) {
    if (hasCode(error, "SnapshotNotFound")) return "gone";
    if (isBadData(error)) return { id, snapshot: error };
    throw error;
  }
}

function encode(view: V1View, draft: Draft, { message, origin }: Version): EncodedSnapshot {
  const { documents, attributes, digest, changes } = draft;
  const names = sortedNames(documents);
  const { keys, now } = view.repository;
  const time = now();
  const header = {
    label: view.label,
    snapshot_id: newSnapshotId(time, view.ids.toSorted().at(-1)),
    created_at: timestamp(time),
    ...digest,
    parent: view.pointedId ?? null,
    message,
    origin: originOf(origin),
    attributes: attributes && { ...encodeKinds(names, attributes), times: encodeTimes(names, attributes) },
    // Positions in doc_names. All being new, the parent could not be read, and there is nothing to tell.
    modified: changes.added.length === documents.size ? undefined : positionsOf(changes.modified, names),
  };
  return encodeSnapshot(documents, header, keys.signer);
}

function positionsOf(some: string[], all: string[]): number[] {
  const wanted = new Set(some);
  return all.flatMap((name, position) => (wanted.has(name) ? [position] : []));
}

/** False if the backup must start again. `buildsOnNewest` says that its content depends on what it read. */
async function commit(view: V1View, encoded: EncodedSnapshot, buildsOnNewest: boolean): Promise<boolean> {
  const id = encoded.manifest.snapshot_id;
  await upload(view, encoded);
  if (await view.movePointer(id)) return true;
  const after = await V1View.read(view.repository, view.label);
  if (await descendsFrom(after, id)) return true;
  // A backup beside ours won, and ours counts as the one before it.
  if (!buildsOnNewest && after.pointedId !== undefined && !view.ids.includes(after.pointedId)) return true;
  await removeInOrder(view.repository.vault, after.files.get(id) ?? []);
  return false;
}

/** Whether the pointer named `id` at some time, as it did if only the reply to our write was lost. */
async function descendsFrom(view: V1View, id: string): Promise<boolean> {
  let current: unknown = view.pointedId;
  while (typeof current === "string" && current > id) {
    const parent: unknown = (await view.readableManifest(current))?.parent;
    current = typeof parent === "string" && parent < current ? parent : undefined;
  }
  return current === id;
}

/** Prunes ahead of the backup if it must, never the newest, and only if that frees enough. */
async function pruneAhead(
  view: V1View,
  encoded: EncodedSnapshot,
  free: number,
  keep: number | undefined,
): Promise<void> {
  const contents = [...encoded.parts.map((part) => part.content), encoded.manifestContent];
  const needed = contents.reduce((total, content) => total + Buffer.byteLength(content), SIDE_FILE_BYTES);
  if (needed <= free) return;
  if (keep !== undefined) {
    const plan = await planPrune(view, { keep: keep - 1, sparesGuardPins: true });
    const enough = (): boolean =>
      needed <= free + sizeOf([...plan.ids.flatMap((id) => view.files.get(id) ?? []), ...plan.orphans]);
    const { ids: expendable } = await planPrune(view, { keep: keep - 1 });
    for (const id of guardPinsToRelease(view.knownPins())) {
      if (!enough() && expendable.includes(id)) plan.ids.push(id);
    }
    if (enough()) {
      await checkSurvivor(view, plan);
      await carryOut(view, plan);
      warnOfReleasedPins(view.repository.warn, plan.ids.filter((id) => view.pins?.has(id)).length);
      return;
    }
  }
  throw new ColonyMemoryError(
    "QuotaExceeded",
    `The snapshot needs ${needed} bytes and the vault has ${free} left. Nothing was changed. ` +
      `Prune old snapshots, or pass ${keep === undefined ? "" : "a lower "}prune_keep; migrate then makes far more fit.`,
  );
}

async function upload({ repository: { vault }, label }: V1View, encoded: EncodedSnapshot): Promise<void> {
  try {
    await inBatches(encoded.parts, FILES_AT_ONCE, (part) => vault.put(part.name, part.content));
    await vault.put(manifestName(label, encoded.manifest.snapshot_id), encoded.manifestContent);
  } catch (error) {
    // After a plain refusal the parts are useless. After a timeout the manifest may yet land, and need them.
    if (!asColonyMemoryError(error).retryable) {
      const manifest = { name: manifestName(label, encoded.manifest.snapshot_id) };
      await removeInOrder(vault, [manifest, ...encoded.parts]).catch(() => undefined);
    }
    throw error;
  }
}

/** The backup is safe by now, so a failure here is a warning. */
async function pruneAfterBackup(before: V1View, id: string, keep: number): Promise<void> {
  const { repository, label } = before;
  try {
    const view = await V1View.read(repository, label);
    // What the pointer named until now is second, whatever its id says.
    const recent = [view.ids[0], id, before.pointedId].flatMap((one) => view.ids.filter((other) => other === one));
    const plan = await planPrune(view, { keep, sparesGuardPins: true }, [...new Set([...recent, ...view.ids])]);
    await checkSurvivor(view, plan, id);
    await carryOut(view, plan);
  } catch (error) {
    repository.warn(
      "PRUNE_INCOMPLETE",
      `The backup is stored, but pruning failed. ${asColonyMemoryError(error).message}`,
    );
  }
}
