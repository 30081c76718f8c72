import { sha256Hex } from "../../../crypto/hash.js";
import { hasCode, ignoreBadData, isBadData } from "../../../errors.js";
import { bytesBeforeDamage, countRecipients, recordsBeforeDamage } from "../../../format/v2/damaged-files.js";
import { ENCRYPTED, missingSecret, unseal } from "../../../format/v2/envelope.js";
import { copiesOf, parsePackName, rootName } from "../../../format/v2/names.js";
import { decodePack, type PackHeader } from "../../../format/v2/pack.js";
import type { StoredRecord } from "../../../format/v2/record.js";
import { sizeOf } from "../../../limits.js";
import { inBatches } from "../../../local/waiting.js";
import { release } from "../../../release.js";
import type { ListedFile } from "../../../vault/port.js";
import { Spool } from "../../local/spool.js";
import { FILES_AT_ONCE } from "../../store.js";
import type { Reading } from "../history.js";
import { packSubject } from "../read-run.js";
import type { Session } from "../session.js";
import { type Age, type Found, foundOf } from "./found.js";

interface Slice extends Age {
  header: PackHeader;
  size: number;
  read(): Promise<Buffer>;
  /** How many keys it is encrypted for. */
  readers: number;
}

type Inflate = (content: string) => Promise<Buffer>;

interface Outcome {
  slice?: Slice;
  intact?: true;
  refusal?: Error;
}

/** What can be read of these packs, from the vault or the cache. `whole` is false if some could not be. */
export async function readPacks(
  session: Session,
  names: string[],
  listing: ListedFile[],
): Promise<{ found: Found[]; whole: boolean; readers: number }> {
  const outcomes: Outcome[] = [];
  const spool = new Spool(session.repository.cacheDir);
  await inBatches([...names.entries()], FILES_AT_ONCE, async ([index, name]) => {
    outcomes[index] = await readSlice(session, name, listing, spool);
  });
  const slices = outcomes.flatMap(({ slice }) => slice ?? []);
  const locked = outcomes.find(({ refusal }) => refusal)?.refusal;
  // Another secret is no damage. Packs under a replaced secret may lie beside the others, though.
  if (locked && slices.length === 0) throw locked;
  let whole = outcomes.every(({ intact }) => intact);
  const found: Found[] = [];
  for (const run of new Set(slices.map(({ header }) => header.run))) {
    const ordered = slices
      .filter(({ header }) => header.run === run)
      .sort((left, right) => left.header.offset - right.header.offset);
    let size = 0;
    const contiguous = ordered.filter((slice) => {
      if (slice.header.offset !== size) return false;
      size += slice.size;
      return true;
    });
    const [first] = ordered;
    whole &&= size === first?.header.size;
    const read = async (): Promise<StoredRecord[]> => recordsBeforeDamage(await joined(contiguous));
    const bytes = await joined(contiguous);
    if (first) found.push(foundOf(recordsBeforeDamage(bytes), first, read));
    release(bytes);
  }
  const newest = slices.toSorted((left, right) => left.generation - right.generation).at(-1);
  return { found, whole, readers: newest?.readers ?? 0 };
}

/** Each copy of the root that another program made, with what it holds if that can be trusted. */
export async function readRootCopies(
  session: Session,
  listing: ListedFile[],
): Promise<Map<ListedFile, Reading | undefined>> {
  const read = async (file: ListedFile): Promise<[ListedFile, Reading | undefined]> => [
    file,
    await session.otherRoot((await session.repository.vault.get(file.name))?.content),
  ];
  return new Map(await Promise.all(copiesOf(rootName(session.label), listing).map(read)));
}

async function joined(slices: Slice[]): Promise<Buffer> {
  const run = Buffer.allocUnsafe(sizeOf(slices));
  for (const { header, size, read } of slices) {
    const bytes = await read();
    if (bytes.length !== size) throw new Error("A pack that was read again has another size.");
    bytes.copy(run, header.offset);
    release(bytes);
  }
  return run;
}

async function readSlice(session: Session, name: string, listing: ListedFile[], spool: Spool): Promise<Outcome> {
  const { vault, keys } = session.repository;
  const parsed = parsePackName(name);
  const what = packSubject(name);
  if (!parsed) return {};
  const stored = (await vault.get(name))?.content;
  const copies = await Promise.all(copiesOf(name, listing).map(async (copy) => (await vault.get(copy.name))?.content));
  const readers = countRecipients(stored ?? "");
  const sliceOf = async (content: string, inflate: Inflate): Promise<Slice> => ({
    ...(await spooled(spool, session.label, name, content, inflate)),
    epoch: parsed.epoch,
    generation: parsed.generation,
    readers,
  });
  const unsealed = async (content: string): Promise<Buffer> => (await unseal(content, what, keys.cipher)).bytes;
  for (const content of [session.cache.get(name), session.cache.stranded.get(name), stored, ...copies]) {
    try {
      if (content !== undefined) return { slice: await sliceOf(content, unsealed), intact: true };
    } catch (error) {
      if (hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED", "UNSUPPORTED_FORMAT")) return { refusal: error };
      if (!isBadData(error)) throw error;
    }
  }
  if (stored?.includes(ENCRYPTED) && !keys.cipher) return { refusal: missingSecret(what) };
  return {
    slice: await sliceOf(stored ?? "", (content) => bytesBeforeDamage(content, keys.cipher)).catch(ignoreBadData),
  };
}

/** Reads again from a copy of its own, since the vault and the cache may lose theirs during the repair. */
async function spooled(
  spool: Spool,
  label: string,
  name: string,
  content: string,
  inflate: Inflate,
): Promise<Pick<Slice, "header" | "size" | "read">> {
  const open = async (text: string): Promise<[PackHeader, Buffer]> =>
    decodePack(await inflate(text), label, packSubject(name));
  const [header, bytes] = await open(content);
  const size = bytes.length;
  release(bytes);
  // A damaged file may not be ASCII.
  const file = Buffer.from(content);
  const copy = spool.add({ name, size: file.length, sha256: sha256Hex(file) }, file.toString("latin1"));
  return { header, size, read: async () => (await open(Buffer.from(copy.read(), "latin1").toString()))[1] };
}
