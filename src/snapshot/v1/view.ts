import { ColonyMemoryError, quote } from "../../errors.js";
import { damagedSnapshot, decodeManifest, decodePointer, type Manifest, signedText } from "../../format/v1/manifest.js";
import { manifestName, parseV1Name, pointerName, v1Prefix } from "../../format/v1/names.js";
import { decodeSnapshot, partsOf } from "../../format/v1/snapshot.js";
import type { ListedFile, StoredFile } from "../../vault/port.js";
import type { Claim } from "../keys.js";
import { type Info, type Repository, type Snapshot, snapshotNotFound } from "../store.js";

/** A format 1 label as it was at one moment, worked out from file names and the pointer. */
export class V1View {
  /** The snapshot that the pointer names, if it exists. */
  readonly pointedId: string | undefined;
  /** Newest first: the pointer's, then the others by id. */
  readonly ids: string[];
  /** The files of each snapshot id, the manifest first if there is one. */
  readonly files = new Map<string, ListedFile[]>();
  readonly #manifests = new Map<string, Promise<Manifest | null>>();

  /** `listing`, if the caller has just made one, saves a request. */
  static async read(repository: Repository, label: string, listing?: ListedFile[]): Promise<V1View> {
    const { vault } = repository;
    const [pointer, listed] = await Promise.all([
      vault.get(pointerName(label)),
      listing ?? vault.list(v1Prefix(label)),
    ]);
    const view = new V1View(repository, label, pointer, listed);
    if (!pointer || view.pointedId) return view;
    // The listing may be older than the pointer.
    return new V1View(repository, label, pointer, await vault.list(v1Prefix(label)));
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
      if (parsed?.label !== label || parsed.kind === "pointer") continue;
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
      this.repository.warn("DANGLING_POINTER", `${problem} The next backup mends it.`);
    }
    return id;
  }

  /** Null if it was deleted since the listing. */
  manifest(id: string): Promise<Manifest | null> {
    const fetched =
      this.#manifests.get(id) ??
      this.repository.vault.get(manifestName(this.label, id)).then((file) => file && decodeManifest(file.content, id));
    this.#manifests.set(id, fetched);
    return fetched;
  }

  async snapshot(id: string, { verify }: { verify: boolean }): Promise<Snapshot> {
    const { vault, keys, warn } = this.repository;
    const manifest = this.ids.includes(id) ? await this.manifest(id) : null;
    if (!manifest) throw snapshotNotFound(vault, this.label, id);
    if (verify) await keys.check(manifestClaim(id, manifest), warn);
    const parts = await Promise.all(partsOf(manifest, this.label, id).map((name) => vault.get(name)));
    const contents = parts.flatMap((part) => part?.content ?? []);
    if (contents.length < parts.length) {
      // A manifest is deleted before its parts, which tells a prune from damage.
      if (!(await vault.get(manifestName(this.label, id)))) throw snapshotNotFound(vault, this.label, id);
      throw damagedSnapshot(id, `part ${parts.indexOf(null)} is missing`);
    }
    return { info: this.info(id, manifest), documents: decodeSnapshot(manifest, contents) };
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
    };
  }
}

export function manifestClaim(id: string, manifest: Manifest): Claim {
  return { subject: `Snapshot ${id}`, signature: manifest.signature, text: () => signedText(manifest) };
}

export function tooManyWriters(label: string): ColonyMemoryError {
  const message = `Other writers keep changing ${quote(label)}. Try again.`;
  return new ColonyMemoryError("CONFLICT", message, { retryable: true });
}
