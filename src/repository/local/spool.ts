import { closeSync, mkdirSync, openSync, readSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { randomHex, sha256Hex } from "../../crypto/hash.js";
import { bestEffort, ColonyMemoryError, onFile } from "../../errors.js";
import type { PackSink } from "../../format/v2/files.js";
import type { PackReference } from "../../format/v2/section.js";
import { MB } from "../../limits.js";

/** More than a free Colony vault holds. */
const HELD_BYTES = 12 * MB;

/** A plan is a value that may simply be dropped, so nobody is there to close its file. */
const unreachable = new FinalizationRegistry<number>((descriptor) => bestEffort(() => closeSync(descriptor)));

export interface NewPack extends PackReference {
  read(): string;
}

/**
 * A plan's new packs until they are uploaded. The first stay in memory. The rest go, as encrypted as the vault will
 * hold them, to a file without a name, which no crash can leave behind.
 */
export class Spool implements PackSink {
  readonly packs: NewPack[] = [];
  #descriptor: number | undefined;
  #held = 0;
  #written = 0;

  constructor(private readonly folder: string) {}

  add(pack: PackReference, content: string): NewPack {
    // A full or read-only disk must stop no backup.
    const start = this.#held < HELD_BYTES ? undefined : bestEffort(() => this.#write(content));
    if (start === undefined) this.#held += pack.size;
    const added = { ...pack, read: start === undefined ? constant(content) : this.#readerOf(pack, start) };
    this.packs.push(added);
    return added;
  }

  /** Where it starts. Undefined if it did not fit. */
  #write(content: string): number | undefined {
    this.#descriptor ??= this.#open();
    const start = this.#written;
    this.#written += writeSync(this.#descriptor, content, start, "latin1");
    return this.#written === start + content.length ? start : undefined;
  }

  #open(): number {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const path = join(this.folder, `spool-${randomHex(8)}`);
    const descriptor = openSync(path, "wx+", 0o600);
    unreachable.register(this, descriptor);
    rmSync(path);
    return descriptor;
  }

  #readerOf({ size, sha256 }: PackReference, start: number): () => string {
    return () => {
      const bytes = Buffer.allocUnsafe(size);
      onFile("read", this.folder, () => readSync(this.#descriptor ?? -1, bytes, 0, size, start));
      if (sha256Hex(bytes) === sha256) return bytes.toString("latin1");
      const problem = `The disk of ${JSON.stringify(this.folder)} gave back other bytes than were written to it.`;
      throw new ColonyMemoryError("FILE_ERROR", problem);
    };
  }
}

/** Apart, since any closure made in `add` would keep its content alive. */
const constant = (content: string) => () => content;
