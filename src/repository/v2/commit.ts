import { asColonyMemoryError, ColonyMemoryError, hasCode, quote } from "../../errors.js";
import { hasV1Files } from "../../format/v1/names.js";
import { rootName } from "../../format/v2/names.js";
import type { Root } from "../../format/v2/root.js";
import { packsOf } from "../../format/v2/section.js";
import { backoffMilliseconds, sleep } from "../../local/process.js";
import { allFinished } from "../../vault/batch.js";
import type { ListedFile } from "../../vault/port.js";
import { commitAt } from "../local/vault-notes.js";
import { tooManyWriters } from "../store.js";
import { createRoot, proveConditions } from "./first-root.js";
import { type History, Outdated } from "./history.js";
import type { Prepared } from "./prepare.js";
import type { Session } from "./session.js";

const MAX_CONFLICTS = 16;
const MAX_ROUNDS = 200;

/** What to answer, and what to write first, if anything. Or "again", after changing the vault in some other way. */
export type Plan<T> = { result: T; prepared?: Prepared | undefined } | "again";

interface Sent<T> {
  result: T;
  root: Root;
}

/**
 * Packs, then the root under If-Match: that write is the commit. `plan` runs again on each newer root.
 * Packs of a lost attempt are never deleted here, since its root may yet land.
 */
export async function commit<T>(session: Session, plan: (history: History) => Promise<Plan<T>>): Promise<T> {
  const sent: Sent<T>[] = [];
  let refusal: unknown;
  let outages = 0;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    let history = await session.history().catch((error: unknown) => {
      throw outages > 0 ? mayHaveLanded(error) : error;
    });
    const landed = sent.find((attempt) => hasLanded(history.root, attempt.root));
    if (landed) return landed.result;
    if (refusal) throw refusal;
    if (sent.length === MAX_CONFLICTS) break;

    const planned = await plan(history).catch((error: unknown): "again" => {
      if (!(error instanceof Outdated)) throw error;
      session.forget();
      return "again";
    });
    if (planned === "again") continue;
    const { result, prepared } = planned;
    if (!prepared) return result;

    if (!history.reading.file && !(await createRoot(session, history))) continue;
    // Our own last commit left no tag to match, or the root is new.
    if (!history.reading.file?.etag) {
      if (history.reading.file) session.forget(listingAfter(history, prepared, false));
      const current = await session.history();
      if (current.root.epoch !== history.root.epoch || current.root.generation !== history.root.generation) continue;
      history = current;
    }
    await proveConditions(session, history);

    const { vault } = session.repository;
    // A name is random, so "already there" can only be this upload's own first try.
    await allFinished(prepared.packs.map(({ name, content }) => vault.put(name, content, { ifAbsent: true })));
    sent.push({ result, root: prepared.root });
    try {
      if (await vault.put(rootName(session.label), prepared.content, { ifMatch: history.reading.file?.etag ?? "" })) {
        const listedRoot = history.reading.listing.filter(({ name }) => name === rootName(session.label));
        session.advance(prepared, [...listingAfter(history, prepared), ...listedRoot]);
        return result;
      }
    } catch (error) {
      // Even a refusal may answer the retry of a write that landed.
      if (!hasCode(error, "VAULT_UNAVAILABLE")) refusal = error;
      else if (++outages > 1) refusal = mayHaveLanded(error);
    }
    if (!refusal) await sleep(backoffMilliseconds(sent.length + 1));
    await reread(session, history, prepared).catch((error: unknown) => {
      throw refusal ?? mayHaveLanded(error);
    });
  }
  throw tooManyWriters(session.label);
}

function hasLanded(current: Root, attempt: Root): boolean {
  if (current.epoch === attempt.epoch && current.generation < attempt.generation) return false;
  const id = current.epoch === attempt.epoch ? commitAt(current, attempt.generation) : undefined;
  if (id !== undefined) return id === attempt.commits.at(-1);
  // Another writer made the root anew after the proof of conditions removed it.
  if (attempt.generation === 1 && current.replaces.length === 0 && current.epoch !== attempt.epoch) return false;
  throw mayHaveLanded(
    new ColonyMemoryError("VAULT_UNAVAILABLE", `${quote(current.label)} changed too much meanwhile.`),
  );
}

function mayHaveLanded(error: unknown): ColonyMemoryError {
  const failure = asColonyMemoryError(error);
  return failure.retold(`${failure.message} It is not known whether this change was stored; list_snapshots tells.`);
}

/** Reads only the root again where that will do, as requests are rationed and every rival is retrying too. */
async function reread(session: Session, history: History, prepared: Prepared): Promise<void> {
  const listing = listingAfter(history, prepared);
  session.forget(hasV1Files(listing) ? undefined : listing);
  await session.history();
}

/** What the vault holds once these packs are uploaded, without the root, whose size is not known. */
function listingAfter({ reading, root }: History, prepared: Prepared, uploaded = true): ListedFile[] {
  const ours = uploaded ? prepared.packs.map(({ name, content }) => ({ name, size: content.length })) : [];
  const files = new Map(reading.listing.map((file) => [file.name, file]));
  const kept = new Set(packsOf(prepared.root.sections));
  const dropped = uploaded ? packsOf(root.sections).filter((pack) => !kept.has(pack)) : [];
  for (const { name, size } of [...ours, ...dropped]) files.set(name, { name, size, modifiedAt: Number.NaN });
  files.delete(rootName(root.label));
  return [...files.values()];
}
