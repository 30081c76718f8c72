import { sha256Hex } from "../../crypto/hash.js";
import { ColonyMemoryError } from "../../errors.js";
import type { Content } from "../../format/attributes.js";
import { originOf } from "../../format/origin.js";
import { damaged } from "../../format/v2/framing.js";
import { type Description, type Meta, type StoredRecord, signedText } from "../../format/v2/record.js";
import { Replay, subjectOf } from "../../format/v2/replay.js";
import { type Root, rootSubject } from "../../format/v2/root.js";
import { chainsOf, isRun, type Run, type Section } from "../../format/v2/section.js";
import { sizeOf } from "../../limits.js";
import type { ListedFile, StoredFile } from "../../vault/port.js";
import type { Claim } from "../keys.js";
import type { PackCache } from "../local/pack-cache.js";
import { continues } from "../local/vault-notes.js";
import type { Head, Info, Position, Repository, Snapshot } from "../store.js";
import { HELD_BYTES, HeldRuns } from "./held-runs.js";
import { Outdated, readRun } from "./read-run.js";

/** A root as read from the vault, with the label's listing. */
export interface Reading {
  root: Root;
  /** Null if the label has no root yet; `root` is then an empty one. */
  file: StoredFile | null;
  listing: ListedFile[];
  encrypted: boolean;
  claim: Claim;
  /** Whether a trusted key signed the root, or else that its signature is false. */
  trusted: boolean | ColonyMemoryError;
  tailBytes: number;
}

/** What stands for a label that has no root yet. */
export function rootless(root: Root, listing: ListedFile[], encrypted: boolean): Reading {
  const claim = { subject: rootSubject(root.label), signature: undefined, text: () => "" };
  return { root, file: null, listing, encrypted, claim, trusted: true, tailBytes: 0 };
}

export function positionOf({ root, content }: { root: Root; content: string }, newest: string): Position {
  const { epoch, generation, commits, purges } = root;
  return {
    epoch,
    generation,
    commit: commits.at(-1) ?? "",
    newest,
    purge: purges?.at(-1)?.id,
    sha256: sha256Hex(content),
  };
}

/** One snapshot in a replay. `replay` moves on with the next step. */
export interface Step {
  record: StoredRecord;
  replay: Replay;
}

export interface ChainStep extends Step {
  /** The records since the step before: its own, and those of snapshots that are gone. */
  applied: StoredRecord[];
}

export function contentOf({ record, replay }: Step): Content {
  return replay.content(record.description);
}

/** The same, once the documents match the snapshot's hash. */
export function verifiedContent(step: Step): Content {
  step.replay.verify(step.record.description.meta);
  return contentOf(step);
}

/** What spares a history the vault. */
export interface Kept {
  runs: HeldRuns;
  cache?: PackCache;
}

/** The snapshots under one root. Packs are fetched as they are needed, many at once. */
export class History {
  readonly root: Root;
  readonly label: string;
  readonly chains: Section[][];
  readonly live: ReadonlySet<number>;
  readonly #failures = new Map<Run, unknown>();
  #newestStep: Step | undefined;

  constructor(
    readonly repository: Repository,
    readonly reading: Reading,
    private readonly kept: Kept = { runs: new HeldRuns() },
    /** A history of the same root, whose work carries over. */
    twin?: History,
  ) {
    this.#newestStep = twin ? twin.#newestStep : undefined;
    this.root = reading.root;
    this.label = this.root.label;
    this.chains = chainsOf(this.root.sections);
    this.live = new Set(this.root.live);
  }

  /** The same history, read from the vault alone. */
  uncached(): History {
    return new History(this.repository, this.reading);
  }

  get newest(): number | undefined {
    return this.root.live.at(-1);
  }

  /** What these sections take in the vault. */
  storedBytes(sections: readonly Section[]): number {
    return sections.reduce(
      (total, section) => total + (isRun(section) ? sizeOf(section.packs) : this.reading.tailBytes),
      0,
    );
  }

