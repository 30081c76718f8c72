import { ColonyMemoryError, hasCode, isBadData, quote } from "../../errors.js";
import { sortedNames } from "../../format/documents.js";
import { ENCRYPTED, missingSecret } from "../../format/v2/envelope.js";
import { newAsideName, newEpoch, parseV2Name, rootName } from "../../format/v2/names.js";
import { emptyRoot, type Root, rootSubject } from "../../format/v2/root.js";
import { scavengeFile, scavengeRecords, skipLines } from "../../format/v2/scavenge.js";
import { isRun, packsOf } from "../../format/v2/section.js";
import { MAX_FILE_BYTES } from "../../limits.js";
import { allFinished } from "../../vault/batch.js";
import { type ListedFile, type StoredFile, unchangedSince } from "../../vault/port.js";
import { tooManyWriters, type VerifyReport } from "../store.js";
import { Appender } from "./appender.js";
import { removeFiles, unusedFiles } from "./collect.js";
import { History, type Reading } from "./history.js";
import { prepare } from "./prepare.js";
import { vaultFull } from "./room.js";
import { type Found, idOf, inOrder, readPacks, reassemble, type Saved, withDocuments } from "./salvage.js";
import type { Session } from "./session.js";

type Account = Pick<VerifyReport, "repaired" | "lost">;

/** The last root that this machine saw, if it is still readable and trusted. */
export async function cachedRoot(session: Session): Promise<Reading | undefined> {
  const content = session.cache.root();
  if (content === undefined) return undefined;
  try {
    const reading = await session.decode({ content, etag: null }, []);
    const trusted = reading.trusted === true || (reading.trusted === false && !session.repository.keys.enforced);
    return trusted && reading.root.live.length > 0 ? reading : undefined;
  } catch (error) {
    if (isBadData(error)) return undefined;
    throw error;
  }
}

