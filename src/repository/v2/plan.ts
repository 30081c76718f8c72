// A plan is a value, made with no write. commit.ts carries it out.
import { randomHex } from "../../crypto/hash.js";
import { ColonyMemoryError, quote } from "../../errors.js";
import { type EncodedRoot, encodeFiles, encodeRun, type Layout } from "../../format/v2/files.js";
import type { Root } from "../../format/v2/root.js";
import { isRun, type Run, type Section } from "../../format/v2/section.js";
import { sizeOf } from "../../limits.js";
import type { ListedFile } from "../../vault/port.js";
import { type NewPack, Spool } from "../local/spool.js";
import { needsEncrypting } from "../store.js";
import type { History } from "./history.js";

const REMEMBERED_COMMITS = 64;
/** Spaces after a backup's root. A later root gives them up, so that pruning a full vault needs no free byte. */
const RESERVE = " ".repeat(512);
/** Above this share of the quota, two bases and their changes do not fit. */
const SAFE_SHARE = 0.45;

/** What to answer, and what to write first, if anything. */
export interface Plan<T> {
  result: T;
  prepared?: Prepared | undefined;
}

/** What frees bytes for a plan that does not fit yet: a commit if it has one, then the garbage, and then `files`. */
export interface Cleanup {
  prepared?: Prepared;
  /** How many of the wipe guard's pins the commit gives up. */
  releasedPins: number;
  files?: ListedFile[];
}

export interface Prepared extends EncodedRoot {
  packs: NewPack[];
  /** The free bytes that the vault must have for this commit. */
  needed: number;
  /** What it adds to the vault, before its garbage goes. */
  growth: number;
}

export interface Preparation extends Layout {
  /** This commit adds data, rather than frees it. */
  reserve?: boolean;
  /** In place of those that the root lists. */
  recipients?: string[];
  /** Which `packAhead` has filled, for the same recipients. */
  spool?: Spool;
}

/** The files that would make `next` the root after `history`'s. */
export async function prepare(
  history: History,
  next: Root,
  { reserve, recipients, spool = new Spool(history.repository.cacheDir), ...layout }: Preparation = {},
): Promise<Prepared> {
  const { signer, cipher } = history.repository.keys;
  const { trusted, claim, file } = history.reading;
  // What an untrusted root says of others is not passed on under our signature.
  const known = trusted === true ? next.signers : [];
  const earlier = trusted === true && claim.signature ? [claim.signature.key_id] : [];
  const root = {
    ...next,
    generation: history.root.generation + 1,
    commits: [...history.root.commits, randomHex(6)].slice(-REMEMBERED_COMMITS),
    signers: [...new Set([...known, ...earlier])].filter((key) => key !== signer?.did),
    recipients: cipher ? (recipients ?? recipientsAfter(history, next)) : [],
  };
  // A tail that has not grown stays where it is, so that freeing room never needs any.
  const tailSize = ({ sections }: Root): number =>
    sections.slice(-1).reduce((size, last) => (isRun(last) ? size : last.size), 0);
  layout.longTail ||= tailSize(next) <= tailSize(history.root);
  const encryption = cipher && { cipher, recipients: root.recipients };
  const encoded = await encodeFiles(root, signer, encryption, spool, layout);
  const { packs } = spool;
  const content = encoded.content + (reserve ? RESERVE : "");
  const rootGrowth = content.length - (file?.content.length ?? 0);
  const packBytes = sizeOf(packs);
  return { ...encoded, content, packs, needed: packBytes + Math.max(rootGrowth, 0), growth: packBytes + rootGrowth };
}

/** Whom the next commit is encrypted for: those that the root lists, if it is trusted. */
export function recipientsAfter({ root, reading, repository }: History, { recipients } = root): string[] {
  return reading.trusted === true && recipients.length > 0 ? recipients : (repository.keys.cipher?.recipients ?? []);
}

/** Sections of the next commit as runs, so that their records need not stay in memory until it is prepared. */
export async function packAhead(
  { root, repository }: History,
  sections: Section[],
  recipients: string[],
  spool: Spool,
): Promise<Run[]> {
  const { cipher } = repository.keys;
  const next = { ...root, generation: root.generation + 1 };
  const runs: Run[] = [];
  for (const section of sections) {
    runs.push(isRun(section) ? section : await encodeRun(next, section, cipher && { cipher, recipients }, spool));
  }
  return runs;
}

/** With a secret set, plaintext is never written; and a label is encrypted whole, or not at all. */
export function checkWritable(history: History): void {
  const { keys } = history.repository;
  keys.checkCanWrite();
  if (keys.cipher && !history.reading.encrypted) throw needsEncrypting(history.label);
}

export function fitsTwice(baseBytes: number, quota: number): boolean {
  return baseBytes <= quota * SAFE_SHARE;
}

/** The ways on from a full vault that keep all of a label. */
export const ELSEWHERE =
  "delete other files or labels, or run `colony-memory copy --to-vault FOLDER` and go on in that vault";

export function vaultFull(label: string, needed: number, free: number, advice: string): ColonyMemoryError {
  const problem = `Writing ${quote(label)} needs ${needed} bytes and the vault has ${free} left.`;
  return new ColonyMemoryError("QuotaExceeded", `${problem} Free ${needed - free} bytes first: ${advice}.`);
}
