import { sizeOf } from "../../limits.js";
import { damaged } from "./framing.js";
import type { StoredRecord } from "./record.js";

interface Span {
  /** The `seq` of its first and last records, and how many it has. */
  first: number;
  last: number;
  count: number;
  /** Its first record is a base. No other ever is. */
  base: boolean;
  /** Of its records, before compression. */
  size: number;
}

export interface PackReference {
  name: string;
  sha256: string;
  size: number;
}

/** Records in one pack, or sliced over several. */
export interface Run extends Span {
  /** The lowest and the highest snapshot id, so that a reader knows where to look. */
  ids: [string, string];
  readers?: string | undefined;
  packs: PackReference[];
}

/** Records in the root's tail, or about to be written. */
export interface Loose extends Span {
  records: StoredRecord[];
}

export type Section = Run | Loose;

export const isRun = (section: Section): section is Run => "packs" in section;

/** One section, or none if there are no records. */
export function loose(records: StoredRecord[]): Loose[] {
  const [first, last] = [records[0], records.at(-1)];
  if (!first || !last) return [];
  const size = sizeOf(records);
  return [{ first: first.seq, last: last.seq, count: records.length, base: first.base, size, records }];
}

/** Each chain is a base and the changes that follow it. */
export function chainsOf(sections: readonly Section[]): Section[][] {
  const chains: Section[][] = [];
  for (const section of sections) {
    if (section.base) chains.push([]);
    chains.at(-1)?.push(section);
  }
  return chains;
}

export function packsOf(sections: readonly Section[]): PackReference[] {
  return sections.flatMap((section) => (isRun(section) ? section.packs : []));
}

export function recordCount(sections: readonly Section[]): number {
  return sections.reduce((total, section) => total + section.count, 0);
}

export function checkOrder(records: StoredRecord[], what: string): StoredRecord[] {
  const follows = (record: StoredRecord, index: number): boolean =>
    !record.base && record.seq > (records[index]?.seq ?? 0);
  if (!records.slice(1).every(follows)) throw damaged(what, "its records are out of order");
  return records;
}
