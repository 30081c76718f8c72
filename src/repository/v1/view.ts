import { ColonyMemoryError, quote } from "../../errors.js";
import { decodeAttributes } from "../../format/attributes.js";
import { sortedNames } from "../../format/documents.js";
import { timestamp } from "../../format/names.js";
import { originOf } from "../../format/origin.js";
import type { Pin } from "../../format/pins.js";
import {
  damagedSnapshot,
  decodeManifest,
  decodePinsFile,
  decodePointer,
  encodePinsFile,
  encodePointer,
  type Manifest,
  signedText,
} from "../../format/v1/manifest.js";
import { manifestName, parseV1Name, pinsName, pointerName, v1Prefix } from "../../format/v1/names.js";
import { decodeSnapshot, partsOf } from "../../format/v1/snapshot.js";
import { type ListedFile, type StoredFile, unchangedSince } from "../../vault/port.js";
import type { Claim } from "../keys.js";
import { type Info, needsEncrypting, passOver, type Repository, type Snapshot, snapshotNotFound } from "../store.js";

const DAY_MS = 24 * 3600 * 1000;

/** A format 1 label as it was at one moment, worked out from file names and the pointer. */
export class V1View {
  /** The snapshot that the pointer names, if it exists. */
  readonly pointedId: string | undefined;
  /** Newest first: the pointer's, then the others by id. */
  readonly ids: string[];
  /** The files of each snapshot id, the manifest first if there is one. */
  readonly files = new Map<string, ListedFile[]>();
  pinsFile: StoredFile | null = null;
  /** Null if the file of pins is damaged. */
  pins: ReadonlyMap<string, Pin> | null = new Map();
  readonly #manifests = new Map<string, Promise<Manifest | null>>();

  /** `listing`, if the caller has just made one, saves a request. */
  static async read(repository: Repository, label: string, listing?: ListedFile[]): Promise<V1View> {
    const { vault } = repository;
    const [pointer, listed] = await Promise.all([
      vault.get(pointerName(label)),
      listing ?? vault.list(v1Prefix(label)),
    ]);
    let view = new V1View(repository, label, pointer, listed);
    // The listing may be older than the pointer.
    if (pointer && !view.pointedId) view = new V1View(repository, label, pointer, await vault.list(v1Prefix(label)));
    if (view.listing.some((file) => file.name === pinsName(label))) {
      view.pinsFile = await vault.get(pinsName(label));
      if (view.pinsFile) view.pins = decodePinsFile(view.pinsFile.content);
    }
    return view;
  }

  constructor(
    readonly repository: Repository,
    readonly label: string,
    readonly pointer: StoredFile | null,
    readonly listing: ListedFile[],
  ) {
    const ids: string[] = [];
    for (const file of listing) {
      const parsed = parseV1Name(file.name);
      if (parsed?.label !== label || !("snapshotId" in parsed)) continue;
      const others = this.files.get(parsed.snapshotId) ?? [];
      this.files.set(parsed.snapshotId, parsed.kind === "manifest" ? [file, ...others] : [...others, file]);
      if (parsed.kind === "manifest") ids.push(parsed.snapshotId);
    }
    const pointed = pointer && decodePointer(pointer.content);
    this.pointedId = ids.find((id) => id === pointed);
    this.ids = ids.sort().reverse();
    if (this.pointedId) this.ids = [this.pointedId, ...this.ids.filter((id) => id !== pointed)];
  }

  /** The newest snapshot's id, with a warning if the pointer could not tell. */
  newestId(): string | undefined {
    const [id] = this.ids;
    if (!this.pointedId && (id || this.pointer)) {
      const outcome = id ? `${id} is taken for the newest` : "no snapshot remains";
      const problem = `The pointer of ${quote(this.label)} is missing or names no snapshot, so ${outcome}.`;
      this.repository.warn("DANGLING_POINTER", `${problem} The next backup repairs it.`);
    }
    return id;
  }

