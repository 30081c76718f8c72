import { hasCode, isBadData } from "../../../errors.js";
import type { Content } from "../../../format/attributes.js";
import { digestOf } from "../../../format/canonical.js";
import { sortedNames } from "../../../format/documents.js";
import { byCodePoint } from "../../../format/json.js";
import type { Pin } from "../../../format/pins.js";
import { findPurged } from "../../../format/purges.js";
import { Redactor } from "../../../format/redact.js";
import { describe, type StoredRecord } from "../../../format/v2/record.js";
import { Replay } from "../../../format/v2/replay.js";
import type { Root } from "../../../format/v2/root.js";
import { isRun } from "../../../format/v2/section.js";
import type { VerifyReport } from "../../store.js";
import type { Appender } from "../appender.js";
import type { History } from "../history.js";

export type Account = Pick<VerifyReport, "repaired" | "lost">;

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
    replay.verify(record.description.meta);
    return true;
  } catch (error) {
    if (isBadData(error)) return false;
    throw error;
  }
}

/** Each snapshot with its documents, one at a time, as all at once may not fit in memory. */
export function* withDocuments(snapshots: Saved[]): Generator<[Saved, Content]> {
  const replay = new Replay();
  let current: Saved | undefined;
  for (const snapshot of snapshots) {
    const path: Saved[] = [];
    for (let step: Saved | undefined = snapshot; step && step !== current; step = step.parent) path.push(step);
    for (const { record } of path.reverse()) replay.apply(record);
    current = snapshot;
    yield [snapshot, replay.content(snapshot.record.description)];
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

/**
 * Adds snapshots, without what the label has purged since.
 * Says why for each that must not go under our signature.
 */
export async function appendTrusted(
  history: History,
  appender: Appender,
  snapshots: Saved[],
  pins: ReadonlyMap<string, Pin | undefined>,
): Promise<string[]> {
  const { keys } = history.repository;
  const refusals: string[] = [];
  for (const [snapshot, found] of withDocuments(snapshots)) {
    let [{ description }, content] = [snapshot.record, found];
    try {
      const claim = history.claim(description, () => sortedNames(found.documents));
      const trusted = await keys.check(claim, () => undefined);
      for (const redaction of findPurged(history.root.purges ?? [], found.documents)) {
        content = new Redactor(redaction).content(content) ?? content;
      }
      if (content !== found) {
        const meta = { ...description.meta, ...digestOf(content.documents) };
        description = describe(meta, content, history.label, trusted ? keys.signer : undefined);
      }
      appender.pin(appender.add(description, content), pins.get(idOf(snapshot)));
    } catch (error) {
      if (!hasCode(error, "UNTRUSTED_SIGNER", "SIGNATURE_INVALID")) throw error;
      refusals.push(`Left out: ${error.message}`);
    }
  }
  return refusals;
}

export function tailOf({ sections, epoch, generation }: Root): Found {
  return { records: sections.flatMap((section) => (isRun(section) ? [] : section.records)), epoch, generation };
}

const knows = (root: Root, { epoch, record }: Saved): boolean => epoch === root.epoch && record.seq < root.next;

/** By id: those that one of these roots lists as live, each with its pin. */
export function liveUnder(saved: Saved[], roots: Root[]): Map<string, Pin | undefined> {
  const found = new Map<string, Pin | undefined>();
  for (const root of roots) {
    const live = new Set(root.live);
    for (const snapshot of saved.filter((one) => knows(root, one) && live.has(one.record.seq))) {
      found.set(idOf(snapshot), found.get(idOf(snapshot)) ?? root.pins.get(snapshot.record.seq));
    }
  }
  return found;
}

/** In order, and without those that the roots show to have been pruned. */
export function withoutPruned(saved: Saved[], roots: Root[]): Saved[] {
  const live = liveUnder(saved, roots);
  const known = new Set(saved.filter((snapshot) => roots.some((root) => knows(root, snapshot))).map(idOf));
  return inOrder(saved).filter((snapshot) => live.has(idOf(snapshot)) || !known.has(idOf(snapshot)));
}
