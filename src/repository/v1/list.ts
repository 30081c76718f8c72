import { hasCode, ignoreBadData } from "../../errors.js";
import { type Changes, changesBetween, type Documents, documentsOf } from "../../format/documents.js";
import type { Manifest } from "../../format/v1/manifest.js";
import { MB } from "../../limits.js";
import type { Text } from "../../text/text.js";
import { type Listed, type ListOptions, passOver, type Snapshot, type Visit } from "../store.js";
import { advanceTo } from "../walk.js";
import type { V1View } from "./view.js";

/** A walk fetches so many snapshots together, if they are small. */
const WALKED_AT_ONCE = 4;
const SMALL_BYTES = 8 * MB;

/** `ids` is newest first. */
export async function listV1(
  view: V1View,
  ids: string[],
  { limit = Infinity, exact, lines }: ListOptions = {},
): Promise<Listed[]> {
  // One more than asked for, to compare the last with.
  const fetched = await Promise.all(
    ids.slice(0, limit + 1).map(async (id) => ({ id, manifest: await view.readableManifest(id) })),
  );
  const readable = fetched.flatMap(({ id, manifest }) => (manifest ? [{ id, manifest }] : []));
  const listed: Listed[] = [];
  const documentsAt = rememberingLast(async (id) => (await restorable(view, id))?.documents);
  for (const [index, { id, manifest }] of readable.slice(0, limit).entries()) {
    const previous = readable[index + 1];
    const entry: Listed = { ...view.info(id, manifest), changes: statedChanges(manifest, previous?.manifest) };
    const isCounted = lines?.ids.has(id);
    if (isCounted || (exact && !entry.changes)) {
      const [after, before] = [await documentsAt(id), previous ? await documentsAt(previous.id) : new Map()];
      if (before && after) entry.changes ??= changesBetween(before, after);
      if (before && after && isCounted) entry.lines = lines?.count(before, after);
    }
    listed.push(entry);
  }
  return listed;
}

/** `ids` is newest first; the walk is oldest first, and moves `texts` on. */
export async function* walkV1(view: V1View, ids: string[], texts: Map<string, Text>): AsyncGenerator<Visit> {
  let previous: string | undefined;
  const oldestFirst = ids.toReversed();
  while (oldestFirst.length > 0) {
    const next = oldestFirst.slice(0, WALKED_AT_ONCE);
    const count = (await areSmall(view, next)) ? next.length : 1;
    const batch = await Promise.all(oldestFirst.splice(0, count).map((id) => restorable(view, id)));
    for (const snapshot of batch.filter((one) => one !== null)) {
      const id = snapshot.info.snapshot_id;
      // The Python library names no parent, and then nothing tells.
      const parent = (await view.manifest(id))?.parent;
      const afterGap = typeof parent === "string" && parent !== previous;
      yield { info: snapshot.info, documents: documentsOf(texts), afterGap, ...advanceTo(texts, snapshot.documents) };
      previous = id;
    }
  }
}

/** A manifest that cannot be read is left for the reading of its snapshot to tell of. */
async function areSmall(view: V1View, ids: string[]): Promise<boolean> {
  const manifests = await Promise.all(ids.map((id) => view.manifest(id).catch(ignoreBadData)));
  return manifests.every((manifest) => (manifest?.byte_size ?? 0) <= SMALL_BYTES);
}

function restorable(view: V1View, id: string): Promise<Snapshot | null> {
  return view
    .snapshot(id, { verify: true })
    .catch((error: unknown) => (hasCode(error, "SnapshotNotFound") ? null : passOver(error, view.repository.warn)));
}

/** What two manifests alone can tell. */
function statedChanges(manifest: Manifest, previous: Manifest | undefined): Changes | null {
  const names = (of: Manifest | undefined): Documents => new Map(of?.doc_names.map((name) => [name, ""]));
  const changes = changesBetween(names(previous), names(manifest));
  const nothingShared = changes.added.length === manifest.doc_names.length;
  if (nothingShared || manifest.plaintext_sha256 === previous?.plaintext_sha256) return changes;
  if (manifest.parent !== previous?.snapshot_id || !Array.isArray(manifest.modified)) return null;
  return { ...changes, modified: manifest.modified.flatMap((position) => manifest.doc_names[Number(position)] ?? []) };
}

type Fetch = (id: string) => Promise<Documents | undefined>;

function rememberingLast(fetch: Fetch): Fetch {
  let last: { id: string; documents: ReturnType<Fetch> } | undefined;
  return (id) => {
    if (last?.id !== id) last = { id, documents: fetch(id) };
    return last.documents;
  };
}
