import { ColonyMemoryError, quote } from "../../../errors.js";
import {
  bytesBeforeDamage,
  countRecipients,
  recordsBeforeDamage,
  skipLines,
} from "../../../format/v2/damaged-files.js";
import { ENCRYPTED, missingSecret } from "../../../format/v2/envelope.js";
import { newAsideName, newEpoch, parsePackName, rootName } from "../../../format/v2/names.js";
import type { StoredRecord } from "../../../format/v2/record.js";
import { emptyRoot, type Root, rootSubject } from "../../../format/v2/root.js";
import { packsOf } from "../../../format/v2/section.js";
import { MAX_FILE_BYTES } from "../../../limits.js";
import { type ListedFile, type StoredFile, unchangedSince } from "../../../vault/port.js";
import { Spool } from "../../local/spool.js";
import { tooManyWriters } from "../../store.js";
import { Appender } from "../appender.js";
import { uploadPacks } from "../commit.js";
import { removeFiles } from "../garbage/collect.js";
import { History, type Reading, rootless } from "../history.js";
import { type Prepared, prepare, vaultFull } from "../plan.js";
import type { Session } from "../session.js";
import { type Found, foundOf, tailOf } from "./found.js";
import { readPacks, readRootCopies } from "./read-packs.js";
import { type Account, appendTrusted, liveUnder, reassemble, withoutPruned } from "./reassemble.js";

/** A byte that is not UTF-8 was read as three. */
const MAX_COPIED_BYTES = MAX_FILE_BYTES / 3;

/** Replaces a damaged or missing root with that of a new epoch, which holds a copy of all that can be saved. */
export async function rebuildRoot(session: Session, file: StoredFile | null, listing: ListedFile[]): Promise<Account> {
  const { label, repository } = session;
  const { keys, progress } = repository;
  keys.checkCanWrite();
  if (file?.content.includes(ENCRYPTED) && !keys.cipher) throw missingSecret(rootSubject(label));
  // The latest root that is left: this machine's, or a copy that another program made.
  const [cached] = [await session.cachedRoot(), ...(await readRootCopies(session, listing)).values()]
    .filter((reading) => reading !== undefined)
    .sort((left, right) => right.root.generation - left.root.generation);
  const roots = cached ? [cached.root] : [];
  const listed = listing.map(({ name }) => name).filter(parsePackName);
  const names = [...new Set([...listed, ...packsOf(cached?.root.sections ?? []).map(({ name }) => name)])];
  const { found, whole, readers } = await readPacks(session, names, listing);
  if (!cached) checkRecipientsKnown(session, Math.max(readers, countRecipients(file?.content ?? "")));
  checkNoRollback(session, cached);

  const root = successorOf(session, cached, names);
  const intact = cached && tailOf(cached.root);
  const tails = [intact, file && (await damagedTail(session, file, root.generation + 1, intact))];
  const { saved, unproven } = await reassemble([...found, ...tails.flatMap((tail) => tail ?? [])], progress);
  const reading = { ...rootless(root, listing, true), ...(cached && { claim: cached.claim, trusted: cached.trusted }) };
  const history = new History(repository, reading);
  const appender = new Appender(history, undefined);
  const live = liveUnder(saved, roots);
  const spool = new Spool(repository.cacheDir);
  const refusals = await appendTrusted(history, appender, withoutPruned(saved, roots), live, spool);
  const count = appender.root.live.length;
  if (count === 0 && refusals.length > 0) {
    throw new ColonyMemoryError(
      "UNTRUSTED_SIGNER",
      `Nothing was repaired, as no snapshot found is trusted. ${refusals[0]}`,
    );
  }

  const lost = [...unproven.map((id) => `Snapshot ${quote(id)} could not be saved.`), ...refusals];
  const known = cached?.root.live.length ?? 0;
  const gone = known - live.size;
  if (gone > 0) lost.push(`${gone} of the ${known} snapshots that this machine knew of are gone.`);
  else if (!whole) lost.push("Some packs are damaged or missing, and what only they held is gone.");
  const incomplete = lost.length > 0;
  const next = { ...appender.root, aside: incomplete ? listed : [], incomplete };
  await replaceRoot(session, file, await prepare(history, next, { reserve: true, spool }));
  // Every snapshot in the old packs was copied, so they only take room. What is left waits for a prune.
  if (!incomplete)
    await removeFiles(
      session,
      listing.filter(({ name }) => listed.includes(name)),
    ).catch(() => undefined);

  const elsewhere = "A repair on a machine that saw more can still bring those back.";
  if (!cached) lost.push(`Snapshots that only the root held may be gone, and so are the pins. ${elsewhere}`);
  const caveat = cached
    ? `Any written since this machine last looked may be missing. ${elsewhere}`
    : "Pruned ones may be among them.";
  return { repaired: [`The root was rebuilt with ${count} snapshots. ${caveat}`], lost };
}

