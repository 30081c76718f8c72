// A state on the disk: one whole copy of the files, which seldom changes, and a small file that tells the rest as
// changes to it. Both are gzipped JSON, inside age if a secret is set.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Cipher } from "../crypto/age.js";
import { randomHex } from "../crypto/hash.js";
import { fileError } from "../errors.js";
import { bestEffort, writePrivateFile } from "../local/private-file.js";
import type { Repository } from "../repository/store.js";
import { changedRegion } from "../text/lines.js";
import { differing, type Files, NO_FILES, overlaid } from "./files.js";
import { Journal } from "./journal.js";
import { inTurn, type SyncSource, sourceKey, statesFolder } from "./source.js";
import { lastSeen, newState, type State, type Version } from "./state.js";

const FORMAT = "colony-memory/sync-1";
const STATE = "state";
const AGE_HEADER = "age-encryption.org/";
/** Past this many characters of changes, the copy is made anew. */
const MAX_DRIFT = 200_000;

/** A file goes, or keeps its first `head` and last `tail` characters around `text`. */
type Change = [name: string] | [name: string, head: number, text: string, tail: number, executable: boolean];

/** Each list of changes applies to the next newer version, and the newest to the copy. */
interface Stored extends Omit<State, "base" | "waiting" | "incoming"> {
  format: string;
  copy: string;
  incoming?: Change[] | undefined;
  /** The file that tells which of the incoming changes were made. */
  journal?: string | undefined;
  waiting: (Omit<Version, "files"> & { changes: Change[] })[];
  base?: Change[] | undefined;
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
  for (const key of bestEffort(() => readdirSync(folder)) ?? []) {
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
  #copy: { name: string; files: Files } | undefined;

  constructor(
    readonly folder: string,
    private readonly cipher: Cipher | undefined,
  ) {}

  /** A new state if there is none. Undefined if it is damaged, or for another secret. */
  async load(): Promise<State | undefined> {
    if (!existsSync(join(this.folder, STATE))) return newState();
    try {
      const { format, copy, incoming, journal, waiting, base, ...rest } = (await this.#read<Stored>(STATE)).value;
      if (format !== FORMAT) return undefined;
      const { value, encrypted } = await this.#read<Change[]>(copy);
      let files = changed(NO_FILES, value);
      // A plain copy is not kept once there is a secret.
      if (encrypted === Boolean(this.cipher)) this.#copy = { name: copy, files };
      const older = (changes: Change[]): Files => {
        files = changed(files, changes);
        return files;
      };
      const state = {
        ...rest,
        incoming: incoming && older(incoming),
        waiting: waiting
          .toReversed()
          .map(({ changes, ...version }) => ({ ...version, files: older(changes) }))
          .reverse(),
        base: base && older(base),
      };
      if (!journal || !state.base || !state.incoming) return state;
      return {
        ...state,
        base: overlaid(state.base, new Journal(join(this.folder, journal)).written(), state.incoming),
      };
    } catch {
      return undefined;
    }
  }

  /** With `erase`, nothing that the state no longer holds stays in the copy. Gives the journal for what is incoming. */
  async save(state: State, { erase = false } = {}): Promise<Journal> {
    const journal = `journal-${randomHex(6)}`;
    const { incoming, waiting, base, ...rest } = state;
    const newest = incoming ?? lastSeen(state);
    let copy = erase ? undefined : this.#copy;
    if (!copy || JSON.stringify(changesFrom(copy.files, newest)).length > MAX_DRIFT) {
      copy = { name: `copy-${randomHex(6)}`, files: newest };
      await this.#write(copy.name, changesFrom(NO_FILES, newest));
    }
    let newer = copy.files;
    const older = (files: Files): Change[] => {
      const changes = changesFrom(newer, files);
      newer = files;
      return changes;
    };
    const stored: Stored = {
      ...rest,
      format: FORMAT,
      copy: copy.name,
      incoming: incoming && older(incoming),
      journal: incoming && journal,
      waiting: waiting
        .toReversed()
        .map(({ files, ...version }) => ({ ...version, changes: older(files) }))
        .reverse(),
      base: base && older(base),
    };
    await this.#write(STATE, stored);
    this.#copy = copy;
    for (const name of readdirSync(this.folder)) {
      if (name !== STATE && name !== copy.name) rmSync(join(this.folder, name), { force: true });
    }
    return new Journal(join(this.folder, journal));
  }

  async #read<T>(name: string): Promise<{ value: T; encrypted: boolean }> {
    const stored = readFileSync(join(this.folder, name));
    const encrypted = stored.toString("latin1", 0, AGE_HEADER.length) === AGE_HEADER;
    const compressed = (encrypted && (await this.cipher?.decrypt(stored))) || stored;
    return { value: JSON.parse(gunzipSync(compressed).toString()), encrypted };
  }

  async #write(name: string, value: Stored | Change[]): Promise<void> {
    const compressed = gzipSync(JSON.stringify(value), { level: 1 });
    const stored = this.cipher ? await this.cipher.encrypt(compressed) : compressed;
    try {
      writePrivateFile(join(this.folder, name), stored, { durable: true });
    } catch (error) {
      throw fileError("write", this.folder, error);
    }
  }
}

function changesFrom(before: Files, after: Files): Change[] {
  return differing(before, after).map((name): Change => {
    const [old = "", text] = [before.documents.get(name), after.documents.get(name)];
    if (text === undefined) return [name];
    const { start, afterEnd } = changedRegion(old, text);
    return [name, start, text.slice(start, afterEnd), text.length - afterEnd, after.executable.has(name)];
  });
}

function changed(before: Files, changes: Change[]): Files {
  const [documents, executable] = [new Map(before.documents), new Set(before.executable)];
  for (const [name, head, text, tail = 0, isExecutable] of changes) {
    const old = documents.get(name) ?? "";
    if (text === undefined) documents.delete(name);
    else documents.set(name, old.slice(0, head) + text + old.slice(old.length - tail));
    if (isExecutable) executable.add(name);
    else executable.delete(name);
  }
  return { documents, executable };
}
