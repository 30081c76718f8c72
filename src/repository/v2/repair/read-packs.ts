import { hasCode, ignoreBadData, isBadData } from "../../../errors.js";
import { bytesBeforeDamage, countRecipients, recordsBeforeDamage } from "../../../format/v2/damaged-files.js";
import { ENCRYPTED, missingSecret, unseal } from "../../../format/v2/envelope.js";
import { copiesOf, parsePackName, rootName } from "../../../format/v2/names.js";
import { decodePack, type PackHeader } from "../../../format/v2/pack.js";
import { inBatches } from "../../../local/waiting.js";
import { release } from "../../../release.js";
import type { ListedFile } from "../../../vault/port.js";
import { FILES_AT_ONCE } from "../../store.js";
import { packSubject, type Reading } from "../history.js";
import type { Session } from "../session.js";
import type { Found } from "./reassemble.js";

interface Slice extends Omit<Found, "records"> {
  header: PackHeader;
  bytes: Buffer;
  /** How many keys it is encrypted for. */
  readers: number;
}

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
  await inBatches([...names.entries()], FILES_AT_ONCE, async ([index, name]) => {
    outcomes[index] = await readSlice(session, name, listing);
  });
  const slices = outcomes.flatMap(({ slice }) => slice ?? []);
  const locked = outcomes.find(({ refusal }) => refusal)?.refusal;
  // Another secret is no damage. Packs under a replaced secret may lie beside the others, though.
  if (locked && slices.length === 0) throw locked;
  let whole = outcomes.every(({ intact }) => intact);
  const found = [...new Set(slices.map(({ header }) => header.run))].flatMap((run) => {
    const ordered = slices
      .filter(({ header }) => header.run === run)
      .sort((left, right) => left.header.offset - right.header.offset);
    let size = 0;
    const contiguous = ordered.filter(({ header, bytes }) => {
      if (header.offset !== size) return false;
      size += bytes.length;
      return true;
    });
    const [first] = ordered;
    whole &&= size === first?.header.size;
    const records = recordsBeforeDamage(Buffer.concat(contiguous.map(({ bytes }) => bytes)));
    for (const { bytes } of ordered) release(bytes);
    return first ? [{ records, epoch: first.epoch, generation: first.generation }] : [];
  });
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

async function readSlice(session: Session, name: string, listing: ListedFile[]): Promise<Outcome> {
  const { vault, keys } = session.repository;
  const parsed = parsePackName(name);
  const what = packSubject(name);
  if (!parsed) return {};
  const stored = (await vault.get(name))?.content;
  const copies = await Promise.all(copiesOf(name, listing).map(async (copy) => (await vault.get(copy.name))?.content));
  const slice = (inflated: Buffer): Slice => {
    const [header, bytes] = decodePack(inflated, session.label, what);
    return {
      header,
      bytes,
      epoch: parsed.epoch,
      generation: parsed.generation,
      readers: countRecipients(stored ?? ""),
    };
  };
  for (const content of [session.cache.get(name), session.cache.stranded.get(name), stored, ...copies]) {
    try {
      if (content !== undefined)
        return { slice: slice((await unseal(content, what, keys.cipher)).bytes), intact: true };
    } catch (error) {
      if (hasCode(error, "MISSING_SECRET", "DECRYPTION_FAILED", "UNSUPPORTED_FORMAT")) return { refusal: error };
      if (!isBadData(error)) throw error;
    }
  }
  if (stored?.includes(ENCRYPTED) && !keys.cipher) return { refusal: missingSecret(what) };
  return {
    slice: await bytesBeforeDamage(stored ?? "", keys.cipher)
      .then(slice)
      .catch(ignoreBadData),
  };
}
