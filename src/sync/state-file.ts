// A state on the disk: one whole copy of the files, which seldom changes, and a small file that tells the rest as
// changes to it. What is large lies in parts, so that it is never held twice. All is gzipped JSON, inside age if a
// secret is set.
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Cipher } from "../crypto/age.js";
import { randomHex } from "../crypto/hash.js";
import { hasCode, ifPresent, isOutOfMemory, onFile } from "../errors.js";
import { writePrivateFile } from "../local/private-file.js";
import type { Repository } from "../repository/store.js";
import { type Change, changed, changesInParts, changesWithin } from "./changes.js";
import { type Files, NO_FILES, overlaid } from "./files.js";
import { Journal } from "./journal.js";
import { inTurn, type SyncSource, sourceKey, statesFolder } from "./source.js";
import { lastSeen, newState, type State, type Version } from "./state.js";

const FORMAT = "colony-memory/sync-1";
const STATE = "state";
const AGE_HEADER = "age-encryption.org/";
/** Past this many characters of changes, the copy is made anew. */
const MAX_DRIFT = 200_000;

/** A name stands for the changes in that part. */
type Changes = (Change | string)[];

/** Each list of changes applies to the next newer version, and the newest to the copy. */
interface Stored extends Omit<State, "base" | "waiting" | "incoming"> {
  format: string;
  copy: string | string[];
  incoming?: Changes | undefined;
  /** The file that tells which of the incoming changes were made. */
  journal?: string | undefined;
  waiting: (Omit<Version, "files"> & { changes: Changes })[];
  base?: Changes | undefined;
}

export function stateFileOf({ dataDir, vault, keys }: Repository, source: SyncSource): StateFile {
  return new StateFile(join(statesFolder(dataDir, vault.id, source.label), sourceKey(source)), keys.cipher);
}

/** Calls `visit` with the state file of each folder that syncs with the label, while no sync is at it. */
export async function eachStateFile(
  { dataDir, vault, keys }: Repository,
  label: string,
  visit: (file: StateFile, key: string) => Promise<void>,
): Promise<void> {
  const folder = statesFolder(dataDir, vault.id, label);
  for (const key of ifPresent("list", folder, () => readdirSync(folder)) ?? []) {
    await inTurn(dataDir, key, () => visit(new StateFile(join(folder, key), keys.cipher), key));
  }
}

/** Encrypts the label's states for the secret that is taking over. */
export function rekeyStates(repository: Repository, label: string): Promise<void> {
  return eachStateFile(repository, label, async (file) => {
    const state = await file.load();
    if (state) await file.save(state, { erase: true });
  });
}

export class StateFile {
  #copy: { parts: string[]; files: Files } | undefined;

  constructor(
    readonly folder: string,
    private readonly cipher: Cipher | undefined,
  ) {}

  /** A new state if there is none. Undefined if it is damaged, or for another secret. It shares texts with `similar`. */
  async load(similar?: Files): Promise<State | undefined> {
    const path = join(this.folder, STATE);
    if (!ifPresent("read", path, () => statSync(path))) return newState();
    try {
      const { value, encrypted } = await this.#read<Stored>(STATE);
      const { format, copy, journal, ...stored } = value;
      if (format !== FORMAT) return undefined;
      let files = NO_FILES;
      const older = async (changes: Changes): Promise<Files> => {
        const inline = changes.filter((change) => typeof change !== "string");
        files = changed(files, inline, similar);
        for (const part of partsIn(changes)) files = changed(files, (await this.#read<Change[]>(part)).value, similar);
        return files;
      };
      const parts = [copy].flat();
      await older(parts);
      // A plain copy is not kept once there is a secret.
      if (encrypted === Boolean(this.cipher)) this.#copy = { parts, files };
      const incoming = stored.incoming && (await older(stored.incoming));
      const waiting: Version[] = [];
      for (const { changes, ...version } of stored.waiting.toReversed()) {
        waiting.unshift({ ...version, files: await older(changes) });
      }
      const base = stored.base && (await older(stored.base));
      const written = journal ? new Journal(join(this.folder, journal)).written() : [];
      return { ...stored, incoming, waiting, base: base && overlaid(base, written, incoming ?? base) };
    } catch (error) {
      // The versions that wait here may be the only copies, so a state is not given up for a passing fault.
      if (hasCode(error, "FILE_ERROR") || isOutOfMemory(error)) throw error;
      return undefined;
    }
  }

  /** With `erase`, nothing that the state no longer holds stays in the copy. Gives the journal for what is incoming. */
  async save(state: State, { erase = false } = {}): Promise<Journal> {
    const journal = `journal-${randomHex(6)}`;
    const newest = state.incoming ?? lastSeen(state);
    let copy = erase ? undefined : this.#copy;
    if (!copy || !changesWithin(MAX_DRIFT, copy.files, newest)) {
      copy = { parts: await this.#writeParts(NO_FILES, newest), files: newest };
    }
    let newer = copy.files;
    const older = async (files: Files): Promise<Changes> => {
      const changes = changesWithin(MAX_DRIFT, newer, files) ?? (await this.#writeParts(newer, files));
      newer = files;
      return changes;
    };
    const incoming = state.incoming && (await older(state.incoming));
    const waiting: Stored["waiting"] = [];
    for (const { files, ...version } of state.waiting.toReversed()) {
      waiting.unshift({ ...version, changes: await older(files) });
    }
    const base = state.base && (await older(state.base));
    const lists = { copy: copy.parts, incoming, waiting, base };
    await this.#write(STATE, { ...state, ...lists, format: FORMAT, journal: incoming && journal });
    this.#copy = copy;
    const needed = partsIn(
      [[STATE], copy.parts, incoming ?? [], base ?? [], ...waiting.map(({ changes }) => changes)].flat(),
    );
    for (const name of readdirSync(this.folder)) {
      if (!needed.includes(name)) rmSync(join(this.folder, name), { force: true });
    }
    return new Journal(join(this.folder, journal));
  }

  async #writeParts(before: Files, after: Files): Promise<string[]> {
    const names: string[] = [];
    for (const part of changesInParts(before, after)) {
      const name = `part-${randomHex(6)}`;
      await this.#write(name, part);
      names.push(name);
    }
    return names;
  }

  async #read<T>(name: string): Promise<{ value: T; encrypted: boolean }> {
    const path = join(this.folder, name);
    const stored = ifPresent("read", path, () => readFileSync(path));
    if (!stored) throw new Error("A part of the state is missing.");
    const encrypted = stored.toString("latin1", 0, AGE_HEADER.length) === AGE_HEADER;
    const compressed = (encrypted && (await this.cipher?.decrypt(stored))) || stored;
    return { value: JSON.parse(gunzipSync(compressed).toString()), encrypted };
  }

  async #write(name: string, value: Stored | Change[]): Promise<void> {
    const compressed = gzipSync(JSON.stringify(value), { level: 1 });
    const stored = this.cipher ? await this.cipher.encrypt(compressed) : compressed;
    onFile("write", this.folder, () => writePrivateFile(join(this.folder, name), stored, { durable: true }));
  }
}

const partsIn = (changes: Changes): string[] => changes.filter((change) => typeof change === "string");