  /** Parts that an interrupted backup left, once the vault's own timestamps show them a day old. */
  staleOrphans(): ListedFile[] {
    const vaultNow = this.listing.reduce((latest, file) => Math.max(latest, file.modifiedAt || 0), 0);
    return [...this.files]
      .filter(([id, files]) => !this.ids.includes(id) && files.every((file) => vaultNow - file.modifiedAt >= DAY_MS))
      .flatMap(([, files]) => files);
  }

  /** The pins, for work that must not overlook one. */
  knownPins(): ReadonlyMap<string, Pin> {
    if (this.pins) return this.pins;
    const problem = `The list of pinned snapshots of ${quote(this.label)} is damaged.`;
    throw new ColonyMemoryError("INTEGRITY_FAILED", `${problem} Run verify with repair, and pin them again.`);
  }

  /** False if another writer changed them first. */
  async savePins(pins: ReadonlyMap<string, Pin>): Promise<boolean> {
    const content = encodePinsFile([...pins].filter(([id]) => this.ids.includes(id)));
    return this.#replace(pinsName(this.label), content, this.pinsFile);
  }

  /** False if another writer moved it first. */
  async movePointer(id: string | undefined): Promise<boolean> {
    const { vault, now } = this.repository;
    const name = pointerName(this.label);
    if (id !== undefined) return this.#replace(name, encodePointer(this.label, id, timestamp(now())), this.pointer);
    await vault.remove(name);
    return true;
  }

  /** Format 1 is plain text, of which none is written while a secret is set. */
  #replace(name: string, content: string, old: StoredFile | null): Promise<boolean> {
    if (this.repository.keys.cipher) throw needsEncrypting(this.label);
    return this.repository.vault.put(name, content, unchangedSince(old));
  }

  /** Null if it was deleted since the listing. */
  manifest(id: string): Promise<Manifest | null> {
    const fetched =
      this.#manifests.get(id) ??
      this.repository.vault.get(manifestName(this.label, id)).then((file) => file && decodeManifest(file.content, id));
    this.#manifests.set(id, fetched);
    return fetched;
  }

  /** Null too, with a warning, if it cannot be read. */
  async readableManifest(id: string): Promise<Manifest | null> {
    return this.manifest(id).catch((error: unknown) => passOver(error, this.repository.warn));
  }

  async snapshot(id: string, { verify, quiet }: { verify: boolean; quiet?: boolean }): Promise<Snapshot> {
    const { vault, keys, warn } = this.repository;
    const manifest = this.ids.includes(id) ? await this.manifest(id) : null;
    if (!manifest) throw snapshotNotFound(vault, this.label, id);
    if (verify) await keys.check(manifestClaim(id, manifest), quiet ? () => undefined : warn);
    const parts = await Promise.all(partsOf(manifest, this.label, id).map((name) => vault.get(name)));
    const contents = parts.flatMap((part) => part?.content ?? []);
    if (contents.length < parts.length) {
      // A manifest is deleted before its parts, which tells a prune from damage.
      if (!(await vault.get(manifestName(this.label, id)))) throw snapshotNotFound(vault, this.label, id);
      throw damagedSnapshot(id, `part ${parts.indexOf(null)} is missing`);
    }
    const documents = decodeSnapshot(manifest, contents);
    const attributes = decodeAttributes(sortedNames(documents), manifest.attributes);
    return { info: this.info(id, manifest), documents, attributes };
  }

  /** Id and label come from the file's name, since those are what a caller must pass to reach it. */
  info(id: string, manifest: Manifest): Info {
    return {
      snapshot_id: id,
      label: this.label,
      created_at: manifest.created_at,
      doc_names: manifest.doc_names,
      part_count: manifest.part_count,
      byte_size: manifest.byte_size,
      plaintext_sha256: manifest.plaintext_sha256,
      signed: Boolean(manifest.signature),
      issuer: manifest.signature?.key_id ?? null,
      format: 1,
      encrypted: false,
      message: typeof manifest.message === "string" ? manifest.message : null,
      pinned: this.pins?.has(id) ?? false,
      pin_reason: this.pins?.get(id)?.reason,
      origin: originOf(manifest.origin),
    };
  }
}

export function manifestClaim(id: string, manifest: Manifest): Claim {
  return { subject: `Snapshot ${id}`, signature: manifest.signature, text: () => signedText(manifest) };
}
