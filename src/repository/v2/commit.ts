import { setTimeout as sleep } from "node:timers/promises";
import { asColonyMemoryError, ColonyMemoryError, hasCode, quote } from "../../errors.js";
import { encodeFiles } from "../../format/v2/files.js";
import { allInFormat2, rootName } from "../../format/v2/names.js";
import type { Root } from "../../format/v2/root.js";
import { packsOf } from "../../format/v2/section.js";
import { backoffMilliseconds, inBatches } from "../../local/waiting.js";
import type { ListedFile } from "../../vault/port.js";
import { type NewPack, Spool } from "../local/spool.js";
import { commitAt } from "../local/vault-notes.js";
import { ConditionsIgnored, FILES_AT_ONCE, tooManyWriters } from "../store.js";
import { warnOfReleasedPins } from "../wipe-guard.js";
import { collect, removeFiles } from "./garbage/collect.js";
import type { History } from "./history.js";
import type { Cleanup, Plan, Prepared } from "./plan.js";
import { Outdated } from "./read-run.js";
import type { Session } from "./session.js";

const MAX_CONFLICTS = 16;
const MAX_ROUNDS = 200;

/** It reads, and writes nothing. */
export type Planner<T> = (history: History) => Promise<Plan<T> | Cleanup>;

/** A root that was sent and not confirmed. It may have landed all the same, or may yet. */
export interface Attempt<T> {
  plan: Plan<T> | Cleanup;
  root: Root;
  error?: unknown;
  /** It was built on a cached root, which may be any number of commits behind. */
  presumed?: boolean;
}

/** Carries out what `planner` makes of the label. After a cleanup, or a rival's commit, it plans again. */
export async function commit<T>(session: Session, planner: Planner<T>, earlier: Attempt<T>[] = []): Promise<T> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const plan = await land(session, planner, round === 0 ? [...earlier] : []);
    if ("result" in plan) return plan.result;
    warnOfReleasedPins(session.repository.warn, plan.releasedPins);
    await collect(session);
    await removeFiles(session, plan.files ?? [], 1);
  }
  throw tooManyWriters(session.label);
}

/**
 * Packs, then the root under If-Match: that write is the commit. Returns the plan that holds.
 * Packs of a lost attempt are never deleted here, since its root may yet land.
 */
async function land<T>(session: Session, planner: Planner<T>, sent: Attempt<T>[]): Promise<Plan<T> | Cleanup> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const refusal = refusalIn(sent);
    const history = await session.history().catch((error: unknown) => {
      throw refusal ?? (sent.length > 0 ? mayHaveLanded(error) : error);
    });
    // Even a refusal may answer the retry of a write that landed.
    const landed = sent.find((attempt) => hasLanded(history.root, attempt));
    if (landed) return landed.plan;
    if (refusal) throw refusal;
    if (sent.length === MAX_CONFLICTS) break;

    const plan = await planner(history).catch((error: unknown) => {
      if (!(error instanceof Outdated)) throw error;
      return session.forget();
    });
    if (!plan) continue;
    const { prepared } = plan;
    if (!prepared) return plan;
    const etag = await tagToMatch(session, history);
    if (etag === undefined) continue;

    await uploadPacks(session, prepared.packs);
    const listing = listingAfter(history, prepared);
    const { stored, tag, error } = await replaceRoot(session, prepared, etag);
    if (stored) {
      await session.advance(prepared, listing, tag);
      return plan;
    }
    sent.push({ plan, root: prepared.root, error });
    if (!refusalIn(sent)) await sleep(backoffMilliseconds(sent.length + 1));
    // Only the root is read again where that will do, as requests are rationed and every rival is retrying too.
    session.forget(allInFormat2(listing) ? listing : undefined);
  }
  throw tooManyWriters(session.label);
}

export function uploadPacks({ repository: { vault } }: Session, packs: NewPack[]): Promise<void> {
  // A name is random, so "already there" can only be this upload's own first try.
  return inBatches(packs, FILES_AT_ONCE, async ({ name, read }) => vault.put(name, read(), { ifAbsent: true }));
}

