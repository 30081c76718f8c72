import * as z from "zod/mini";
import { sha256Hex } from "../../crypto/hash.js";
import type { Signature, Signer } from "../../crypto/signing.js";
import { quote } from "../../errors.js";
import { sizeOf } from "../../limits.js";
import { decodePins, encodePins, type Pin } from "../pins.js";
import {
  damaged,
  FORMAT_2,
  jsonLine,
  MAX_CHAIN_BYTES,
  MAX_CHAIN_RECORDS,
  MAX_LIVE_SNAPSHOTS,
  takeLine,
} from "./framing.js";
import { parsePackName } from "./names.js";
import { decodeRecords, isSignature } from "./record.js";
import { chainsOf, checkOrder, isRun, loose, recordCount, type Section } from "./section.js";

/** See docs/format-2.md for the meaning of each member. */
export interface Root {
  label: string;
  epoch: string;
  generation: number;
  commits: string[];
  replaces: string[];
  next: number;
  last_id: string | null;
  /** Ascending. */
  live: number[];
  /** Oldest pin first. */
  pins: ReadonlyMap<number, Pin>;
  /** The runs, then the tail if there is one. */
  sections: Section[];
  recipients: string[];
  signers: string[];
  aside: string[];
  incomplete: boolean;
  format_1: { imported: string[]; queued: string[]; passed: string[] };
  /** Oldest first. */
  purges?: Purge[] | undefined;
  /** What each writer that asked left with its last commit, as `[writer, token]`. Oldest first. */
  marks?: [string, string][] | undefined;
}

export type PurgedLine = [lineLength: number, column: number, length: number, tag: string, slowHash: string];

export interface Purge {
  /** Random, and the salt of its hashes. */
  id: string;
  lines: PurgedLine[];
  documents: string[];
}

export interface SignedRoot {
  root: Root;
  signature: Signature | undefined;
  signedText(): string;
  /** The tail's share of the root's bytes, before compression. */
  tailShare: number;
}

const count = z.int().check(z.minimum(0));
const words = z.array(z.string());

const signatureLine = z.looseObject({ signature: z.optional(z.custom<Signature>(isSignature)) });

const indexLine = z.looseObject({
  label: z.string(),
  epoch: z.string().check(z.regex(/^[0-9a-f]{8}$/)),
  generation: count,
  commits: words,
  replaces: words,
  next: count,
  last_id: z.nullable(z.string()),
  live: z.array(z.tuple([count, count])),
  pins: z.array(z.tuple([count, z.string()])),
  runs: z.array(
    z.looseObject({
      first: count,
      last: count,
      count,
      base: z.boolean(),
      size: count,
      ids: z.tuple([z.string(), z.string()]),
      readers: z.optional(z.string()),
      packs: z.array(z.looseObject({ name: z.string(), sha256: z.string(), size: count })),
    }),
  ),
  recipients: words,
  signers: words,
  aside: words,
  incomplete: z.boolean(),
  format_1: z.looseObject({ imported: words, queued: words, passed: words }),
  purges: z.optional(
    z.array(
      z.looseObject({
        id: z.string(),
        lines: z.array(z.tuple([count, count, count, z.string(), z.string()])),
        documents: words,
      }),
    ),
  ),
  marks: z.optional(z.array(z.tuple([z.string(), z.string()]))),
});

export const rootSubject = (label: string): string => `The root of ${quote(label)}`;

export function emptyRoot(label: string, epoch: string): Root {
  return {
    label,
    epoch,
    generation: 0,
    commits: [],
    replaces: [],
    next: 0,
    last_id: null,
    live: [],
    pins: new Map(),
    sections: [],
    recipients: [],
    signers: [],
    aside: [],
    incomplete: false,
    format_1: { imported: [], queued: [], passed: [] },
  };
}

/** Only the last section may be loose. */
export function encodeRoot({ sections, live, pins, ...others }: Root, signer: Signer | undefined): Buffer {
  const tail = sections.flatMap((section) => (isRun(section) ? [] : section.records.flatMap(({ parts }) => parts)));
  const index = { ...others, live: toRanges(live), ...encodePins(pins), runs: sections.filter(isRun) };
  const body = Buffer.concat([jsonLine(index), ...tail.map((part) => part.bytes())]);
  return Buffer.concat([jsonLine({ signature: signer?.sign(textToSign(body)) }), body]);
}

export function decodeRoot(bytes: Buffer, label: string): SignedRoot {
  const what = rootSubject(label);
  const [{ signature }, body] = takeLine(bytes, signatureLine, what);
  const [{ runs, live, pins, pin_reasons, ...others }, tail] = takeLine(body, indexLine, what);
  if (others.label !== label) throw damaged(what, "it belongs to another label");
  const ours = (name: string): boolean => parsePackName(name)?.label === label;
  if (!others.aside.every(ours) || !runs.every((run) => run.packs.every((pack) => ours(pack.name)))) {
    throw damaged(what, "it names files that are not its packs");
  }
  const sections = [...runs, ...loose(checkOrder([...decodeRecords(tail, what)], what))];
  checkSections(sections, others.next, what);
  const root = {
    ...others,
    sections,
    live: fromRanges(live, others.next, what),
    pins: decodePins(pins, pin_reasons),
  };
  return { root, signature, signedText: () => textToSign(body), tailShare: tail.length / bytes.length };
}

function textToSign(body: Buffer): string {
  return `${FORMAT_2} root\n${sha256Hex(body)}`;
}

function checkSections(sections: Section[], next: number, what: string): void {
  const ordered = sections.every(
    ({ first, last, base }, index) =>
      first <= last && last < next && (index > 0 ? first > (sections[index - 1]?.last ?? 0) : base),
  );
  if (!ordered) throw damaged(what, "its records are out of order");
  for (const chain of chainsOf(sections)) {
    const size = sizeOf(chain);
    if (size > MAX_CHAIN_BYTES || recordCount(chain) > MAX_CHAIN_RECORDS)
      throw damaged(what, "a chain is past the limits");
  }
}

function toRanges(ascending: number[]): [number, number][] {
  const ranges: [number, number][] = [];
  for (const seq of ascending) {
    const last = ranges.at(-1);
    if (last?.[1] === seq - 1) last[1] = seq;
    else ranges.push([seq, seq]);
  }
  return ranges;
}

function fromRanges(ranges: [number, number][], next: number, what: string): number[] {
  const live: number[] = [];
  for (const [first, last] of ranges) {
    if (
      first <= (live.at(-1) ?? -1) ||
      last < first ||
      last >= next ||
      live.length + last - first >= MAX_LIVE_SNAPSHOTS
    ) {
      throw damaged(what, "its list of snapshots is out of order, or past the limit");
    }
    for (let seq = first; seq <= last; seq++) live.push(seq);
  }
  return live;
}