/** Replaces a damaged or missing root with that of a new epoch, which holds a copy of all that can be saved. */
export async function rebuildRoot(session: Session, file: StoredFile | null, listing: ListedFile[]): Promise<Account> {
  const { vault, keys, progress } = session.repository;
  const { label } = session;
  keys.checkCanWrite();
  if (file?.content.includes(ENCRYPTED) && !keys.cipher) throw missingSecret(rootSubject(label));
  const cached = await cachedRoot(session);
  const listed = listing.map(({ name }) => name).filter((name) => parseV2Name(name)?.kind === "pack");
  const names = [...new Set([...listed, ...packsOf(cached?.root.sections ?? []).map(({ name }) => name)])];
  const { found, whole } = await readPacks(session, names);
  const packs = names.flatMap((name) => {
    const parsed = parseV2Name(name);
    return parsed?.kind === "pack" ? [parsed] : [];
  });
  const witnesses = [...packs, ...[cached?.root, session.notes.seen(label)].flatMap((one) => one ?? [])];
  const generation = Math.max(0, ...witnesses.map((witness) => witness.generation));
  const tails = [cached && tailOf(cached.root), file && (await damagedTail(session, file, generation + 1))];
  const { saved, unproven } = reassemble([...found, ...tails.flatMap((tail) => tail ?? [])], progress);

  const root: Root = {
    ...emptyRoot(label, newEpoch()),
    generation,
    replaces: [...new Set([...(cached?.root.replaces ?? []), ...witnesses.map(({ epoch }) => epoch)])],
    signers: cached?.root.signers ?? [],
    recipients: cached?.root.recipients ?? [],
    format_1: cached?.root.format_1 ?? emptyRoot(label, "").format_1,
  };
  const claim = cached?.claim ?? { subject: rootSubject(label), signature: undefined, text: () => "" };
  const reading = { root, file: null, listing, encrypted: true, claim, trusted: cached?.trusted ?? true, tailBytes: 0 };
  const history = new History(session.repository, reading, undefined);
  const appender = new Appender(history, undefined);
  // The cached root tells which snapshots were pruned, and which pinned.
  const known = saved.filter(({ epoch, record }) => epoch === cached?.root.epoch && record.seq < cached.root.next);
  const live = new Set(cached?.root.live);
  const kept = new Map(known.filter(({ record }) => live.has(record.seq)).map((one) => [idOf(one), one.record.seq]));
  const pruned = new Set(known.map(idOf).filter((id) => !kept.has(id)));
  const wanted = inOrder(saved).filter((snapshot) => !pruned.has(idOf(snapshot)));
  const lost = unproven.map((id) => `Snapshot ${quote(id)} could not be saved.`);
  for (const [snapshot, documents] of withDocuments(wanted)) {
    const refusal = await distrust(history, snapshot, sortedNames(documents));
    const pin = cached?.root.pins.get(kept.get(idOf(snapshot)) ?? -1);
    if (refusal) lost.push(`Left out: ${refusal}`);
    else appender.pin(appender.add(snapshot.record.description, documents), pin);
  }
  const count = appender.root.live.length;
  if (count === 0 && wanted.length > 0) {
    throw new ColonyMemoryError(
      "UNTRUSTED_SIGNER",
      `Nothing was repaired, as no snapshot found is trusted. ${lost.at(-1)}`,
    );
  }
  if (kept.size < live.size)
    lost.push(`${live.size - kept.size} of the ${live.size} snapshots that this machine knew of are gone.`);
  else if (!whole) lost.push("Some packs are damaged or missing, and what only they held is gone.");
  const incomplete = lost.length > 0;
  if (!cached)
    lost.push(
      "Snapshots that only the root held may be gone, and so are the pins. A machine with a cache of it could have saved them.",
    );

  const prepared = await prepare(
    history,
    { ...appender.root, aside: incomplete ? listed : [], incomplete },
    { reserve: true },
  );
  const copy =
    file &&
    Buffer.from(file.content)
      .subarray(0, MAX_FILE_BYTES / 3)
      .toString();
  const [needed, room] = [prepared.needed + Buffer.byteLength(copy ?? ""), await session.room()];
  if (needed > room)
    throw vaultFull(
      label,
      needed,
      room,
      "a repair copies the history, so delete other files, or repair a copy of the vault",
    );
  const files = [...prepared.packs, ...(copy ? [{ name: newAsideName(label), content: copy }] : [])];
  await allFinished(files.map(({ name, content }) => vault.put(name, content, { ifAbsent: true })));
  const name = rootName(label);
  if (
    !(await vault.put(name, prepared.content, unchangedSince(file))) &&
    (await vault.get(name))?.content !== prepared.content
  ) {
    throw tooManyWriters(label);
  }
  session.forget();
  // Every snapshot in the old packs was copied, so they only take room. What is left waits for a prune.
  const { replaced } = unusedFiles(await session.history());
  if (!incomplete)
    await removeFiles(
      session,
      replaced.filter((old) => listed.includes(old.name)),
    ).catch(() => undefined);
  const caveat = cached
    ? "Any that another machine wrote since this one last looked may be gone."
    : "Pruned ones may be among them.";
  return { repaired: [`The root was rebuilt with ${count} snapshots. ${caveat}`], lost };
}

/** Why a saved snapshot must not go under our signature, if it must not. */
export async function distrust(history: History, { record }: Saved, docNames: string[]): Promise<string | undefined> {
  try {
    await history.repository.keys.check(
      history.claim(record.description, () => docNames),
      () => undefined,
    );
    return undefined;
  } catch (error) {
    if (hasCode(error, "UNTRUSTED_SIGNER", "SIGNATURE_INVALID")) return error.message;
    throw error;
  }
}

export function tailOf({ sections, epoch, generation }: Root): Found {
  return { records: sections.flatMap((section) => (isRun(section) ? [] : section.records)), epoch, generation };
}

async function damagedTail(session: Session, file: StoredFile, generation: number): Promise<Found | undefined> {
  const bytes = await scavengeFile(file.content, session.repository.keys.cipher);
  const index = skipLines(bytes, 1);
  const head = index.toString("latin1", 0, 1024);
  const epoch = /"epoch":"([0-9a-f]{8})"/.exec(head)?.[1];
  // It may be another label's root, put in this one's place.
  if (epoch === undefined || !head.includes(`"label":"${session.label}"`)) return undefined;
  return { records: scavengeRecords(skipLines(index, 1)), epoch, generation };
}