/** Only the root lists the recipients, but each file shows how many there are. */
function checkRecipientsKnown({ repository, label }: Session, readers: number): void {
  const known = repository.keys.cipher?.recipients.length ?? 0;
  if (readers <= known) return;
  throw new ColonyMemoryError(
    "INVALID_CONFIG",
    `${quote(label)} is encrypted for ${readers} keys and this machine knows ${known}, so a repair would lock the others ` +
      "out. Put their public keys in COLONY_MEMORY_RECIPIENTS.",
  );
}

/** Otherwise, damaging an old root would be a way to have it signed as the newest. */
function checkNoRollback({ repository, label, notes }: Session, cached: Reading | undefined): void {
  const seen = notes.seen(label);
  if (!seen || !repository.keys.enforced || repository.acceptRollback) return;
  if (cached?.root.epoch === seen.epoch && cached.root.generation >= seen.generation) return;
  throw new ColonyMemoryError(
    "ROLLBACK_DETECTED",
    `This machine saw a root of ${quote(label)} that it has no copy of, so a repair may bring back an older state. ` +
      "If that is intended, run `colony-memory verify --repair --accept-rollback`.",
  );
}

/** An empty root of a new epoch, later than everything that is known of the old ones. */
function successorOf({ label, notes }: Session, cached: Reading | undefined, packNames: string[]): Root {
  const packs = packNames.flatMap((name) => parsePackName(name) ?? []);
  const witnesses = [...packs, ...[cached?.root, notes.seen(label)].flatMap((one) => one ?? [])];
  const empty = emptyRoot(label, newEpoch());
  const { signers, recipients, format_1, replaces, purges, marks } = cached?.root ?? empty;
  return {
    ...empty,
    generation: Math.max(0, ...witnesses.map(({ generation }) => generation)),
    replaces: [...new Set([...replaces, ...witnesses.map(({ epoch }) => epoch)])],
    signers,
    recipients,
    format_1,
    purges,
    marks,
  };
}

async function replaceRoot(
  session: Session,
  old: StoredFile | null,
  { packs, content, needed }: Prepared,
): Promise<void> {
  const { label, repository } = session;
  const { vault } = repository;
  const bytes = Buffer.from(old?.content ?? "");
  const copy = bytes.subarray(0, bytes.length > MAX_FILE_BYTES ? MAX_COPIED_BYTES : undefined);
  const free = await session.freeBytes();
  if (needed + copy.length > free) {
    throw vaultFull(label, needed + copy.length, free, "a repair copies the history, so delete other files or labels");
  }
  await uploadPacks(session, packs);
  if (copy.length > 0) await vault.put(newAsideName(label), copy.toString(), { ifAbsent: true });
  const replaced = await vault.put(rootName(label), content, unchangedSince(old));
  if (!replaced && (await vault.get(rootName(label)))?.content !== content) throw tooManyWriters(label);
  session.forget();
  await session.history();
}

async function damagedTail(
  session: Session,
  file: StoredFile,
  generation: number,
  intact: Found | undefined,
): Promise<Found | undefined> {
  const index = skipLines(await bytesBeforeDamage(file.content, session.repository.keys.cipher), 1);
  const head = index.toString("latin1", 0, 1024);
  const epoch = /"epoch":"([0-9a-f]{8})"/.exec(head)?.[1];
  // It may be another label's root, put in this one's place.
  if (epoch === undefined || !head.includes(`"label":"${session.label}"`)) return undefined;
  const read = recordsBeforeDamage(skipLines(index, 1));
  const records = intact?.epoch === epoch ? withKnownIds(read, intact) : read;
  return foundOf(records, { epoch, generation }, async () => records);
}

/** A record's hash covers its documents alone, so one whose id was garbled would pass for another snapshot. */
function withKnownIds(damaged: StoredRecord[], intact: Found): StoredRecord[] {
  const known = new Map(intact.headers.map(({ seq, description }) => [seq, description]));
  return damaged.map((record) => {
    const [description, { meta }] = [known.get(record.seq), record.description];
    const hasSameDocuments = description?.meta.plaintext_sha256 === meta.plaintext_sha256;
    return hasSameDocuments && description.meta.snapshot_id !== meta.snapshot_id ? { ...record, description } : record;
  });
}
