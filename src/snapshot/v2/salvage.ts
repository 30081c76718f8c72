import { hasCode, isBadData } from "../../errors.js";
import type { Documents } from "../../format/documents.js";
import { byCodePoint } from "../../format/json.js";
import { ENCRYPTED, missingSecret, unseal } from "../../format/v2/envelope.js";
import { parseV2Name } from "../../format/v2/names.js";
import { decodePack, type PackHeader } from "../../format/v2/pack.js";
import type { StoredRecord } from "../../format/v2/record.js";
import { Replay } from "../../format/v2/replay.js";
import { scavengeFile, scavengeRecords } from "../../format/v2/scavenge.js";
import { packSubject } from "./history.js";
import type { Session } from "./session.js";

/** Records that stood together, in a run or in a tail. */
export interface Found {
  records: StoredRecord[];
  epoch: string;
  generation: number;
}

/** A snapshot whose documents match its hash. */
export interface Saved extends Omit<Found, "records"> {
  record: StoredRecord;
  /** What its changes apply to. */
  parent: Saved | undefined;
}

/** Failed commits and rewrites leave a few runs that end at about the same place. */
const PARENTS_TRIED = 12;

interface Slice extends Omit<Found, "records"> {
  header: PackHeader;
  bytes: Buffer;
}

/** What can be read of these packs, from the vault or the cache. `whole` is false if some could not be. */
export async function readPacks(session: Session, names: string[]): Promise<{ found: Found[]; whole: boolean }> {
  const outcomes = await Promise.all(names.map((name) => readSlice(session, name)));
  const slices = outcomes.flatMap(({ slice }) => slice ?? []);
  const locked = outcomes.find(({ refusal }) => refusal)?.refusal;
  // Another secret is no damage. Packs under a replaced secret may lie beside the others, though.
  if (locked && slices.length === 0) throw locked;
  let whole = outcomes.every(({ intact }) => intact);
  const found = [...new Set(slices.map(({ header }) => header.run))].flatMap((run) => {
    const ordered = slices
      .filter(({ header }) => header.run === run)
      .sort((left, right) => left.header.offset - right.header.offset);
    let size = 0;
    const contiguous = ordered.filter(({ header, bytes }) => {
      if (header.offset !== size) return false;
      size += bytes.length;
      return true;
    });
    const [first] = ordered;
    whole &&= size === first?.header.size;
    const records = scavengeRecords(Buffer.concat(contiguous.map(({ bytes }) => bytes)));
    return first ? [{ records, epoch: first.epoch, generation: first.generation }] : [];
  });
  return { found, whole };
}

async function readSlice(session: Session, name: string): Promise<{ slice?: Slice; intact?: true; refusal?: Error }> {
  const { vault, keys } = session.repository;
  const parsed = parseV2Name(name);
  const what = packSubject(name);
  if (parsed?.kind !== "pack") return {};
  const slice = (inflated: Buffer): Slice => {
    const [header, bytes] = decodePack(inflated, session.label, what);
    return { header, bytes, epoch: parsed.epoch, generation: parsed.generation };
  };
  const stored = (await vault.get(name))?.content;
  for (const content of [session.cache.get(name), stored]) {
    try {
      if (content !== undefined)
        return { slice: slice((await unseal(content, what, keys.cipher)).bytes), intact: true };
    } catch (error) {
      if (hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED", "UNSUPPORTED_FORMAT")) return { refusal: error };
      if (!isBadData(error)) throw error;
    }
  }
  if (stored?.includes(ENCRYPTED) && !keys.cipher) return { refusal: missingSecret(what) };
  try {
    return { slice: slice(await scavengeFile(stored ?? "", keys.cipher)) };
  } catch (error) {
    if (isBadData(error)) return {};
    throw error;
  }
}

/** Joins runs into chains by trial, and keeps each record whose documents match its hash. */
export function reassemble(found: Found[], progress: (step: string) => void): { saved: Saved[]; unproven: string[] } {
  const saved: Saved[] = [];
  const ends: { last: Saved; replay: Replay }[] = [];
  const firstSeq = ({ records }: Found): number => records[0]?.seq ?? 0;
  for (const { records, epoch, generation } of found.toSorted((left, right) => firstSeq(left) - firstSeq(right))) {
    const [first] = records;
    if (!first) continue;
    const earlier = ends.filter(({ last }) => last.epoch === epoch && last.record.seq < first.seq);
    const starts = first.base
      ? [undefined]
      : earlier.sort((left, right) => right.last.record.seq - left.last.record.seq);
    for (const start of starts.slice(0, PARENTS_TRIED)) {
      const replay = start?.replay.clone() ?? new Replay();
      let last = start?.last;
      let proven = 0;
      for (const record of records) {
        progress(`Checking ${record.description.meta.snapshot_id}`);
        if (!applies(replay, record)) break;
        last = { record, epoch, generation, parent: last };
        saved.push(last);
        proven++;
      }
      if (last && proven === records.length) ends.push({ last, replay });
      if (proven > 0) break;
    }
  }
  const ids = (records: StoredRecord[]): string[] => records.map(({ description }) => description.meta.snapshot_id);
  const proven = new Set(ids(saved.map(({ record }) => record)));
  return {
    saved,
    unproven: [...new Set(ids(found.flatMap(({ records }) => records)))].filter((id) => !proven.has(id)),
  };
}

function applies(replay: Replay, record: StoredRecord): boolean {
  try {
    replay.apply(record);
    replay.verified(record.description.meta);
    return true;
  } catch (error) {
    if (isBadData(error)) return false;
    throw error;
  }
}

/** Each snapshot with its documents, one at a time, as all at once may not fit in memory. */
export function* withDocuments(snapshots: Saved[]): Generator<[Saved, Documents]> {
  const replay = new Replay();
  let current: Saved | undefined;
  for (const snapshot of snapshots) {
    const path: Saved[] = [];
    for (let step: Saved | undefined = snapshot; step && step !== current; step = step.parent) path.push(step);
    for (const { record } of path.reverse()) replay.apply(record);
    current = snapshot;
    yield [snapshot, replay.documents()];
  }
}

export const idOf = ({ record }: Saved): string => record.description.meta.snapshot_id;

/** One version of each snapshot, the last written. Within an epoch `seq` gives the order, and between epochs the id. */
export function inOrder(saved: Saved[]): Saved[] {
  const byAge = saved.toSorted((left, right) => left.generation - right.generation);
  const versions = [...new Map(byAge.map((snapshot) => [idOf(snapshot), snapshot])).values()];
  const highest = new Map<string, string>();
  const ranked = versions
    .sort((left, right) => left.record.seq - right.record.seq || left.generation - right.generation)
    .map((snapshot) => {
      const rank = [highest.get(snapshot.epoch) ?? "", idOf(snapshot)].sort()[1] ?? "";
      highest.set(snapshot.epoch, rank);
      return { snapshot, rank };
    });
  return ranked.sort((left, right) => byCodePoint(left.rank, right.rank)).map(({ snapshot }) => snapshot);
}