  records(section: Section): Promise<StoredRecord[]> {
    if (!isRun(section)) return Promise.resolve(section.records);
    if (this.#failures.has(section)) return Promise.reject(this.#failures.get(section));
    const held = this.kept.runs.get(section);
    if (held) return held;
    this.#makeRoom(section);
    const { repository, label, reading, kept } = this;
    const records = readRun(section, { repository, label, rootContent: reading.file?.content, cache: kept.cache });
    records.catch((error: unknown) => this.#failures.set(section, error));
    this.kept.runs.add(section, records);
    return records;
  }

  /** By `seq`, in order, and without the documents. */
  async metasOf(sections: readonly Section[]): Promise<Map<number, Meta>> {
    const metas = new Map<number, Meta>();
    await this.fetch(sections);
    for (const section of sections) {
      for (const { seq, description } of await this.records(section)) metas.set(seq, description.meta);
    }
    return metas;
  }

  /** The live snapshot with this id. */
  async find(snapshotId: string): Promise<number | undefined> {
    const likely = this.root.sections.filter(
      (section) => !isRun(section) || (section.ids[0] <= snapshotId && snapshotId <= section.ids[1]),
    );
    const metas = [...(await this.metasOf(likely))];
    return metas.findLast(([seq, meta]) => meta.snapshot_id === snapshotId && this.live.has(seq))?.[0];
  }

  /** The same, for a snapshot that will not be read. */
  async has(snapshotId: string): Promise<boolean> {
    const seq = await this.find(snapshotId);
    this.#makeRoom();
    return seq !== undefined;
  }

  async head(): Promise<Head> {
    const { root, newest, reading } = this;
    const snapshot = newest === undefined ? null : await this.snapshot(newest, { verify: true });
    const position = reading.file && positionOf({ root, ...reading.file }, snapshot?.info.snapshot_id ?? "");
    return { snapshot, position, marks: new Map(root.marks), purges: root.purges ?? [] };
  }

  /** Whether the newest snapshot is the one at `position`, or was written after it. */
  async follows(position: Position): Promise<boolean> {
    const { root, newest } = this;
    if (position.newest === "") return true;
    if (newest === undefined) return false;
    // After a repair, only the snapshot itself can tell.
    if (root.epoch !== position.epoch) return this.has(position.newest);
    if (!continues(root, position.generation, position.commit)) return false;
    return (await this.at(newest)).record.description.meta.snapshot_id >= position.newest;
  }

  /** The sections that restoring `seq` reads. */
  sectionsFor(seq: number): Section[] {
    return this.#chainOf(seq).filter((section) => section.first <= seq);
  }

  async at(seq: number): Promise<Step> {
    if (this.#newestStep?.record.seq === seq) return this.#newestStep;
    const replay = new Replay();
    const sections = await Promise.all(this.sectionsFor(seq).map((section) => this.records(section)));
    this.kept.cache?.evict();
    for (const record of sections.flat()) {
      replay.apply(record);
      if (record.seq !== seq) continue;
      if (seq === this.newest) this.#newestStep = { record, replay };
      return { record, replay };
    }
    throw damaged(rootSubject(this.label), "it lists a snapshot that it does not hold");
  }

  /** Each live snapshot of a chain, oldest first. A damaged run throws once those before it are done. */
  async *steps(chain: readonly Section[]): AsyncGenerator<ChainStep> {
    await this.fetch(chain);
    const replay = new Replay();
    const applied: StoredRecord[] = [];
    for (const section of chain) {
      for (const record of await this.records(section)) {
        replay.apply(record);
        applied.push(record);
        if (this.live.has(record.seq)) yield { record, replay, applied: applied.splice(0) };
      }
    }
  }

  /** Fetches together as many of them as can be held. A failure is left for whoever reads them, unless the root has changed. */
  async fetch(sections: readonly Section[]): Promise<void> {
    let bytes = 0;
    const first = sections.filter(({ size }) => {
      bytes += size;
      return bytes <= HELD_BYTES;
    });
    const outcomes = await Promise.allSettled(first.map((section) => this.records(section)));
    this.kept.cache?.evict();
    for (const outcome of outcomes)
      if (outcome.status === "rejected" && outcome.reason instanceof Outdated) throw outcome.reason;
  }

  async snapshot(seq: number, { verify }: { verify: boolean }): Promise<Snapshot> {
    const step = await this.at(seq);
    if (verify) await this.checkTrust(step);
    return { info: this.info(step), ...verifiedContent(step) };
  }

  async checkTrust(step: Step, warn = this.repository.warn): Promise<void> {
    const { keys } = this.repository;
    const trusted = await keys.check(
      this.claim(step.record.description, () => step.replay.names()),
      warn,
    );
    // Our own snapshot under someone else's root may not be the newest that we wrote.
    if (trusted && this.reading.trusted !== true) await keys.check(this.reading.claim, warn);
  }

  claim(description: Description, docNames: () => string[]): Claim {
    return {
      subject: subjectOf(description.meta),
      signature: description.signature,
      text: () => signedText(description, this.label, docNames),
      vouched: this.reading.trusted === true ? this.root.signers : [],
    };
  }

  info({ record: { seq, description }, replay }: Step, docNames = replay.names()): Info {
    const { meta, signature, manifest } = description;
    return {
      snapshot_id: meta.snapshot_id,
      label: this.label,
      created_at: meta.created_at,
      doc_names: docNames,
      part_count: 1,
      byte_size: meta.byte_size,
      plaintext_sha256: meta.plaintext_sha256,
      signed: signature !== undefined,
      issuer: signature?.key_id ?? null,
      format: 2,
      encrypted: this.reading.encrypted,
      message: meta.message ?? null,
      pinned: this.root.pins.has(seq),
      pin_reason: this.root.pins.get(seq)?.reason,
      origin: originOf(meta.origin ?? manifest?.origin),
      ...(meta.side === true && { side: true }),
    };
  }

  #chainOf(seq: number): Section[] {
    return this.chains.findLast(([first]) => first !== undefined && first.first <= seq) ?? [];
  }

  /** Spares the chain that is being read, and the newest snapshot's. */
  #makeRoom(next?: Run): void {
    const inUse = [next?.first, this.#newestStep?.record.seq].filter((seq) => seq !== undefined);
    this.kept.runs.makeRoom(next?.size ?? 0, () => inUse.flatMap((seq) => this.#chainOf(seq)));
  }
}

export function isFalseSignature(trusted: Reading["trusted"]): trusted is ColonyMemoryError {
  return trusted instanceof ColonyMemoryError;
}