export async function replaceRoot(
  { repository: { vault }, label }: Session,
  { content }: Prepared,
  ifMatch: string,
): Promise<{ stored: boolean; tag?: string | undefined; error?: unknown }> {
  let tag: string | undefined;
  try {
    const stored = await vault.put(rootName(label), content, { ifMatch }, (etag) => (tag = etag));
    return { stored, tag };
  } catch (error) {
    return { stored: false, error };
  }
}

/** Why no more is to be sent. One outage is forgiven. */
function refusalIn(sent: Attempt<unknown>[]): unknown {
  const errors = sent.flatMap(({ error }) => (error ? [error] : []));
  const refusal = errors.find((error) => !hasCode(error, "VAULT_UNAVAILABLE"));
  return refusal ?? (errors.length > 1 ? mayHaveLanded(errors.at(-1)) : undefined);
}

function hasLanded(current: Root, { root: attempt, presumed }: Attempt<unknown>): boolean {
  if (current.epoch === attempt.epoch && current.generation < attempt.generation) return false;
  const id = current.epoch === attempt.epoch ? commitAt(current, attempt.generation) : undefined;
  if (id !== undefined) return id === attempt.commits.at(-1);
  // All that happened before it was sent, most likely. At worst, a backup is stored twice.
  if (presumed) return false;
  // Another writer made the root anew after the proof of conditions removed it.
  if (attempt.generation === 1 && current.replaces.length === 0 && current.epoch !== attempt.epoch) return false;
  throw mayHaveLanded(
    new ColonyMemoryError("VAULT_UNAVAILABLE", `${quote(current.label)} changed too much meanwhile.`),
  );
}

export function mayHaveLanded(error: unknown): ColonyMemoryError {
  const failure = asColonyMemoryError(error);
  return failure.retold(`${failure.message} It is not known whether this change was stored; list_snapshots tells.`);
}

/** What the vault holds once these packs are uploaded, without the root, whose size is not known. */
function listingAfter({ reading, root }: History, prepared: Prepared): ListedFile[] {
  const files = new Map(reading.listing.map((file) => [file.name, file]));
  const kept = new Set(packsOf(prepared.root.sections));
  const dropped = packsOf(root.sections).filter((pack) => !kept.has(pack));
  for (const { name, size } of [...prepared.packs, ...dropped]) files.set(name, { name, size, modifiedAt: Number.NaN });
  files.delete(rootName(root.label));
  return [...files.values()];
}

/** The tag of the root that `history` read, which is created if there is none. Undefined if the label has moved on. */
async function tagToMatch(session: Session, history: History): Promise<string | undefined> {
  const { vault } = session.repository;
  const name = rootName(session.label);
  if (!history.reading.file) await createRoot(session, history.root);
  // Our own last commit left no tag.
  else if (!history.reading.file.etag) session.forget(history.reading.listing);
  const { root, reading } = await session.history();
  if (!reading.file || root.epoch !== history.root.epoch || root.generation !== history.root.generation) return;
  const { content, etag } = reading.file;
  if (root.generation === 0 && (etag === null || !(await session.notes.proveConditions(name, content)))) {
    await vault.remove(name);
    session.forget();
    throw new ConditionsIgnored();
  }
  if (etag === null) throw new ConditionsIgnored();
  return etag;
}

/** A label's empty root comes first, so that no pack ever lacks one. */
async function createRoot(session: Session, root: Root): Promise<void> {
  const { vault, keys, cacheDir } = session.repository;
  const { cipher, signer } = keys;
  const recipients = cipher?.recipients ?? [];
  const { content } = await encodeFiles(
    { ...root, recipients },
    signer,
    cipher && { cipher, recipients },
    new Spool(cacheDir),
  );
  await vault.put(rootName(root.label), content, { ifAbsent: true });
  session.forget();
}
