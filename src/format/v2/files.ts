import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { sha256Hex } from "../../crypto/hash.js";
import type { Signer } from "../../crypto/signing.js";
import { ColonyMemoryError, quote } from "../../errors.js";
import { MAX_FILE_BYTES, MB } from "../../limits.js";
import { release } from "../../release.js";
import { chunksOf } from "../../text/text.js";
import { type Encryption, seal, unseal } from "./envelope.js";
import { newPackName } from "./names.js";
import { compressRun, decodePack } from "./pack.js";
import { decodeRoot, encodeRoot, type Root, type SignedRoot } from "./root.js";
import { isRun, type Loose, type PackReference, type Run, type Section } from "./section.js";

/** As stored. A larger tail makes every backup slower; a smaller one makes more packs, and each is a write. */
export const TAIL_BYTES = 96 * 1024;
const LONG_TAIL_BYTES = 4 * TAIL_BYTES;
const MAX_INFLATED_TAIL_BYTES = 1 * MB;
/** What the index leaves of itself, at most, once compressed and in base64. */
const INDEX_RATIO = 0.6;

/** Takes each new pack as it is made. */
export interface PackSink {
  add(pack: PackReference, content: string): void;
}

export interface Layout {
  /** Records to keep in a pack that the root sets aside. */
  setAside?: Loose[];
  /** Moving the tail into a pack needs room for both at once, which a nearly full vault may lack. */
  longTail?: boolean;
}

/** In its root, every section but the tail is now a run. */
export interface EncodedRoot extends SignedRoot {
  content: string;
}

/** The files of one commit: a pack or more for each loose section, except a last one that fits in the root. */
export async function encodeFiles(
  given: Root,
  signer: Signer | undefined,
  encryption: Encryption | undefined,
  sink: PackSink,
  { setAside = [], longTail = false }: Layout = {},
): Promise<EncodedRoot> {
  const root = { ...given, aside: [...given.aside] };
  const sections: Section[] = [];
  const pack = (section: Loose): Promise<Run> => encodeRun(root, section, encryption, sink);
  for (const section of setAside) root.aside.push(...(await pack(section)).packs.map(({ name }) => name));
  for (const section of root.sections) {
    const stays = isRun(section) || (section === root.sections.at(-1) && section.size <= MAX_INFLATED_TAIL_BYTES);
    sections.push(stays ? section : await pack(section));
  }
  let bytes = encodeRoot({ ...root, sections }, signer);
  let compressed = gzipSync(bytes);
  const tail = sections.at(-1);
  if (
    tail &&
    !isRun(tail) &&
    (compressed.length * 4) / 3 - (bytes.length - tail.size) * INDEX_RATIO > (longTail ? LONG_TAIL_BYTES : TAIL_BYTES)
  ) {
    sections[sections.length - 1] = await pack(tail);
    bytes = encodeRoot({ ...root, sections }, signer);
    compressed = gzipSync(bytes);
  }
  const content = await seal(compressed, encryption);
  if (content.length > MAX_FILE_BYTES - TAIL_BYTES) {
    const problem = `${quote(root.label)} has more packs than one root can list.`;
    throw new ColonyMemoryError("INPUT_TOO_LARGE", `${problem} Prune it, or go on under another label.`);
  }
  const decoded = decodeRoot(await reopened(content, bytes, encryption), root.label);
  return { ...decoded, root: { ...root, sections }, content };
}

/** Stands for a set of recipients, so that a run says whom it is encrypted for. */
export function readersTag(recipients: string[] | undefined): string | undefined {
  return recipients && sha256Hex(recipients.toSorted().join()).slice(0, 16);
}

export async function encodeRun(
  { label, epoch, generation }: Root,
  { records, ...span }: Loose,
  encryption: Encryption | undefined,
  sink: PackSink,
): Promise<Run> {
  const parts = records.flatMap((record) => record.parts);
  const packs: PackReference[] = [];
  const [given, stored] = [createHash("sha256"), createHash("sha256")];
  for (const chunk of chunksOf(parts)) given.update(chunk);
  for await (const stream of compressRun(label, parts)) {
    const content = await seal(stream, encryption);
    const [, slice] = decodePack((await unseal(content, "A new pack", encryption?.cipher)).bytes, label, "A new pack");
    stored.update(slice);
    release(slice);
    release(stream);
    const pack = { name: newPackName(label, epoch, generation), sha256: sha256Hex(content), size: content.length };
    packs.push(pack);
    sink.add(pack, content);
  }
  if (!given.digest().equals(stored.digest())) throw new Error("A new pack does not decode to its input.");
  const ids = records.map((record) => record.description.meta.snapshot_id).sort();
  return { ...span, ids: [ids[0] ?? "", ids.at(-1) ?? ""], readers: readersTag(encryption?.recipients), packs };
}

async function reopened(content: string, expected: Buffer, encryption: Encryption | undefined): Promise<Buffer> {
  const { bytes } = await unseal(content, "A new root", encryption?.cipher);
  if (!bytes.equals(expected)) throw new Error("A new root does not decode to its input.");
  return bytes;
}
