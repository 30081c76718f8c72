import { hasCode, isBadData } from "../../../errors.js";
import { digestOf } from "../../../format/canonical.js";
import { sortedNames } from "../../../format/documents.js";
import { byCodePoint } from "../../../format/json.js";
import type { Pin } from "../../../format/pins.js";
import { findPurged } from "../../../format/purges.js";
import { Redactor } from "../../../format/redact.js";
import { describe, type StoredRecord } from "../../../format/v2/record.js";
import type { Replay } from "../../../format/v2/replay.js";
import type { Root } from "../../../format/v2/root.js";
import type { Spool } from "../../local/spool.js";
import type { VerifyReport } from "../../store.js";
import type { Appender } from "../appender.js";
import type { History } from "../history.js";
import { packAhead, recipientsAfter } from "../plan.js";
import { type Found, FoundReader, type Header, type Saved } from "./found.js";

export type Account = Pick<VerifyReport, "repaired" | "lost">;

/** Failed commits and rewrites leave a few runs that end at about the same place. */
const PARENTS_TRIED = 12;

/** Joins runs into chains by trial, and keeps each record whose documents match its hash. */
export async function reassemble(
  found: Found[],
  progress: (step: string) => void,
): Promise<{ saved: Saved[]; unproven: string[] }> {
  const reader = new FoundReader();
  const prove = async (source: Found, start: Saved | undefined): Promise<Saved[]> => {
    const { epoch, generation } = source;
    const replay = (await reader.at(start)).clone();
    const proven: Saved[] = [];
    for (const [index, record] of (await reader.records(source, start)).entries()) {
      progress(`Checking ${idOf(record)}`);
      if (!applies(replay, record)) break;
      const { seq, base, description } = record;
      proven.push({ seq, base, description, epoch, generation, source, index, parent: proven.at(-1) ?? start });
    }
    return proven;
  };
  const saved: Saved[] = [];
  const ends: Saved[] = [];
  const firstSeq = ({ headers }: Found): number => headers[0]?.seq ?? 0;
  for (const source of found.toSorted((left, right) => firstSeq(left) - firstSeq(right))) {
    const [first] = source.headers;
    if (!first) continue;
    const earlier = ends.filter(({ epoch, seq }) => epoch === source.epoch && seq < first.seq);
    const starts = first.base ? [undefined] : earlier.sort((left, right) => right.seq - left.seq);
    for (const start of starts.slice(0, PARENTS_TRIED)) {
      const proven = await prove(source, start);
      for (const snapshot of proven) saved.push(snapshot);
      if (proven.length === source.headers.length) ends.push(...proven.slice(-1));
      if (proven.length > 0) break;
    }
  }
  const savedIds = new Set(saved.map(idOf));
  const foundIds = new Set(found.flatMap(({ headers }) => headers.map(idOf)));
  return { saved, unproven: [...foundIds].filter((id) => !savedIds.has(id)) };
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

export const idOf = ({ description }: Header): string => description.meta.snapshot_id;

/** One version of each snapshot, the last written. Within an epoch `seq` gives the order, and between epochs the id. */
export function inOrder(saved: Saved[]): Saved[] {
  const byAge = saved.toSorted((left, right) => left.generation - right.generation);
  const versions = [...new Map(byAge.map((snapshot) => [idOf(snapshot), snapshot])).values()];
  const highest = new Map<string, string>();
  const ranked = versions
    .sort((left, right) => left.seq - right.seq || left.generation - right.generation)
    .map((snapshot) => {
      const rank = [highest.get(snapshot.epoch) ?? "", idOf(snapshot)].sort()[1] ?? "";
      highest.set(snapshot.epoch, rank);
      return { snapshot, rank };
    });
  return ranked.sort((left, right) => byCodePoint(left.rank, right.rank)).map(({ snapshot }) => snapshot);
}

/**
 * Adds snapshots, without what the label has purged since. The chains that it ends go to `spool`.
 * Says why for each that must not go under our signature.
 */
export async function appendTrusted(
  history: History,
  appender: Appender,
  snapshots: Saved[],
  pins: ReadonlyMap<string, Pin | undefined>,
  spool: Spool,
): Promise<string[]> {
  const { keys } = history.repository;
  const refusals: string[] = [];
  const reader = new FoundReader();
  const add = async (snapshot: Saved): Promise<void> => {
    const found = (await reader.at(snapshot)).content(snapshot.description);
    let [{ description }, content] = [snapshot, found];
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
  };
  for (const snapshot of snapshots) {
    await add(snapshot);
    await appender.packEnded((sections) => packAhead(history, sections, recipientsAfter(history), spool));
  }
  return refusals;
}

const knows = (root: Root, { epoch, seq }: Saved): boolean => epoch === root.epoch && seq < root.next;

/** By id: those that one of these roots lists as live, each with its pin. */
export function liveUnder(saved: Saved[], roots: Root[]): Map<string, Pin | undefined> {
  const found = new Map<string, Pin | undefined>();
  for (const root of roots) {
    const live = new Set(root.live);
    for (const snapshot of saved.filter((one) => knows(root, one) && live.has(one.seq))) {
      found.set(idOf(snapshot), found.get(idOf(snapshot)) ?? root.pins.get(snapshot.seq));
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
