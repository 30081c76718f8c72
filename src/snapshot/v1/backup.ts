import { asColonyMemoryError, ColonyMemoryError } from "../../errors.js";
import { digestOf } from "../../format/documents.js";
import { newSnapshotId, timestamp } from "../../format/names.js";
import { encodePointer } from "../../format/v1/manifest.js";
import { manifestName, pointerName } from "../../format/v1/names.js";
import { decodeSnapshot, type EncodedSnapshot, encodeSnapshot } from "../../format/v1/snapshot.js";
import { roomLeft, sizeOf, type Usage, unchangedSince } from "../../vault/port.js";
import type { Retention } from "../retention.js";
import type { BackupRequest, Info } from "../store.js";
import { allFinished, carryOut, checkSurvivor, planPrune, removeInOrder } from "./prune.js";
import { tooManyWriters, V1View } from "./view.js";

const MAX_ATTEMPTS = 5;

/** Parts, then the manifest, then the pointer: whatever a crash leaves, the pointer names a whole snapshot. */
export async function backupV1(first: V1View, request: BackupRequest, usage: Usage | null): Promise<Info> {
  const { repository, label } = first;
  const { vault, keys, now } = repository;
  let view = first;
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const time = now();
    const id = newSnapshotId(time, view.ids.toSorted().at(-1));
    const header = { label, snapshot_id: id, created_at: timestamp(time), parent: view.pointedId ?? null };
    const encoded = encodeSnapshot(request.documents, { ...header, ...digestOf(request.documents) }, keys.signer);
    decodeSnapshot(
      encoded.manifest,
      encoded.parts.map((part) => part.content),
    );
    const pointer = encodePointer(label, id, header.created_at);
    if (attempt === 1) await makeRoom(view, encoded, pointer, roomLeft(usage), request.retention);
    await upload(view, encoded);

    if (!(await vault.put(pointerName(label), pointer, unchangedSince(view.pointer)))) {
      const before = view;
      view = await V1View.read(repository, label);
      // Either our own write landed, or a backup beside ours did, and ours counts as the one before it.
      const overtaken = view.pointedId !== undefined && !before.ids.includes(view.pointedId);
      if (!overtaken) {
        await removeInOrder(vault, view.files.get(id) ?? []);
        view = await V1View.read(repository, label);
        continue;
      }
    }
    if (request.retention) await pruneAfterBackup(view, id, request.retention);
    return view.info(id, encoded.manifest);
  }
  throw tooManyWriters(label);
}

/** Prunes ahead of the backup if it must, never the newest, and only if that frees enough. */
async function makeRoom(
  view: V1View,
  { parts, manifestContent }: EncodedSnapshot,
  pointer: string,
  room: number,
  retention: Retention | undefined,
): Promise<void> {
  const contents = [...parts.map((part) => part.content), manifestContent, pointer];
  const replaced = Buffer.byteLength(view.pointer?.content ?? "");
  const needed = contents.reduce((total, content) => total + Buffer.byteLength(content), -replaced);
  if (needed <= room) return;
  if (retention) {
    const plan = await planPrune(view, { ...retention, keep: retention.keep - 1 });
    const freed = sizeOf([...plan.ids.flatMap((id) => view.files.get(id) ?? []), ...plan.orphans]);
    if (needed <= room + freed) {
      await checkSurvivor(view, plan);
      await carryOut(view, plan);
      return;
    }
  }
  throw new ColonyMemoryError(
    "QuotaExceeded",
    `The snapshot needs ${needed} bytes and the vault has ${room} left. Nothing was changed. ` +
      `Prune old snapshots, or pass ${retention ? "a lower " : ""}prune_keep.`,
  );
}

async function upload({ repository: { vault }, label }: V1View, encoded: EncodedSnapshot): Promise<void> {
  try {
    await allFinished(encoded.parts.map((part) => vault.put(part.name, part.content)));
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
async function pruneAfterBackup(before: V1View, id: string, retention: Retention): Promise<void> {
  const { repository, label } = before;
  try {
    const view = await V1View.read(repository, label);
    // What the pointer named until now is second, whatever its id says.
    const recent = [view.ids[0], id, before.pointedId].flatMap((one) => view.ids.filter((other) => other === one));
    const plan = await planPrune(view, retention, [...new Set([...recent, ...view.ids])]);
    await checkSurvivor(view, plan, id);
    await carryOut(view, plan);
  } catch (error) {
    repository.warn(
      "PRUNE_INCOMPLETE",
      `The backup is stored, but pruning failed. ${asColonyMemoryError(error).message}`,
    );
  }
}
