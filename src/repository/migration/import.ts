import { hasCode, isBadData } from "../../errors.js";
import type { Content } from "../../format/attributes.js";
import { sortedNames } from "../../format/documents.js";
import { type Description, describe, describeManifest } from "../../format/v2/record.js";
import type { Root } from "../../format/v2/root.js";
import { MB } from "../../limits.js";
import { manifestClaim, type V1View } from "../v1/view.js";
import { Appender } from "../v2/appender.js";
import { commit } from "../v2/commit.js";
import { planCollection } from "../v2/garbage/collect.js";
import type { History, Step } from "../v2/history.js";
import { type Cleanup, checkWritable, type Plan, prepare, vaultFull } from "../v2/plan.js";
import type { Session } from "../v2/session.js";
import { type Format1Files, needlessFiles, type Unmigrated } from "./unmigrated.js";

/** A batch is one commit, so the limit on requests or the deadline costs little work. */
const BATCH_SNAPSHOTS = 8;
const BATCH_BYTES = 32 * MB;

interface Incoming {
  id: string;
  /** Absent if it does not restore. */
  content?: Content & { description: Description; trustedSigner: string | undefined };
}

/**
 * Puts format 1 snapshots under the root, oldest first, and yields how many each commit took.
 * `everything` tries those passed over before too.
 */
export async function* importFormat1(
  files: Format1Files,
  { everything }: { everything: boolean },
): AsyncGenerator<number> {
  const tried = new Set<string>();
  const retry = (id: string): boolean => everything && !tried.has(id);
  for (;;) {
    const batch = await commit(files.session, (history) => planBatch(files, history, retry));
    if (batch.length === 0) return;
    for (const { id } of batch) tried.add(id);
    yield batch.filter(({ content }) => content).length;
  }
}

async function planBatch(
  files: Format1Files,
  history: History,
  retry: (id: string) => boolean,
): Promise<Plan<Incoming[]> | Cleanup> {
  const { session } = files;
  const unmigrated = await files.read();
  const { view, newer, passed } = unmigrated;
  const waiting = view.ids.filter((id) => newer.includes(id) || (passed.includes(id) && retry(id))).reverse();
  if (waiting.length === 0) return { result: [] };
  checkWritable(history);
  session.repository.progress(`Importing format 1: ${waiting.length} snapshots to go`);

  let bytes = 0;
  const manifests = await Promise.all(waiting.slice(0, BATCH_SNAPSHOTS).map((id) => view.readableManifest(id)));
  const fitting = manifests.filter((manifest, index) => {
    bytes += manifest?.byte_size ?? 0;
    return index === 0 || bytes <= BATCH_BYTES;
  });
  const fetched = await Promise.all(waiting.slice(0, fitting.length).map((id) => fetchSnapshot(session, view, id)));
  const head = history.newest === undefined ? undefined : await history.at(history.newest);
  const free = await session.freeBytes();
  for (let count = fetched.length; ; count = Math.floor(count / 2)) {
    const batch = fetched.slice(0, count);
    const prepared = await prepare(history, withBatch(history, head, unmigrated, batch, waiting.slice(count)));
    if (prepared.needed <= free) return { prepared, result: batch };
    if (count > 1) continue;
    const needless = needlessFiles(unmigrated);
    if (needless.length > 0 || planCollection(history)) return { releasedPins: 0, files: needless };
    throw vaultFull(history.label, prepared.needed, free, "prune old snapshots, and run migrate again");
  }
}

async function fetchSnapshot(session: Session, view: V1View, id: string): Promise<Incoming> {
  const { keys, warn } = session.repository;
  try {
    const { info: _, ...files } = await view.snapshot(id, { verify: !session.adopting, quiet: true });
    const manifest = await view.manifest(id);
    if (!manifest) return { id };
    const trusted = await keys.isTrusted(manifestClaim(id, manifest));
    const kept = describeManifest(manifest, sortedNames(files.documents));
    const description = session.adopting && !trusted ? describe(kept.meta, files, view.label, keys.signer) : kept;
    return { id, content: { ...files, description, trustedSigner: trusted ? manifest.signature?.key_id : undefined } };
  } catch (error) {
    if (isBadData(error)) warn("DAMAGED_SNAPSHOT", `Left in format 1: ${error.message}`);
    else if (!hasCode(error, "SnapshotNotFound")) throw error;
    return { id };
  }
}

function withBatch(
  history: History,
  head: Step | undefined,
  unmigrated: Unmigrated,
  batch: Incoming[],
  rest: string[],
): Root {
  const { root } = history;
  const appender = new Appender(history, head);
  const signers = [...root.signers];
  // Untrusted ones that the user adopts keep their place, unless a write has gone past them.
  const inOrder = (id: string): boolean =>
    unmigrated.newer.includes(id) ||
    root.format_1.queued.includes(id) ||
    (!root.format_1.passed.includes(id) && id > (root.last_id ?? ""));
  let isNewest = false;
  for (const { id, content } of batch) {
    if (!content) continue;
    appender.pin(appender.add(content.description, content), unmigrated.view.pins?.get(id));
    if (content.trustedSigner) signers.push(content.trustedSigner);
    isNewest = inOrder(id);
  }
  const taken = batch.flatMap(({ id, content }) => (content ? [id] : []));
  const failed = batch.flatMap(({ id, content }) => (content ? [] : [id]));
  const waiting = (id: string): boolean => !taken.includes(id) && !failed.includes(id);
  const queued = rest.filter(inOrder);
  const passed = [...unmigrated.passed.filter((id) => waiting(id) && !queued.includes(id)), ...failed];
  const format_1 = { imported: [...unmigrated.imported, ...taken], queued, passed };
  if (head && taken.length > 0 && !isNewest) appender.moveToEnd(head);
  return { ...appender.root, signers, format_1 };
}
